//! Telling a command's own edits from what git did to the tree when HEAD moved.

use std::collections::{HashMap, HashSet};

use bstr::{BString, ByteSlice};
use gix::ObjectId;

use super::Checkout;
use super::objects::{IN_MEMORY, blob_id, put_output};
use crate::capture::item::{Content, Item, as_path};
use crate::capture::journal::Shift;
use crate::git::{Git, Tracked};
use crate::store::columns::bytes;
use crate::{FileState, Result, Store, Transaction};

/// How far back the reflog is read for one command.
const STEPS: &str = "--max-count=1000";
/// The mode of a submodule in a tree.
const SUBMODULE: u32 = 0o160_000;

/// For each path that differs between two commits, its blob in each.
type Difference = HashMap<BString, [Option<ObjectId>; 2]>;

/// What happened to a path.
pub(in crate::capture) enum Verdict {
    /// It was edited, or uncommitted work in it was destroyed.
    Edited,
    /// git replaced one committed version with another.
    CheckedOut,
    /// The command edited and committed it.
    Committed,
    /// git checked out this state, and the command edited that.
    EditedFrom(FileState),
    /// The command committed this state, and edited on.
    CommittedAs(FileState),
}

/// What one command did to one repository's HEAD.
pub(in crate::capture) struct Moves {
    git: Git,
    prefix: usize,
    /// From the old HEAD to the new.
    moved: Difference,
    /// What a merge that stopped half way, or its abortion, did.
    merged: Vec<Difference>,
    /// The paths in the commits that the command made.
    authored: HashSet<BString>,
    /// A reset can move HEAD and leave the files.
    was_reset: bool,
}

impl Moves {
    /// `None` if HEAD stayed where it was.
    pub fn between(store: &Store, earlier: &[Checkout], new: &Checkout) -> Result<Option<Self>> {
        let old = new.among(earlier);
        let (from, to) = (old.and_then(|old| old.head.as_deref()), new.head.as_deref());
        let (was_merging, merging) =
            (old.and_then(|old| old.merging.as_deref()), new.merging.as_deref());
        let Some(git) = Git::discover(&store.workspace().join(as_path(&new.prefix))) else {
            return Ok(None);
        };
        if (from, was_merging) == (to, merging) {
            return Ok(None);
        }
        let mut moves = Self {
            moved: difference(&git, from, to)?,
            git,
            prefix: new.prefix.len(),
            merged: Vec::new(),
            authored: HashSet::new(),
            was_reset: false,
        };
        if was_merging != merging {
            let ends = [was_merging.map(|_| (was_merging, to)), merging.map(|_| (from, merging))];
            let merged =
                ends.into_iter().flatten().map(|(from, to)| difference(&moves.git, from, to));
            moves.merged = merged.collect::<Result<_>>()?;
        }
        if let Some(to) = to.filter(|_| from != to) {
            moves.read_reflog(from, to)?;
        }
        Ok(Some(moves))
    }

    fn read_reflog(&mut self, from: Option<&str>, to: &str) -> Result<()> {
        let args = [
            "log",
            "--walk-reflogs",
            "--no-show-signature",
            "--format=%H %gs",
            STEPS,
            "HEAD",
            "--",
        ];
        let log = self.git.run(&args, b"").unwrap_or_default();
        let log = log.to_str_lossy();
        let mut steps: Vec<_> = log.lines().filter_map(|line| line.split_once(' ')).collect();
        // With no reflog, a step to a child is taken for a commit.
        if steps.is_empty() && self.git.resolve(&format!("{to}^"))?.as_deref() == from {
            steps.push((to, "commit"));
        }
        steps.truncate(steps.iter().position(|(id, _)| Some(*id) == from).unwrap_or(steps.len()));
        for (at, (id, action)) in steps.iter().enumerate() {
            self.was_reset |= action.starts_with("reset");
            if action.starts_with("commit") {
                let previous = steps.get(at + 1).map(|(id, _)| *id).or(from);
                self.authored.extend(difference(&self.git, previous, Some(id))?.into_keys());
            }
        }
        Ok(())
    }

