//! From what the user or the agent named to the log that is meant.

use std::path::Path;

use bee::failure::{Failure, Result};
use logtail::jobs::Job;

use crate::config::{self, Config};
use crate::jobs;
use crate::read::Source;

/// A log, and its job if it has one.
pub struct Target {
    pub source: Source,
    pub job: Option<Job>,
}

impl Target {
    /// For a person: a job's id or name, else a file, else the start of an id.
    pub fn any(config: &Config, name: &Path) -> Result<Self> {
        Self::find(config, name, || {
            name.symlink_metadata().ok()?;
            let job = name.canonicalize().ok().and_then(|real| config.store.owner_of(&real));
            Some(job.map_or_else(|| Self::file(name), Self::job))
        })?
        .ok_or_else(|| match name.components().count() {
            2.. => Failure::usage(format!("cannot open {}: {}", name.display(), why_not(name))),
            _ => Failure::usage(format!("there is no job or file `{}`", name.display()))
                .hint("`beetail status` lists the jobs"),
        })
    }

    /// For an agent, whose reading is approved in advance: the same, but only a job's own log or a
    /// file that is in a configured folder once its links are resolved.
    pub fn confined(config: &Config, name: &str) -> Result<Self> {
        let found = Self::find(config, name.as_ref(), || {
            let real = config::expand_home(name.as_ref()).canonicalize().ok()?;
            let job = config.store.owner_of(&real).map(Self::job);
            job.or_else(|| config.is_in_log_dir(&real).then(|| Self::file(&real)))
        })?;
        // One answer for what is missing and what is forbidden, so that it tells nothing.
        found.ok_or_else(|| {
            Failure::usage(format!("`{name}` is neither a job nor a file in a configured folder"))
                .hint("bgstatus lists the jobs; the user opens folders with the setting log-dir")
        })
    }

    fn find(
        config: &Config,
        name: &Path,
        as_file: impl FnOnce() -> Option<Self>,
    ) -> Result<Option<Self>> {
        let query = name.to_str().unwrap_or_default();
        let exact = config.store.find_exact(query, &config.here);
        if let Ok(Some(job)) = exact {
            return Ok(Some(Self::job(job)));
        }
        // Whatever is wrong with the jobs, a file can still be read.
        if let Some(file) = as_file() {
            return Ok(Some(file));
        }
        Ok(config.store.find(query, &config.here).map_err(jobs::failure)?.map(Self::job))
    }

    fn job(job: Job) -> Self {
        let source = if job.is_bgrun() { Source::File } else { Source::Job };
        Self { source: source(job.log.clone()), job: Some(job) }
    }

    fn file(path: &Path) -> Self {
        Self { source: Source::File(path.to_owned()), job: None }
    }
}

fn why_not(path: &Path) -> String {
    path.metadata().err().map(|error| error.to_string()).unwrap_or_default()
}
