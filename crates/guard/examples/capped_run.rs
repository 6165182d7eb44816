//! An agent's "run a build" tool: a slot, a cap, a time limit and captured output.
//!
//! `cargo run -p zzz-guard --example capped_run -- 'make -j8'`

use std::io::Read;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;
use std::{env, thread};

use guard::run::{self, Control, Event, Options};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let script = env::args().nth(1).unwrap_or_else(|| "echo nothing to build".to_owned());

    // The library reads no variable. These are the ones that let it share beekeeper's slots.
    let home = env::home_dir().ok_or("there is no home folder")?;
    let state = env::var_os("XDG_STATE_HOME").map_or(home.join(".local/state"), PathBuf::from);
    let mut options = Options::new(state.join("memcap/slots"), &script);
    options.runtime_dir = env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from);
    options.inherited_mark = env::var(run::MARK).ok();
    options.max = Some("25%".parse()?);

    // A file rather than a pipe, which a daemon that the build leaves behind would keep open.
    let mut output = tempfile::NamedTempFile::new()?;
    let writer = output.reopen()?;
    #[expect(clippy::disallowed_methods, reason = "the run sets its limits")]
    let mut command = Command::new("sh");
    command.args(["-c", &script]).stdout(writer.try_clone()?).stderr(writer);

    let control = Control::default();
    let mut cap = 0;
    let outcome = run::run(options, command, &control, &mut |event: Event| match event {
        Event::Waiting { blocker, .. } => eprintln!("waiting: {blocker}"),
        Event::Started(start) => {
            cap = start.cap;
            // Counted from here, so that the wait for a slot does not use it up.
            let control = control.clone();
            thread::spawn(move || {
                thread::sleep(Duration::from_secs(600));
                control.cancel();
            });
        }
        _ => {}
    })?;

    let mut said = Vec::new();
    output.read_to_end(&mut said)?;
    println!("{}exit {}", String::from_utf8_lossy(&said), outcome.code);
    if let Some(kills) = outcome.cap_kills(cap) {
        println!("{kills}; try fewer jobs");
    }
    Ok(())
}
