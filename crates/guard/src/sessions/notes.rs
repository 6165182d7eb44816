//! Questions that wait for the person.

use std::io;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::store;
use crate::files;

/// One question.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    version: u32,
    /// Its number, which no other note has had.
    pub id: u64,
    /// When it was left.
    pub at: Timestamp,
    /// The session that left it, or nothing.
    pub session: String,
    /// Where that session works.
    pub cwd: String,
    /// What it asks.
    pub text: String,
}

/// The folder of [`Note`]s.
#[derive(Clone, Debug)]
pub struct Notes {
    /// The folder.
    pub dir: PathBuf,
}

impl Notes {
    /// The longest text, in bytes.
    pub const LONGEST: usize = 64 << 10;

    fn path(&self, id: u64) -> PathBuf {
        self.dir.join(format!("{id}.json"))
    }

    /// Leaves a note. It is on disk when this returns.
    pub fn add(&self, text: &str, session: &str, cwd: &str, at: Timestamp) -> io::Result<Note> {
        if text.len() > Self::LONGEST {
            let why = format!("a note has at most {} KiB", Self::LONGEST >> 10);
            return Err(io::Error::new(io::ErrorKind::InvalidInput, why));
        }
        let id = self.next_id().map_err(|error| store::at(&self.dir, error))?;
        let (session, cwd, text) = (session.into(), cwd.into(), text.into());
        let note = Note { version: store::VERSION, id, at, session, cwd, text };
        store::write(&self.path(id), &note)?;
        Ok(note)
    }

    /// The counter is the length of a file: an append is atomic, so nobody waits for a lock.
    fn next_id(&self) -> io::Result<u64> {
        use std::io::{Seek, Write};
        files::create_dir(&self.dir)?;
        let mut counter = files::writing().append(true).open(self.dir.join("count"))?;
        loop {
            counter.write_all(b".")?;
            let id = counter.stream_position()?;
            if !self.path(id).exists() {
                return Ok(id);
            }
        }
    }

    /// The notes that wait, oldest first. One that cannot be read does not hide the others.
    pub fn list(&self) -> io::Result<Vec<io::Result<Note>>> {
        let paths = store::list(&self.dir)?;
        let notes = paths.iter().filter_map(|path| store::read::<Note>(path).transpose());
        let mut notes: Vec<_> = notes.collect();
        notes.sort_by_key(|note| note.as_ref().ok().map(|note| note.id));
        Ok(notes)
    }

    /// Removes a note, and tells whether it was there.
    pub fn clear(&self, id: u64) -> io::Result<bool> {
        let path = self.path(id);
        Ok(store::if_found(&path, std::fs::remove_file(&path))?.is_some())
    }
}
