//! Checking the store for damage.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::{Blob, Gap, Result, RevisionId, Store};

/// What [`Store::verify`] found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verification {
    /// How many changes were checked.
    pub changes: usize,
    /// How many distinct contents they name.
    pub contents: usize,
    /// The size of those, uncompressed.
    pub bytes: u64,
    /// The changes whose content is missing or does not match its hash.
    pub damaged: Vec<Damage>,
    /// What SQLite finds wrong with the database itself.
    pub faults: Vec<String>,
    /// The changes that were recorded, and later found missing.
    pub gaps: Vec<Gap>,
}

/// A change with a damaged side.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Damage {
    /// Its revision.
    pub revision: RevisionId,
    /// Its file.
    pub path: PathBuf,
}

impl Verification {
    /// Whether nothing is wrong.
    pub fn is_sound(&self) -> bool {
        self.damaged.is_empty() && self.faults.is_empty() && self.gaps.is_empty()
    }
}

impl Store {
    /// Checks the database, and reads every content that a change names.
    pub fn verify(&self) -> Result<Verification> {
        self.consistently(|| {
            let mut faults =
                self.rows("PRAGMA integrity_check", [], |row| row.get::<_, String>(0))?;
            faults.retain(|fault| fault != "ok");
            let mut found = Verification { faults, gaps: self.gaps()?, ..Verification::default() };
            let mut sound = HashMap::<Blob, bool>::new();
            for revision in
                self.rows("SELECT id FROM revisions ORDER BY id", [], |row| row.get(0))?
            {
                for change in self.changes(revision)? {
                    found.changes += 1;
                    let mut is_whole = true;
                    for content in
                        [change.before.content(), change.after.content()].into_iter().flatten()
                    {
                        // A page that cannot be read is damage like any other.
                        is_whole &= *sound
                            .entry(content)
                            .or_insert_with(|| self.holds(content).unwrap_or(false));
                    }
                    if !is_whole {
                        found.damaged.push(Damage { revision, path: change.recorded.path });
                    }
                }
            }
            Ok(Verification {
                contents: sound.len(),
                bytes: sound.keys().map(|blob| blob.size).sum(),
                ..found
            })
        })
    }
}
