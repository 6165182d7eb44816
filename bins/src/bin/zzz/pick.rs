//! Which run a command means.

use bee::failure::{Failure, Result};
use zzz_core::{Repository, Run, Status, Store};

use crate::refusal;

const LIST: &str = "`zzz list` shows the runs of every repository";

/// The named run, or this repository's newest.
pub fn newest(store: &Store, id: Option<&str>) -> Result<Run> {
    if let Some(id) = id {
        return store.load(id).map_err(refusal);
    }
    let repo = Repository::discover(&current_dir()?).map_err(refusal)?;
    let runs = store.runs_in(repo.root()).map_err(refusal)?;
    runs.into_iter().next().ok_or_else(|| {
        Failure::usage(format!("there is no run in {}", repo.root().display())).hint(LIST)
    })
}

/// The named run, or the one that is live here, or else the newest. Outside a repository,
/// "here" is everywhere.
pub fn steered(store: &Store, id: Option<&str>) -> Result<Run> {
    if id.is_some() {
        return newest(store, id);
    }
    let runs = match Repository::discover(&current_dir()?) {
        Ok(repo) => store.runs_in(repo.root()),
        Err(_) => store.list().map(|listing| listing.runs),
    };
    let mut live = runs.map_err(refusal)?;
    live.retain(|run| run.status == Status::Running && store.is_live(&run.id));
    if live.len() > 1 {
        let ids: Vec<_> = live.iter().map(|run| run.id.as_str()).collect();
        return Err(
            Failure::usage("several runs are live").hint(format!("name one: {}", ids.join(", ")))
        );
    }
    live.pop().map_or_else(|| newest(store, None), Ok)
}

pub fn current_dir() -> Result<std::path::PathBuf> {
    std::env::current_dir()
        .map_err(|error| Failure::usage(format!("cannot find the current folder: {error}")))
}
