//! What `install` adds to an agent.

use bee::install::{Server, Setup};

/// `bgrun`, `bgkill` and `bgclean` are missing on purpose: the user approves those.
const READ_ONLY: &[&str] = &["bgstatus", "bgwait", "bgtail", "bggrep", "bglines", "bgdigest"];

pub fn setup() -> Setup {
    let note = "Reading jobs is approved in advance. bgrun, bgkill and bgclean still ask.";
    Setup {
        server: Some(Server { args: &["mcp"], read_only_tools: READ_ONLY }),
        notes: vec![note.to_owned()],
        ..Setup::new("beetail")
    }
}
