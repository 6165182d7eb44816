//! Settings: flags, then `BEETAIL_` variables, then the user's config file.

use std::path::{Path, PathBuf};

use bee::failure::Result;
use bee::{places, settings, units};
use clap::Args;
use logtail::jobs::{Spec, Store};

/// The one setting that every command needs.
#[derive(Args, Clone, Default)]
pub struct Place {
    /// The folder of jobs; a relative one is in the repository's root [default: ~/.bee/beetail/jobs]
    #[arg(long, value_name = "DIR")]
    jobs_dir: Option<PathBuf>,
}

/// The settings of a command that starts jobs.
#[derive(Args, Clone, Default)]
pub struct Starting {
    #[command(flatten)]
    place: Place,
    /// Drop the middle of a log that reaches this size [default: 256M]
    #[arg(long, value_name = "SIZE", value_parser = parse_cap)]
    max_log: Option<u64>,
    /// What runs a shell line [default: bash, or else sh]
    #[arg(long, value_name = "PROGRAM")]
    shell: Option<PathBuf>,
}

/// All the settings.
#[derive(Args, Clone, Default)]
pub struct Settings {
    #[command(flatten)]
    starting: Starting,
    /// Let the agent read the files below DIR as well as jobs; may be repeated
    #[arg(long, value_name = "DIR")]
    log_dir: Vec<PathBuf>,
}

/// The settings in force.
pub struct Config {
    pub store: Store,
    pub cap: u64,
    pub shell: Option<PathBuf>,
    /// The current folder.
    pub here: PathBuf,
    /// The root of the repository around it, or else itself.
    pub project: PathBuf,
    log_dirs: Vec<PathBuf>,
}

impl Place {
    pub fn config(&self) -> Result<Config> {
        Starting { place: self.clone(), ..Starting::default() }.config()
    }
}

impl Starting {
    pub fn config(&self) -> Result<Config> {
        Settings { starting: self.clone(), ..Settings::default() }.config()
    }
}

impl Settings {
    pub fn config(&self) -> Result<Config> {
        let [file, environment] = settings::below_flags::<Self>("beetail")?;
        let layers = [self, &environment, &file];
        let starting = || layers.iter().map(|layer| &layer.starting);
        // A job can be read and killed after the work tree that it ran in was deleted.
        let here = std::env::current_dir().unwrap_or_else(|_| ".".into());
        let project = here.ancestors().find(|dir| dir.join(".git").exists()).unwrap_or(&here);
        let jobs_dir = match starting().find_map(|it| it.place.jobs_dir.as_deref()) {
            Some(dir) => project.join(expand_home(dir)),
            None => here.join(places::state_dir("beetail")?).join("jobs"),
        };
        let log_dirs = layers.iter().map(|it| &it.log_dir).find(|dirs| !dirs.is_empty());
        Ok(Config {
            store: Store::new(jobs_dir),
            cap: starting().find_map(|it| it.max_log).unwrap_or(Spec::DEFAULT_CAP),
            shell: starting().find_map(|it| it.shell.as_deref()).map(expand_home),
            log_dirs: log_dirs.into_iter().flatten().map(|dir| expand_home(dir)).collect(),
            project: project.to_owned(),
            here,
        })
    }
}

impl Config {
    /// Whether a canonical path is below a folder that is open to agents.
    pub fn is_in_log_dir(&self, path: &Path) -> bool {
        self.log_dirs.iter().any(|dir| match dir.is_absolute() {
            true => dir.canonicalize().is_ok_and(|dir| path.starts_with(dir)),
            // Not resolved, or a repository could open any folder by committing a link.
            false => path.starts_with(self.project.join(dir)),
        })
    }
}

pub fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

fn parse_cap(text: &str) -> Result<u64, String> {
    let cap = units::parse_size(text)?;
    if cap < logtail::CappedWriter::MIN_CAP { Err("the least is 1k".to_owned()) } else { Ok(cap) }
}
