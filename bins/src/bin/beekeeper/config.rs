//! The user's config file, and the hook that it sets up.

use std::path::PathBuf;

use bee::failure::{Failure, Result};
use bee::{places, settings};
use guard::heavy::{Pattern, Tools};
use guard::hook::Hook;
use serde::Deserialize;

use crate::guards;

const VARIABLE: &str = "BEEKEEPER_CONFIG";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    /// Commands that take a slot, beside those of the built-in table.
    heavy: Vec<Pattern>,
    /// Commands that take none.
    light: Vec<Pattern>,
    // The options of `run`, which reads them as it reads its flags.
    pub max: Option<toml::Value>,
    pub swap: Option<toml::Value>,
    pub wait: Option<toml::Value>,
    pub slots: Option<toml::Value>,
    // A table for each guard.
    pub labs: guards::LabSettings,
    pub kube: guards::KubeSettings,
    pub model_server: guards::ModelServerSettings,
    pub guide: guards::GuideSettings,
    pub report: guards::ReportSettings,
    /// `false` turns the mandatory reads off.
    pub reads: Option<bool>,
}

/// The file that `BEEKEEPER_CONFIG` names, else the usual one.
pub fn path() -> Option<PathBuf> {
    places::from_env(VARIABLE).or_else(|| places::config_file("beekeeper"))
}

impl Config {
    /// Reads the file. The usual one need not exist; one that the user named must.
    pub fn load() -> Result<Self> {
        if let Some(named) = places::from_env(VARIABLE).filter(|named| !named.exists()) {
            let failure = Failure::usage(format!("there is no file {}", named.display()));
            return Err(failure.hint(format!("create it, or correct {VARIABLE}")));
        }
        settings::read_toml(&path().unwrap_or_default())
    }

    /// For a caller that cannot hand the instructions on, and so must not record that it did.
    pub fn without_reads(self) -> Self {
        Self { reads: Some(false), ..self }
    }

    pub fn tools(&self) -> Tools {
        Tools { heavy: self.heavy.clone(), light: self.light.clone() }
    }

    pub fn hook(&self) -> Hook {
        Hook { tools: self.tools(), policies: guards::policies(self), config_error: None }
    }
}

/// The hook for a config as it loaded. After a failure it refuses shell calls with the reason.
pub fn hook(config: &Result<Config>) -> Hook {
    match config {
        Ok(config) => config.hook(),
        Err(failure) => Hook { config_error: Some(failure.to_string()), ..Hook::default() },
    }
}
