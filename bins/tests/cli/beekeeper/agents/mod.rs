//! beekeeper as the agents reach it: the hook, the installer, and the shells that they start.

mod hook;
mod install;
mod shells;

use std::fs;

use serde_json::Value;

use crate::support::{Program, Sandbox};

const BEEKEEPER: &str = env!("CARGO_BIN_EXE_beekeeper");

/// A machine with bash, and a `make` that says whether it is capped.
fn machine() -> Sandbox {
    let sandbox = Sandbox::new();
    assert!(sandbox.admit("bash"));
    sandbox.stand_in("make", r#"echo "make ${BEEKEEPER_RUN:+capped}"; exit "${1:-0}""#);
    sandbox
}

fn program(sandbox: &Sandbox, program: impl AsRef<std::ffi::OsStr>) -> Program {
    sandbox.program(program).env("SHELL", sandbox.path("bin/bash")).env("MEMCAP_MAX", "200M")
}

fn beekeeper(sandbox: &Sandbox, words: &str) -> Program {
    program(sandbox, BEEKEEPER).words(words)
}

fn read(sandbox: &Sandbox, path: &str) -> String {
    fs::read_to_string(sandbox.path(path)).unwrap()
}

fn read_json(sandbox: &Sandbox, path: &str) -> Value {
    serde_json::from_str(&read(sandbox, path)).unwrap()
}
