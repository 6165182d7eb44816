//! The settings of a run: flags, then memcap's variables, then the config file.

use std::path::PathBuf;
use std::time::Duration;

use bee::failure::{Failure, Result};
use bee::places;
use bee::units::parse_duration;
use clap::Args;
use guard::Size;
use guard::journal::Journal;
use guard::run::{BACKGROUND_WAIT, MARK, Options};
use guard::slots::MAX_SLOTS;

use crate::config::Config;

#[derive(Args, Clone, Copy, Default)]
pub struct Limits {
    /// The memory cap, such as 512M, 1.5G or 50% [default: 40%]
    #[arg(long, value_name = "SIZE", value_parser = parse_cap)]
    pub max: Option<Size>,
    /// How much may be swapped out on top of the cap [default: 0]
    #[arg(long, value_name = "SIZE")]
    pub swap: Option<Size>,
    /// How long to wait for a slot and for memory, such as 90 or 1h30m [default: 8m]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub wait: Option<Duration>,
    /// How many builds may run at once [default: 2]
    #[arg(long, value_name = "N", value_parser = parse_slots)]
    pub slots: Option<u32>,
}

impl Limits {
    /// Fills in what is open from the environment and the config file.
    fn or_settings(self, config: &Config) -> Result<Self> {
        let size = |text: &str| text.parse::<Size>().map_err(|error| error.to_string());
        Ok(Self {
            max: setting(self.max, "max", &config.max, parse_cap)?,
            swap: setting(self.swap, "swap", &config.swap, size)?,
            wait: setting(self.wait, "wait", &config.wait, parse_duration)?,
            slots: setting(self.slots, "slots", &config.slots, parse_slots)?,
        })
    }

    /// The limits of a run that holds up nobody: unless a wait is set, it is a longer one.
    pub fn in_background(config: &Config) -> Result<Self> {
        let limits = Self::default().or_settings(config)?;
        Ok(Self { wait: limits.wait.or(Some(BACKGROUND_WAIT)), ..limits })
    }

    pub fn options(self, label: String, config: &Config) -> Result<Options> {
        let Self { max, swap, wait, slots } = self.or_settings(config)?;
        let mut options = Options::new(slot_dir(), label);
        options.max = max;
        options.swap = swap.unwrap_or(options.swap);
        options.wait = wait.unwrap_or(options.wait);
        options.slots.count = slots.unwrap_or(options.slots.count);
        options.session = caller();
        options.cwd = std::env::current_dir().unwrap_or_default();
        options.journal = journal().ok();
        options.runtime_dir = places::from_env("XDG_RUNTIME_DIR");
        options.inherited_mark = variable(MARK);
        options.test = variable("MEMCAP_TEST").is_some_and(|value| value == "1");
        Ok(options)
    }
}

/// The session of the agent that runs this program. Gemini CLI names it only to its hooks.
pub fn own_session() -> Option<String> {
    ["CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "GEMINI_SESSION_ID"]
        .into_iter()
        .find_map(variable)
}

/// That session, or else the user's name.
pub fn caller() -> String {
    own_session().or_else(|| variable("USER")).unwrap_or_default()
}

pub fn journal() -> Result<Journal> {
    Ok(Journal::new(places::state_dir("beekeeper")?.join("events.jsonl")))
}

/// Without a home there are no slots to share, which the run says; it is still capped.
fn slot_dir() -> PathBuf {
    let state = || places::from_env("XDG_STATE_HOME").filter(|dir| dir.is_absolute());
    let home = || std::env::home_dir().unwrap_or_else(|| "/dev/null".into()).join(".local/state");
    let memcap = || state().unwrap_or_else(home).join("memcap");
    places::from_env("MEMCAP_STATE").unwrap_or_else(memcap).join("slots")
}

pub fn variable(name: &str) -> Option<String> {
    Some(places::from_env(name)?.to_string_lossy().into_owned())
}

fn setting<T>(
    flag: Option<T>,
    key: &str,
    in_file: &Option<toml::Value>,
    parse: impl Fn(&str) -> Result<T, String>,
) -> Result<Option<T>> {
    let name = format!("MEMCAP_{}", key.to_uppercase());
    let (source, text) = match (flag, variable(&name), in_file) {
        (None, Some(text), _) => (name, text),
        (None, None, Some(value)) => {
            let file = crate::config::path().unwrap_or_default();
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            (format!("`{key}` in {}", file.display()), text)
        }
        (flag, ..) => return Ok(flag),
    };
    parse(&text).map(Some).map_err(|why| Failure::usage(format!("{source} is {text:?}: {why}")))
}

fn parse_cap(text: &str) -> Result<Size, String> {
    match text.parse::<Size>().map_err(|error| error.to_string())? {
        Size::Bytes(bytes @ ..0x10_0000) => {
            Err(format!("no program runs in {bytes} bytes; give a unit, as in 512M or 8G"))
        }
        size => Ok(size),
    }
}

fn parse_slots(text: &str) -> Result<u32, String> {
    let count = text.trim().parse().ok().filter(|count| (1..=MAX_SLOTS).contains(count));
    count.ok_or_else(|| format!("expected a number from 1 to {MAX_SLOTS}"))
}
