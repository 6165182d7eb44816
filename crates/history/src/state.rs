//! What is at a path at one moment.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// The BLAKE3 hash of some content.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Hash(pub [u8; 32]);

impl From<blake3::Hash> for Hash {
    fn from(hash: blake3::Hash) -> Self {
        Self(hash.into())
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        blake3::Hash::from(self.0).fmt(f)
    }
}

impl fmt::Debug for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_string()[..12])
    }
}

/// Names some content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Blob {
    /// The hash of the bytes.
    pub hash: Hash,
    /// How many there are.
    pub size: u64,
}

impl Blob {
    /// The name of `bytes`. Nothing is stored.
    pub fn of(bytes: &[u8]) -> Self {
        Self { hash: blake3::hash(bytes).into(), size: bytes.len() as u64 }
    }

    /// The name of all that `reader` yields. Nothing is stored.
    pub fn of_reader(reader: impl std::io::Read) -> std::io::Result<Self> {
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader(reader)?;
        Ok(Self { hash: hasher.finalize().into(), size: hasher.count() })
    }
}

/// What is at a path. A folder counts as [`Absent`](Self::Absent): only the files in it are
/// recorded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum FileState {
    /// No file.
    #[default]
    Absent,
    /// A regular file.
    File {
        /// Its bytes.
        content: Blob,
        /// Its permission bits, such as `0o644`.
        mode: u32,
    },
    /// A symbolic link.
    Symlink {
        /// Where it points. The link is never followed.
        target: PathBuf,
    },
    /// Something was there, and the store has no copy.
    Unrecoverable(Loss),
}

impl FileState {
    /// The content, if this is a regular file.
    pub fn content(&self) -> Option<Blob> {
        match self {
            Self::File { content, .. } => Some(*content),
            _ => None,
        }
    }

    /// Why there is no copy, if there is none.
    pub fn loss(&self) -> Option<Loss> {
        match self {
            Self::Unrecoverable(loss) => Some(*loss),
            _ => None,
        }
    }
}

/// Why the store has no copy of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    /// It was over the size limit.
    #[error("at {size} bytes it was over the size limit")]
    TooLarge {
        /// Its size in bytes.
        size: u64,
    },
    /// It lies outside the workspace, so its content is redacted.
    #[error("it is outside the workspace")]
    Outside,
    /// Only git held the content, and git no longer did when the file changed.
    #[error("git no longer had its content")]
    LostByGit,
    /// It could not be read.
    #[error("it could not be read")]
    Unreadable,
    /// It is a socket, a pipe or a device.
    #[error("it is not a regular file")]
    Special,
    /// It changed before anything had looked at it.
    #[error("its earlier content was never seen")]
    NotSeen,
    /// One snapshot met more new content than it copies.
    #[error("too many files were new at once")]
    TooMany,
}
