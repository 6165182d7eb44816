//! The command line.

use std::path::PathBuf;

use bee::failure::Failure;
use bee::terminal;
use clap::{Args, Parser, Subcommand};
use history::{Change, Filter, Revision, RevisionId, Store};
use serde_json::Value;

use crate::error::Result;
use crate::project::{self, Project};
use crate::{mcp, run, show, undo, upkeep};

/// Undoes anything that an agent did, and nothing that you did.
///
/// Without a command, it opens a browser of the revisions.
#[derive(Parser)]
#[command(name = "beehist", version)]
pub struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR")]
    pub dirs: Vec<PathBuf>,
    #[command(flatten)]
    pub common: Common,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a command, and record what it changes as one revision
    Run(run::Flags),
    /// List the revisions, newest first
    Log(show::Log),
    /// Show a revision's prompt, answer and changes
    Show(Target),
    /// Show a revision's changes as a patch
    Diff(Target),
    /// Take a revision back, by default the newest in effect; exits 1 if a file is skipped
    Undo(undo::Reverse),
    /// Put back what an undo took out, by default the last
    Redo(undo::Reverse),
    /// Bring back a file or folder, whichever revision changed it last
    Recover(undo::Recover),
    /// List every file that was written back or refused, and at whose request
    Audit(undo::Audit),
    /// Apply the retention settings now; 0 turns a limit off
    Gc(upkeep::Gc),
    /// Delete the revisions of this workspace, for good
    Clear(upkeep::Clear),
    /// Check all stored content; exits 1 if any is damaged
    Verify,
    /// Let an agent list, view and revert its own changes, by MCP on stdio
    Mcp(mcp::Flags),
    /// Record every turn of an agent, through its hooks
    Install(bee::install::Args),
    /// Take the hooks out again
    Uninstall(bee::install::Args),
}

#[derive(Args, Clone, Copy)]
pub struct Common {
    /// Print JSON, one object per line
    #[arg(long, global = true, display_order = 100)]
    pub json: bool,
    /// Work on the revisions that the setting `archive` has put aside
    #[arg(long, global = true, display_order = 101)]
    pub archived: bool,
}

impl Common {
    /// `None` if nothing was ever recorded here.
    pub fn existing_store(self) -> Result<Option<Store>> {
        Ok(match Project::here()?.open()? {
            Some(store) if self.archived => {
                Some(Store::open(store.archive_folder(), store.workspace())?.without_stacks())
            }
            store => store,
        })
    }

    pub fn store(self) -> Result<Store> {
        self.existing_store()?.ok_or_else(|| nothing_recorded().into())
    }
}

pub fn nothing_recorded() -> Failure {
    Failure::new("nothing is recorded in this folder")
        .hint("record with `beehist install claude|codex|gemini`, or `beehist run -- COMMAND`")
}

pub fn print_json(values: impl IntoIterator<Item = Value>) -> Result<()> {
    let lines = values.into_iter().map(|value| terminal::json_line(&value));
    Ok(terminal::print(lines.collect::<Result<String, _>>()?)?)
}

/// `[REV] [PATH…]`
#[derive(Args)]
pub struct Target {
    /// A revision's number, then files or folders to keep to; write a file named 7 as ./7
    #[arg(value_name = "REV|PATH")]
    words: Vec<PathBuf>,
}

impl Target {
    pub fn resolve(&self, store: &Store) -> Result<(Option<RevisionId>, Vec<PathBuf>)> {
        let revision = self.words.first().and_then(|word| word.to_str()?.parse().ok());
        let paths = self.words.iter().skip(revision.iter().len());
        Ok((revision, paths.map(|path| project::locate(store, path)).collect::<Result<_>>()?))
    }

    /// The revision, by default the newest to change one of the paths, and its changes to them.
    pub fn view(&self, store: &Store) -> Result<(Revision, Vec<Change>)> {
        let (revision, paths) = self.resolve(store)?;
        let newest = |path: Option<&PathBuf>| {
            store.revisions(&Filter { limit: Some(1), path: path.cloned(), ..Filter::default() })
        };
        let revision = match (revision, paths.first()) {
            (Some(id), _) => store.revision(id)?,
            (None, None) => newest(None)?.pop().ok_or_else(nothing_recorded)?,
            (None, Some(first)) => {
                let each = paths.iter().map(|path| newest(Some(path)));
                let found = each.collect::<Result<Vec<_>, _>>()?.into_iter().flatten();
                let found = found.max_by_key(|revision| revision.id);
                found.ok_or_else(|| history::Error::NotRecorded(first.clone()))?
            }
        };
        let changes = show::view(store, revision.id, &paths)?;
        Ok((revision, changes))
    }
}
