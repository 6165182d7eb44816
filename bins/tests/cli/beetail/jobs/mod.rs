//! Jobs, at a shell and over MCP.

mod bgrun;
mod endings;
mod killing;
mod mcp;
mod store;
mod waiting;

use std::ops::Deref;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::{Program, Sandbox, wait_until};

const BEETAIL: &str = env!("CARGO_BIN_EXE_beetail");

/// A sandbox in which jobs are run.
struct Shop(Sandbox);

impl Deref for Shop {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Shop {
    fn new() -> Self {
        Self(Sandbox::new())
    }

    fn beetail(&self, words: &str) -> Program {
        self.program(BEETAIL).words(words)
    }

    #[track_caller]
    fn output(&self, words: &str) -> String {
        self.beetail(words).run().exits(0).stdout
    }

    /// Starts a shell line as the job `name`, and returns its id.
    #[track_caller]
    fn start(&self, name: &str, line: &str) -> String {
        id(self.beetail("run --name").args([name, "-c", line]))
    }

    /// Runs a shell line as the job `name`, to an end with `code`.
    #[track_caller]
    fn finish(&self, name: &str, line: &str, code: i32) -> Value {
        let id = self.start(name, line);
        self.beetail("wait").arg(&id).run().exits(code);
        self.status(&id)
    }

    #[track_caller]
    fn status(&self, job: &str) -> Value {
        self.output(&format!("status --json {job}")).parse().unwrap()
    }

    #[track_caller]
    fn log(&self, job: &str) -> String {
        std::fs::read_to_string(self.status(job)["log"].as_str().unwrap()).unwrap()
    }

    /// Waits until each `hang NAME` has begun.
    #[track_caller]
    fn await_hangs(&self, names: &[&str]) {
        wait_until("the job hangs", || names.iter().all(|name| self.out(name).is_some()));
    }

    /// Signals the supervisor of a job that ran [`TELL_SUPERVISOR`].
    fn signal_supervisor(&self, signal: Signal) {
        let pid = self.out("supervisor").unwrap().trim().parse().unwrap();
        kill_process(Pid::from_raw(pid).unwrap(), signal).unwrap();
    }
}

const TELL_SUPERVISOR: &str = r#"echo $PPID > "$OUT/supervisor""#;

#[track_caller]
fn id(run: Program) -> String {
    let output = run.run().exits(0);
    let id = output.stdout.strip_suffix('\n').unwrap();
    assert!(id.len() == 8 && output.stderr.is_empty(), "more than an id:\n{output}");
    id.to_owned()
}
