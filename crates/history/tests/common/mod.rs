//! A scratch home, with a store and its workspace.

use std::path::Path;
use std::process::Command;

use history::Store;

pub fn open(home: &Path) -> Store {
    Store::open(home.join("store"), home.join("work")).unwrap()
}

#[expect(clippy::disallowed_methods, reason = "the tests' one constructor")]
pub fn shell(home: &Path, script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(home.join("work")).env_clear();
    command
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", home)
        .env("GIT_CONFIG_NOSYSTEM", "1");
    command
}
