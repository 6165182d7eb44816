//! The built-in guards, each a [`Policy`](crate::hook::Policy) for a [`Hook`](crate::hook::Hook).
//!
//! What a guard knows of the machine comes from its callbacks, which it calls only for a command
//! that needs them. Guards stop mistakes; they are not a sandbox.
//!
//! ```
//! use guard::hook::{Hook, ToolCall, Verdict};
//! use guard::policy::Labs;
//!
//! let labs = Labs {
//!     max: Box::new(|| 2),
//!     clusters: Box::new(|| Ok(vec!["api".into(), "web".into()])),
//!     leases: Box::new(Vec::new),
//! };
//! let hook = Hook { policies: vec![Box::new(labs)], ..Hook::default() };
//! let decision = hook.decide(&ToolCall::shell("sudo kind create cluster"));
//! assert!(matches!(decision.verdict, Verdict::Refuse(_)));
//! ```

mod invocation;
mod kube;
mod labs;
mod messages;
mod model_server;
mod questions;
mod reads;

pub use kube::{Kube, Kubeconfig};
pub use labs::Labs;
pub use messages::{Messages, SEND_TOOL};
pub use model_server::{ModelServer, Servers};
pub use questions::{ASK_TOOL, Guide, Questions};
pub use reads::Reads;

use crate::hook::{Decision, Verdict};
use crate::shell::Line;

/// Asks the embedder about the machine.
pub type Callback<T> = Box<dyn Fn() -> T>;

/// Judges a line, if there is one.
fn on_line(line: Option<&Line>, judge: impl FnOnce(&Line) -> Verdict) -> Decision {
    let Some(line) = line else { return Decision::default() };
    Decision::from(match judge(line) {
        Verdict::Pass => unread(line),
        verdict => verdict,
    })
}

/// A line that was not read to its end may run anything.
fn unread(line: &Line) -> Verdict {
    let reason = "This line is too large or too deeply nested for beekeeper to check. Split it \
                  into simpler commands, and write long text with an editing tool.";
    if line.reading.gave_up() { Verdict::Ask(reason.into()) } else { Verdict::Pass }
}
