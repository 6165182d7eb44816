//! Where the programs keep their state and find their settings.

use std::path::{Path, PathBuf};

use crate::failure::{Failure, Result};

/// A path from the environment. An empty variable is an unset one.
pub fn from_env(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// `$BEE_HOME/<name>`, by default under `~/.bee`.
pub fn state_dir(name: &str) -> Result<PathBuf> {
    let home = from_env("BEE_HOME").or_else(|| Some(std::env::home_dir()?.join(".bee")));
    let home =
        home.ok_or_else(|| Failure::usage("there is no home folder").hint("set HOME or BEE_HOME"))?;
    Ok(home.join(name))
}

/// `$XDG_CONFIG_HOME`, by default `~/.config`.
pub fn config_home() -> Option<PathBuf> {
    let dir = from_env("XDG_CONFIG_HOME").filter(|dir| dir.is_absolute());
    dir.or_else(|| Some(std::env::home_dir()?.join(".config")))
}

/// `bee/<program>.toml` in the [`config_home`].
pub fn config_file(program: &str) -> Option<PathBuf> {
    Some(config_home()?.join(format!("bee/{program}.toml")))
}

/// Carries out `-C DIR` as git does: each is relative to the one before.
pub fn change_dir(dirs: &[impl AsRef<Path>]) -> Result<()> {
    dirs.iter().map(AsRef::as_ref).try_for_each(|dir| {
        std::env::set_current_dir(dir)
            .map_err(|error| Failure::usage(format!("cannot change to {}: {error}", dir.display())))
    })
}