    pub fn judge(&self, tx: &Transaction<'_>, shift: &Shift) -> Result<Verdict> {
        let path = shift.path[self.prefix..].as_bstr();
        let is = |item, id| self.matches(tx, path, item, id);
        let mut merged = self.merged.iter().filter_map(|difference| difference.get(path));
        let is_authored = self.authored.contains(path);
        if !is_authored && merged.any(|&[old, new]| is(&shift.before, old) && is(&shift.after, new))
        {
            return Ok(Verdict::CheckedOut);
        }
        let Some(&[old, new]) = self.moved.get(path) else { return Ok(Verdict::Edited) };
        Ok(match (is_authored, is(&shift.after, new)) {
            (true, true) => Verdict::Committed,
            (true, false) => {
                self.committed(tx, path, new, shift)?.map_or(Verdict::Edited, Verdict::CommittedAs)
            }
            (false, _) if !is(&shift.before, old) => Verdict::Edited,
            (false, true) => Verdict::CheckedOut,
            (false, false) if self.was_reset => Verdict::Edited,
            (false, false) => {
                self.committed(tx, path, new, shift)?.map_or(Verdict::Edited, Verdict::EditedFrom)
            }
        })
    }

    /// The blob `id` as git would check it out. `None` unless a regular file is what it was.
    fn committed(
        &self,
        tx: &Transaction<'_>,
        path: &[u8],
        id: Option<ObjectId>,
        shift: &Shift,
    ) -> Result<Option<FileState>> {
        let Some(id) = id else { return Ok(Some(FileState::Absent)) };
        let mode = [&shift.after, &shift.before].into_iter().find_map(|item| match item.content {
            Content::Lent { mode, .. } | Content::Own(FileState::File { mode, .. }) => Some(mode),
            Content::Own(_) => None,
        });
        let Some(mode) = mode else { return Ok(None) };
        let mut command = self.git.command(["cat-file", "--filters"]);
        command.arg("--path").arg(as_path(path)).arg(id.to_string());
        Ok(put_output(tx, command)?.map(|content| FileState::File { content, mode }))
    }

    /// Whether git would store `item` as the blob `id`.
    fn matches(&self, store: &Store, path: &[u8], item: &Item, id: Option<ObjectId>) -> bool {
        let Some(id) = id else { return item.is_absent() };
        match &item.content {
            Content::Lent { id: lent, .. } => *lent == id,
            Content::Own(FileState::Absent) => false,
            Content::Own(FileState::Symlink { target }) => names(id, bytes(target)),
            // It could not be brought back in any case.
            Content::Own(FileState::Unrecoverable(_)) => true,
            Content::Own(FileState::File { content, .. }) => {
                let is_plain = if content.size <= IN_MEMORY {
                    store.read(*content).is_ok_and(|text| {
                        names(id, &text) || names(id, &text.replace("\r\n", "\n"))
                    })
                } else {
                    blob_id(id.kind(), content.size, |out| store.stream(*content, out).is_ok())
                        == Some(id)
                };
                let converted = || self.git.id_as(as_path(path), |out| store.stream(*content, out));
                is_plain || converted().is_ok_and(|hex| hex.parse().ok() == Some(id))
            }
        }
    }
}

fn names(id: ObjectId, content: &[u8]) -> bool {
    blob_id(id.kind(), content.len() as u64, |out| out.write_all(content).is_ok()) == Some(id)
}

/// No commit is the same as an empty one.
fn difference(git: &Git, from: Option<&str>, to: Option<&str>) -> Result<Difference> {
    let blob = |file: Option<Tracked>| file.filter(|file| file.mode != SUBMODULE)?.id.parse().ok();
    let files = match (from, to) {
        (_, Some(to)) => git.differences(from, to)?,
        (Some(from), None) => git.differences(None, from)?,
        (None, None) => HashMap::new(),
    };
    let sides = |old, new| if to.is_some() { [old, new] } else { [new, old] };
    Ok(files
        .into_iter()
        .map(|(path, file)| (bytes(&path).into(), sides(blob(file.old), blob(file.new))))
        .collect())
}
