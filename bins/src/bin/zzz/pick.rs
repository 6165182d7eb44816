//! Which run a command means.

use bee::failure::{Failure, Result};
use bee::terminal;
use zzz_core::{Listing, Repository, Run, Status, Store, Unreadable};

use crate::refusal;

/// The named run, or this repository's newest, if that is beyond doubt.
pub fn newest(store: &Store, id: Option<&str>) -> Result<Run> {
    id.map_or_else(|| newest_of(here(store)?), |id| store.load(id).map_err(refusal))
}

/// The named run, or the newest of this repository that can be read.
pub fn shown(store: &Store, id: Option<&str>) -> Result<Run> {
    if id.is_some() {
        return newest(store, id);
    }
    let mut listing = here(store)?;
    if let Some(unreadable) = listing.maybe_newest().filter(|_| !listing.runs.is_empty()) {
        terminal::say(&format!("zzz: {}", doubt(unreadable)));
        listing.unreadable.clear();
    }
    newest_of(listing)
}

/// The named run, or the one that is live here, or else the newest. Outside a repository,
/// "here" is everywhere, and the run must be live.
pub fn steered(store: &Store, id: Option<&str>) -> Result<Run> {
    if id.is_some() {
        return newest(store, id);
    }
    let (listing, is_here) = match here(store) {
        Ok(listing) => (listing, true),
        Err(_) => (store.list().map_err(refusal)?, false),
    };
    let is_live = |run: &&Run| run.status == Status::Running && store.is_live(&run.id);
    match listing.runs.iter().filter(is_live).collect::<Vec<_>>()[..] {
        [] if is_here => newest_of(listing),
        [] => Err(Failure::usage("no run is live").hint("name one, or go to its repository")),
        [run] => Ok(run.clone()),
        ref several => {
            let ids: Vec<_> = several.iter().map(|run| run.id.as_str()).collect();
            let hint = format!("name one: {}", ids.join(", "));
            Err(Failure::usage("several runs are live").hint(hint))
        }
    }
}

fn here(store: &Store) -> Result<Listing> {
    let repo = Repository::discover(&current_dir()?).map_err(refusal)?;
    Ok(store.list().map_err(refusal)?.within(repo.root()))
}

fn newest_of(listing: Listing) -> Result<Run> {
    if let Some(unreadable) = listing.maybe_newest() {
        let hint = "name the run that you mean; `zzz list` shows them";
        return Err(Failure::usage(doubt(unreadable)).hint(hint));
    }
    listing.runs.into_iter().next().ok_or_else(|| {
        Failure::usage("there is no run in this repository")
            .hint("`zzz list` shows the runs of every repository")
    })
}

fn doubt(Unreadable { id, error }: &Unreadable) -> String {
    format!("run {id} may be the newest here, and cannot be read: {error}")
}

pub fn current_dir() -> Result<std::path::PathBuf> {
    std::env::current_dir()
        .map_err(|error| Failure::usage(format!("cannot find the current folder: {error}")))
}
