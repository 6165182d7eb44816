//! What a capture saw at a path.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use gix::ObjectId;
use serde::{Deserialize, Serialize};

use super::stamp::Stamp;
use crate::{FileState, Hash, Loss};

/// The default is the absence of a file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Item {
    pub stamp: Stamp,
    /// An ignore rule names it.
    pub private: bool,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Content {
    /// The store has all there is to have.
    Own(#[serde(with = "state_bytes")] FileState),
    /// A regular file that git holds byte for byte.
    Lent {
        #[serde(with = "id_bytes")]
        id: ObjectId,
        mode: u32,
    },
}

impl Default for Content {
    fn default() -> Self {
        Self::Own(FileState::Absent)
    }
}

impl From<Loss> for Content {
    fn from(loss: Loss) -> Self {
        Self::Own(FileState::Unrecoverable(loss))
    }
}

impl Item {
    pub fn is_absent(&self) -> bool {
        self.content == Content::default()
    }

    pub fn loss(&self) -> Option<Loss> {
        self.own()?.loss()
    }

    /// The stored content that must outlive compaction for as long as this item is kept.
    pub fn pin(&self) -> Option<Hash> {
        Some(self.own()?.content()?.hash)
    }

    /// git's name for the content, if only git holds it.
    pub fn loan(&self) -> Option<ObjectId> {
        match self.content {
            Content::Lent { id, .. } => Some(id),
            Content::Own(_) => None,
        }
    }

    /// Whether `later` is known to be the same file. A lent file and a copy may be equal all the
    /// same.
    pub fn is_same(&self, later: &Self) -> bool {
        match (self.loss(), later.loss()) {
            (None, None) => self.content == later.content || self.stamp.vouches_for(later.stamp),
            (Some(Loss::Special), Some(Loss::Special)) => true,
            _ => self.stamp.resembles(later.stamp),
        }
    }

    fn own(&self) -> Option<&FileState> {
        match &self.content {
            Content::Own(state) => Some(state),
            Content::Lent { .. } => None,
        }
    }
}

pub(super) fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// A path's folder, as a prefix that is empty or ends in a slash, and its name.
pub(super) fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.split_at(path.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1))
}

mod state_bytes {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::FileState;

    pub fn serialize<S: Serializer>(state: &FileState, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(&state.encode())
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<FileState, D::Error> {
        FileState::decode(<&[u8]>::deserialize(from)?).ok_or_else(|| Error::custom("bad state"))
    }
}

mod id_bytes {
    use gix::ObjectId;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(id: &ObjectId, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(id.as_bytes())
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<ObjectId, D::Error> {
        ObjectId::try_from(<&[u8]>::deserialize(from)?).map_err(Error::custom)
    }
}
