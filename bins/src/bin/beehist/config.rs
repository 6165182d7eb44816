//! Settings: flags, then `BEEHIST_` variables, then the user's config file.

use std::time::Duration;

use bee::failure::Result;
use bee::settings::{self, Switch};
use bee::units::{parse_count, parse_duration, parse_size};
use clap::Args;
use history::Policy;
use history::capture::Limits;

const HOOK_TIMEOUT: Duration = Duration::from_secs(30);

/// What is copied.
#[derive(Args, Default)]
pub struct Capture {
    /// List a larger file as not recoverable [default: 64M]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_file: Option<u64>,
    /// List a larger ignored file as not recoverable [default: 1M]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_ignored_file: Option<u64>,
    /// Copy at most N files that git does not hold, in one snapshot [default: 50k]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    max_copied_files: Option<u64>,
    /// Copy at most this much that git does not hold, in one snapshot [default: 1G]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_copied_size: Option<u64>,
}

/// What is kept.
#[derive(Args, Default)]
pub struct Retention {
    /// Keep the N revisions used last whole [default: 200]
    #[arg(long, value_name = "N")]
    hot: Option<usize>,
    /// Keep N more without their conversation [default: 500]
    #[arg(long, value_name = "N")]
    warm: Option<usize>,
    /// Drop revisions until the store is this small [default: 1G]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_size: Option<u64>,
    /// Keep the newest N changes of a revision [default: 10k]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    max_changes: Option<u64>,
    /// Drop revisions unused for this long [default: 30d]
    #[arg(long, visible_alias = "older-than", value_name = "DURATION", value_parser = parse_age)]
    max_age: Option<Duration>,
    /// Move what is dropped to an archive, which --archived reads
    #[arg(long, switch())]
    archive: Option<bool>,
}

/// All the settings.
#[derive(Args, Default)]
pub struct Settings {
    #[command(flatten)]
    capture: Capture,
    #[command(flatten)]
    retention: Retention,
    #[arg(long, value_parser = parse_duration)]
    hook_timeout: Option<Duration>,
}

impl From<Capture> for Settings {
    fn from(capture: Capture) -> Self {
        Self { capture, ..Self::default() }
    }
}

impl From<Retention> for Settings {
    fn from(retention: Retention) -> Self {
        Self { retention, ..Self::default() }
    }
}

/// The settings in force.
pub struct Config {
    pub limits: Limits,
    pub policy: Policy,
    pub hook_timeout: Duration,
}

impl Config {
    pub fn load(flags: Settings) -> Result<Self> {
        let [file, environment] = settings::below_flags::<Settings>("beehist")?;
        let layers = [flags, environment, file];
        macro_rules! first {
            ($($field:ident).+) => {
                layers.iter().find_map(|layer| layer.$($field).+)
            };
        }
        let (limits, policy) = (Limits::default(), Policy::default());
        let max_changes = first!(retention.max_changes).map(|n| n.try_into().unwrap_or(u32::MAX));
        Ok(Self {
            limits: Limits {
                file_bytes: first!(capture.max_file).unwrap_or(limits.file_bytes),
                ignored_file_bytes: first!(capture.max_ignored_file)
                    .unwrap_or(limits.ignored_file_bytes),
                copied_files: first!(capture.max_copied_files).unwrap_or(limits.copied_files),
                copied_bytes: first!(capture.max_copied_size).unwrap_or(limits.copied_bytes),
            },
            policy: Policy {
                hot: first!(retention.hot).unwrap_or(policy.hot),
                warm: first!(retention.warm).unwrap_or(policy.warm),
                max_bytes: first!(retention.max_size).unwrap_or(policy.max_bytes),
                max_changes: max_changes.unwrap_or(policy.max_changes),
                max_age: first!(retention.max_age).unwrap_or(policy.max_age),
                archive: first!(retention.archive).unwrap_or(policy.archive),
            },
            hook_timeout: match first!(hook_timeout) {
                Some(Duration::ZERO) => Duration::MAX,
                timeout => timeout.unwrap_or(HOOK_TIMEOUT),
            },
        })
    }

    /// For when the settings cannot be read: they may have asked to keep more than the default.
    pub fn keeping_all() -> Self {
        let max_age = Duration::ZERO;
        let policy =
            Policy { hot: 0, warm: 0, max_bytes: 0, max_changes: 0, max_age, archive: false };
        Self { limits: Limits::default(), policy, hook_timeout: HOOK_TIMEOUT }
    }
}

/// Whoever writes `30` here means days, and taking it for seconds would delete their history.
pub fn parse_age(text: &str) -> Result<Duration, String> {
    match text.trim().parse::<f64>() {
        Ok(number) if number != 0.0 => {
            Err(format!("it needs a unit, as in {number}d or {number}h"))
        }
        _ => parse_duration(text),
    }
}
