//! `beekeeper run`, and the commands that report on it. A sandbox has no systemd, so these test
//! the watchdog; `cargo xtask vm` tests the scopes.

mod capping;
mod ending;
mod passing;
mod reporting;
mod slots;

use std::ops::Deref;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::{Program, Running, Sandbox, wait_until};

const BEEKEEPER: &str = env!("CARGO_BIN_EXE_beekeeper");
const SLOTS: &str = "xdg/state/memcap/slots";
/// `tail` keeps the whole of a line. It is bounded, in case nothing stops it.
const HOG: &str = "head -c 1000000000 /dev/zero | tail";

/// A sandbox with `beekeeper` on its PATH and a cap that any machine has room for.
struct Machine(Sandbox);

impl Deref for Machine {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Machine {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        std::os::unix::fs::symlink(BEEKEEPER, sandbox.path("bin/beekeeper")).unwrap();
        sandbox.write("xdg/config/bee/beekeeper.toml", "max = '64M'\n");
        Self(sandbox)
    }

    fn beekeeper(&self, words: &str) -> Program {
        self.program(BEEKEEPER).words(words)
    }

    /// `beekeeper run FLAGS -- sh -c SCRIPT`.
    fn sh(&self, flags: &str, script: &str) -> Program {
        self.beekeeper("run").words(flags).args(["--", "sh", "-c", script])
    }

    /// Starts a script, and waits until it has run `hang NAME`.
    #[track_caller]
    fn start(&self, flags: &str, script: &str, name: &str) -> Running {
        let mut run = self.sh(flags, script).spawn();
        run.wait_until(&format!("`hang {name}` runs"), |_| self.out(name).is_some());
        run
    }

    /// Starts a script that must wait, and waits until it says so.
    #[track_caller]
    fn enqueue(&self, flags: &str, script: &str) -> Running {
        let mut run = self.sh(flags, script).spawn();
        run.wait_until("it waits", |run| run.stderr().contains("waiting up to"));
        run
    }

    fn json(&self, words: &str) -> Vec<Value> {
        let output = self.beekeeper(words).arg("--json").run().exits(0);
        output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn status(&self) -> Value {
        self.json("status").remove(0)
    }

    /// Signals the process whose id a script wrote to `$OUT/NAME`.
    fn signal(&self, name: &str, signal: Signal) {
        let pid = self.out(name).unwrap().trim().parse().unwrap();
        kill_process(Pid::from_raw(pid).unwrap(), signal).unwrap();
    }

    #[track_caller]
    fn wait_for_free_slots(&self) {
        let is_free = |slot: &Value| slot["held"] == false;
        wait_until("the slots are free", || {
            self.status()["slots"].as_array().unwrap().iter().all(is_free)
        });
    }

    /// The start of a command line that leaves its session and its environment, where that can
    /// be done and followed.
    fn escape(&self) -> &'static str {
        let can = cfg!(target_os = "linux") && self.admit("setsid");
        if can { "env -i OUT=$OUT PATH=$PATH setsid" } else { "" }
    }
}
