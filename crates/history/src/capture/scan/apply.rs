//! Writing the folders that changed into the snapshot, and their differences into the journal.

use std::collections::HashSet;

use bstr::BString;

use super::{Origin, Visit};
use crate::capture::item::{Item, as_path};
use crate::capture::journal::{self, Shift};
use crate::capture::snapshot::{self, Encoded, Folder, Node};
use crate::{Result, Transaction};

pub(super) struct Apply<'a> {
    pub tx: &'a Transaction<'a>,
    /// The snapshot as it was.
    pub folders: &'a Encoded,
    /// Some call is open, and may claim a difference.
    pub is_watched: bool,
    /// Paths of which something newer than the snapshot is known.
    pub glanced: HashSet<&'a BString>,
}

impl Apply<'_> {
    pub fn visit(&self, visit: &Visit) -> Result<()> {
        let old = self.old(&visit.prefix);
        let gone = old.entries.iter().filter(|entry| visit.folder.position(&entry.name).is_none());
        let absent = Node::File(Item::default());
        let (unlisted, new_folders) = match visit.origin {
            Origin::Known => (&absent, 0),
            Origin::New(folders) => (&absent, folders),
            Origin::Unseen => (&Node::Skipped, 0),
        };
        for entry in gone {
            self.entry([&visit.prefix, &entry.name[..]].concat(), &entry.node, &absent, 0)?;
        }
        for entry in &visit.folder.entries {
            let was = old.node(&entry.name).unwrap_or(unlisted);
            if *was != entry.node {
                self.entry(
                    [&visit.prefix, &entry.name[..]].concat(),
                    was,
                    &entry.node,
                    new_folders,
                )?;
            }
        }
        if let Some(path) = visit.prefix.strip_suffix(b"/") {
            self.tx.note_folder(as_path(path), visit.mode)?;
        }
        snapshot::set_folder(self.tx, &visit.prefix, &visit.folder)
    }

    fn old(&self, prefix: &[u8]) -> Folder {
        self.folders.get(prefix).and_then(|encoded| Folder::decode(encoded)).unwrap_or_default()
    }

    /// `was` and `is` differ.
    fn entry(&self, path: Vec<u8>, was: &Node, is: &Node, new_folders: u32) -> Result<()> {
        if *was == Node::Folder {
            let prefix = [&path[..], b"/"].concat();
            let inside =
                if *is == Node::Skipped { Node::Skipped } else { Node::File(Item::default()) };
            for entry in self.old(&prefix).entries {
                self.entry([&prefix, &entry.name[..]].concat(), &entry.node, &inside, 0)?;
            }
            snapshot::remove_folder(self.tx, &prefix)?;
        }
        let [before, after] = [was, is].map(|node| match node {
            Node::File(item) => item.clone(),
            Node::Folder | Node::Skipped => Item::default(),
        });
        if before.pin() != after.pin() {
            snapshot::pin(self.tx, &path, &after)?;
        }
        let path = BString::from(path);
        if self.is_watched
            && *was != Node::Skipped
            && *is != Node::Skipped
            && !self.glanced.contains(&path)
        {
            journal::note(self.tx, &Shift { path, before, after, new_folders })?;
        }
        Ok(())
    }
}
