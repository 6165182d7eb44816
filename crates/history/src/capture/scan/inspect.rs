//! Holding one entry of a folder against what the snapshot has for it.

use std::os::fd::BorrowedFd;
use std::time::SystemTime;

use rustix::fs::{AtFlags, FileType, Stat};
use rustix::io::Errno;

use super::place::Place;
use crate::Loss;
use crate::capture::Limits;
use crate::capture::item::{Content, Item};
use crate::capture::snapshot::{Entry, Node, Standing};
use crate::capture::stamp::Stamp;

/// What holds for a whole walk.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    pub limits: Limits,
    /// A command that is running may ignore a folder that it has just damaged, so none is dropped
    /// meanwhile.
    pub keeps_folders: bool,
    /// Read before the first stat.
    pub now: SystemTime,
}

pub(super) struct Inspector<'a> {
    pub dir: BorrowedFd<'a>,
    pub place: &'a Place,
    /// The folder has the names, and the kinds, that the snapshot has.
    pub is_listed: bool,
    /// And the same ignore rules.
    pub keeps_rules: bool,
    pub terms: Terms,
}

/// What is left to do for an entry.
pub(super) enum Next {
    Nothing,
    Read { stat: Stat, was_known: bool },
    Descend,
}

impl Inspector<'_> {
    /// Sets `is_changed` if it alters the entry, other than for it to be read.
    pub fn inspect(&self, entry: &mut Entry, is_changed: &mut bool) -> rustix::io::Result<Next> {
        let mut settle = |entry: &mut Entry, node| {
            *is_changed |= update(&mut entry.node, node);
            Ok(Next::Nothing)
        };
        if entry.name.eq_ignore_ascii_case(b".git") {
            return settle(entry, Node::Skipped);
        }
        let file = match self.stat_unless_folder(entry) {
            Err(Errno::NOENT) => return settle(entry, Node::File(Item::default())),
            file => file?,
        };
        let keeps_kind = match &entry.node {
            Node::File(item) => file.is_some() && !item.is_absent(),
            Node::Folder => file.is_none(),
            Node::Skipped => self.is_listed,
        };
        let keeps_index = self.place.keeps_index || entry.standing == Standing::Plain;
        if !(self.keeps_rules && keeps_kind && keeps_index) {
            let standing = self.place.standing(&entry.name, file.is_none());
            *is_changed |= update(&mut entry.standing, standing);
        }
        let private = entry.standing == Standing::Ignored;
        let was_known = keeps_kind && entry.node != Node::Skipped;
        if private
            && (file.is_none() || self.place.is_ignored)
            && !(self.terms.keeps_folders && was_known)
        {
            *is_changed |= update(&mut entry.node, Node::Skipped);
            return Ok(Next::Nothing);
        }
        let Some(stat) = file else { return Ok(Next::Descend) };
        let stamp = Stamp::new(&stat, self.terms.now);
        if matches!(&entry.node, Node::File(item) if self.is_current(item, stamp, private)) {
            return Ok(Next::Nothing);
        }
        // It stays so if the snapshot has no room for it.
        entry.node = Node::File(Item { stamp, private, content: Loss::TooMany.into() });
        Ok(Next::Read { stat, was_known })
    }

    fn stat_unless_folder(&self, entry: &Entry) -> rustix::io::Result<Option<Stat>> {
        if self.is_listed && entry.node == Node::Folder {
            return Ok(None);
        }
        let stat = rustix::fs::statat(self.dir, &entry.name[..], AtFlags::SYMLINK_NOFOLLOW)?;
        Ok(Some(stat).filter(|stat| !FileType::from_raw_mode(stat.st_mode).is_dir()))
    }

    fn is_current(&self, item: &Item, stamp: Stamp, private: bool) -> bool {
        item.stamp.vouches_for(stamp)
            && item.private == private
            && match (&item.content, item.loss()) {
                (Content::Lent { .. }, _) => self.place.keeps_loans,
                (_, Some(Loss::TooLarge { size })) => !self.terms.limits.allows_file(size, private),
                _ => true,
            }
    }
}

/// Says whether the value changed.
pub(super) fn update<T: PartialEq>(slot: &mut T, value: T) -> bool {
    std::mem::replace(slot, value) != *slot
}
