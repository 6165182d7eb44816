//! The settings that flags, variables and the config file share.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use bee::agent::{Agent, Kind};
use bee::failure::{Failure, Result};
use bee::places;
use bee::settings::{Switch, below_flags_with_tables, read_toml};
use bee::units::{parse_duration, parse_size};
use clap::Args;
use clap::builder::NonEmptyStringValueParser as NonEmpty;
use serde::Deserialize;
use watch::{LanguageConfig, Mode, Options, ScanConfig, Scanner};

const PROGRAM: &str = "beewatch";
const TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// One layer. `None` leaves a setting as it is.
#[derive(Args, Default, PartialEq)]
pub struct Settings {
    /// The agent CLI [default: the first one installed]
    #[arg(long, help_heading = "Agent", ignore_case = true, conflicts_with = "exec")]
    pub agent: Option<Kind>,
    /// The model [default: the agent's own]
    #[arg(long, help_heading = "Agent", value_parser = NonEmpty::new(), conflicts_with = "exec")]
    pub model: Option<String>,
    /// Pass an argument to the agent CLI; repeat for more
    #[arg(long, help_heading = "Agent", value_name = "ARG")]
    #[arg(allow_hyphen_values = true, conflicts_with = "exec")]
    pub agent_arg: Option<Vec<String>>,
    /// Run this with sh -c instead. It gets the prompt on stdin and BEEWATCH_FILE, BEEWATCH_LINE,
    /// BEEWATCH_KIND and BEEWATCH_TEXT; exit 0 clears the marker
    #[arg(long, help_heading = "Agent", value_name = "CMD", value_parser = NonEmpty::new())]
    pub exec: Option<String>,
    /// Fail a request that takes longer; 0 is no limit [default: 30m]
    #[arg(long, help_heading = "Agent", value_name = "DURATION", value_parser = parse_duration)]
    pub timeout: Option<Duration>,
    /// Hold markers that the agent may be writing itself, after this many in a row [default: 10]
    #[arg(long, help_heading = "Agent", value_name = "N")]
    pub max_follow_ups: Option<u32>,

    /// How long a marker that opens with its token must stand unchanged [default: 2s]
    #[arg(long, help_heading = "Watching", value_name = "DURATION", value_parser = parse_duration)]
    pub settle: Option<Duration>,
    /// Poll instead of using file events, as network and container mounts need
    #[arg(long, help_heading = "Watching", switch())]
    pub poll: Option<bool>,
    /// The pause between two polls [default: 500ms]
    #[arg(long, help_heading = "Watching", value_name = "DURATION", value_parser = interval)]
    pub poll_interval: Option<Duration>,
    #[command(flatten)]
    pub scanning: Scanning,
}

/// Those that the commands need as well.
#[derive(Args, Clone, Default, PartialEq)]
pub struct Scanning {
    /// The word before ! and ? [default: ai]
    #[arg(long, help_heading = "Scanning", value_name = "WORD", global = true)]
    token: Option<String>,
    /// Report a larger file instead of scanning it [default: 32M]
    #[arg(long, help_heading = "Scanning", value_name = "SIZE", global = true)]
    #[arg(value_parser = parse_size)]
    max_file_size: Option<u64>,
}

fn interval(text: &str) -> Result<Duration, String> {
    let interval = Some(parse_duration(text)?).filter(|interval| !interval.is_zero());
    interval.ok_or_else(|| "expected a duration above 0".to_owned())
}

/// What only the config file can say.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Tables {
    languages: BTreeMap<String, LanguageConfig>,
}

/// All the layers together.
pub struct Config {
    pub options: Options,
    settings: Settings,
}

impl Config {
    pub fn load(root: PathBuf, flags: Settings) -> Result<Self> {
        let [file, variables] = below_flags_with_tables::<Settings>(PROGRAM, &["languages"])?;
        let settings = flags.over(variables.over(file));
        let path = places::config_file(PROGRAM).unwrap_or_default();
        let Tables { languages } = read_toml(&path)?;
        let Scanning { token, max_file_size } = settings.scanning.clone();

        let mut options = Options::new(root, places::state_dir(PROGRAM)?);
        options.scanner = Scanner::new(&ScanConfig { token, languages }).map_err(|error| {
            Failure::usage(error).hint(format!("see the flags and {}", path.display()))
        })?;
        options.user_ignore = places::config_home().map(|home| home.join("git/ignore"));
        options.max_file_size = max_file_size.unwrap_or(options.max_file_size);
        options.mode = if settings.poll == Some(true) { Mode::Poll } else { Mode::Native };
        options.poll_interval = settings.poll_interval.unwrap_or(options.poll_interval);
        options.settle = settings.settle.unwrap_or(options.settle);
        options.max_follow_ups = settings.max_follow_ups.unwrap_or(options.max_follow_ups);
        Ok(Self { options, settings })
    }

    pub fn agent(&self) -> Result<Agent> {
        let Settings { agent, model, agent_arg, exec, .. } = &self.settings;
        if let Some(line) = exec {
            return Ok(Agent::Shell(line.clone()));
        }
        let kind = Kind::choose(*agent, "--exec")?;
        Ok(Agent::Cli { kind, model: model.clone(), args: agent_arg.clone().unwrap_or_default() })
    }

    pub fn timeout(&self) -> Option<Duration> {
        Some(self.settings.timeout.unwrap_or(TIMEOUT)).filter(|limit| !limit.is_zero())
    }
}

impl Settings {
    fn over(self, mut below: Self) -> Self {
        // A model and arguments chosen for one agent mean nothing to another.
        if self.agent.zip(below.agent).is_some_and(|(this, that)| this != that) {
            (below.model, below.agent_arg) = (None, None);
        }
        if self.agent.is_some() || self.model.is_some() {
            below.exec = None;
        }
        Self {
            agent: self.agent.or(below.agent),
            model: self.model.or(below.model),
            agent_arg: self.agent_arg.or(below.agent_arg),
            exec: self.exec.or(below.exec),
            timeout: self.timeout.or(below.timeout),
            max_follow_ups: self.max_follow_ups.or(below.max_follow_ups),
            settle: self.settle.or(below.settle),
            poll: self.poll.or(below.poll),
            poll_interval: self.poll_interval.or(below.poll_interval),
            scanning: Scanning {
                token: self.scanning.token.or(below.scanning.token),
                max_file_size: self.scanning.max_file_size.or(below.scanning.max_file_size),
            },
        }
    }
}
