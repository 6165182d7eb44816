//! Works out the new text of every file before any is written.

use std::path::PathBuf;

use super::entry::{Added, Editor, Entry};
use super::format::{BOM, Edited, Format};
use super::ledger::{FileRecord, Ledger};
use super::{Layout, Setup, disk};
use crate::failure::Result;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Install,
    Uninstall,
}

pub(super) struct Transaction {
    changes: Vec<Change>,
    direction: Direction,
    ledger: Ledger,
    ledger_path: PathBuf,
}

/// A file's text before and after; `None` where there is no file.
pub(super) struct Change {
    pub path: PathBuf,
    before: Option<String>,
    after: Option<String>,
    executable: bool,
}

impl Change {
    pub fn summary(&self) -> String {
        let verb = match (&self.before, &self.after) {
            (None, _) => "created",
            (_, None) => "deleted",
            _ => "changed",
        };
        format!("{verb} {}", self.path.display())
    }
}

impl Transaction {
    pub fn prepare(layout: &Layout, setup: &Setup, direction: Direction) -> Result<Self> {
        let (mut ledger, owner) = (Ledger::read(&layout.ledger)?, layout.owner(setup.program));
        let mut files = layout.entries(setup)?;
        for (path, _) in ledger.files.iter().filter(|(_, file)| file.added.contains_key(&owner)) {
            files.entry(path.clone()).or_default();
        }
        let mut changes = Vec::new();
        for (path, entries) in files {
            let before = disk::read(&path)?;
            let record = ledger.files.entry(path.clone()).or_default();
            let job =
                Job { format: Format::of(&path), owner: &owner, entries: &entries, direction };
            let after =
                job.edit(before.as_deref(), record).map_err(|why| disk::refusal(&path, &why))?;
            let executable = matches!(entries[..], [Entry::File { executable: true, .. }]);
            changes.push(Change { path, before, after, executable });
        }
        ledger.files.retain(|_, file| !file.added.is_empty());
        // A script is there for as long as any setting names it.
        changes.sort_by_key(|change| change.executable != (direction == Direction::Install));
        Ok(Self { changes, direction, ledger, ledger_path: layout.ledger.clone() })
    }

    pub fn changed(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| change.before != change.after)
    }

    pub fn diff(&self) -> String {
        let diff = |Change { path, before, after, .. }: &Change| {
            let [(old, old_name), (new, new_name)] = [before, after].map(|text| match text {
                Some(text) => (text.as_str(), path.to_string_lossy()),
                None => ("", "/dev/null".into()),
            });
            let diff = similar::TextDiff::from_lines(old, new);
            diff.unified_diff().header(&old_name, &new_name).to_string()
        };
        self.changed().map(diff).collect()
    }

    /// The ledger is written before an install and after an uninstall, so that a displaced value
    /// survives a crash and the same command finishes the job.
    pub fn commit(&self) -> Result<()> {
        self.changed().try_for_each(|change| disk::check_writable(&change.path))?;
        let mut ledger = self.ledger.clone();
        if self.direction == Direction::Install {
            for target in self.changed().map(|change| disk::target(&change.path)) {
                let missing = target.ancestors().skip(1).take_while(|dir| !dir.exists());
                ledger.made_dirs.extend(missing.map(PathBuf::from));
            }
            ledger.write(&self.ledger_path)?;
        }
        self.changed().try_for_each(|c| disk::write(&c.path, c.after.as_ref(), c.executable))?;
        if self.direction == Direction::Uninstall {
            // Deepest first. One that is not empty stays.
            let dirs = ledger.made_dirs.into_iter().rev();
            ledger.made_dirs = dirs.filter(|dir| std::fs::remove_dir(dir).is_err()).collect();
            ledger.write(&self.ledger_path)?;
        }
        Ok(())
    }
}

/// One program's business with one file.
struct Job<'a> {
    format: Format,
    owner: &'a str,
    entries: &'a [Entry],
    direction: Direction,
}

impl Job<'_> {
    fn edit(&self, before: Option<&str>, record: &mut FileRecord) -> Edited<Option<String>> {
        let is_blank = |text: &str| text.trim_start_matches(BOM).trim().is_empty();
        if before.is_none_or(is_blank) {
            record.blank = before.map(str::to_owned);
        }
        let text = before.unwrap_or_default().to_owned();
        let mut editor = Editor { format: self.format, text, empties: &mut record.empties };
        let recorded = record.added.remove(self.owner);
        let unrecorded = |entry: &Entry| Added { entry: entry.clone(), displaced: None };
        let (wanted, mut ours) = match self.direction {
            Direction::Install => (self.entries, recorded.unwrap_or_default()),
            // Settings copied from another machine come without a ledger.
            Direction::Uninstall => {
                (&[][..], recorded.unwrap_or_else(|| self.entries.iter().map(unrecorded).collect()))
            }
        };
        for stale in ours.extract_if(.., |added| !wanted.contains(&added.entry)) {
            editor.undo(&stale)?;
        }
        for entry in wanted {
            let known = ours.iter().any(|added| added.entry == *entry);
            if !editor.holds(entry)? {
                ours.retain(|added| added.entry != *entry);
                ours.push(Added { entry: entry.clone(), displaced: editor.add(entry)? });
            } else if !known && !matches!(entry, Entry::Element { value, .. } if value.is_string())
            {
                // It names our program, unlike a permission rule, which the user may have written.
                ours.push(unrecorded(entry));
            }
        }
        let text = editor.text;
        if self.direction == Direction::Install && !wanted.is_empty() {
            record.added.insert(self.owner.to_owned(), ours);
        }
        Ok(if is_blank(&text) { record.blank.clone() } else { Some(text) })
    }
}
