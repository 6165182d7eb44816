//! How much a capture copies.

use std::path::Path;

use crate::Error;

/// How much a capture copies. Zero disables a limit.
///
/// A file that a limit leaves out is still watched, and its change is listed as not recoverable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The largest file: 64 MiB by default.
    pub file_bytes: u64,
    /// The largest ignored file that a snapshot takes: 1 MiB by default.
    pub ignored_file_bytes: u64,
    /// The most files that one snapshot copies: 50,000 by default. Those that git holds do not
    /// count.
    ///
    /// Outside git, a folder that has more at its first snapshot is refused.
    pub copied_files: u64,
    /// The same in bytes: 1 GiB by default.
    pub copied_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            file_bytes: 64 << 20,
            ignored_file_bytes: 1 << 20,
            copied_files: 50_000,
            copied_bytes: 1 << 30,
        }
    }
}

impl Limits {
    pub(super) fn allows_file(self, size: u64, is_ignored: bool) -> bool {
        within(size, self.file_bytes) && (!is_ignored || within(size, self.ignored_file_bytes))
    }

    pub(super) fn allows_copying(self, files: u64, bytes: u64) -> bool {
        within(files, self.copied_files) && within(bytes, self.copied_bytes)
    }

    /// The limits on one snapshot, in words.
    pub(super) fn budget(self) -> String {
        let limits = [(self.copied_files, "files"), (self.copied_bytes.div_ceil(1 << 20), "MiB")];
        let set = limits.iter().filter(|(limit, _)| *limit > 0);
        set.map(|(limit, unit)| format!("{limit} {unit}")).collect::<Vec<_>>().join(" or ")
    }

    pub(super) fn refusal(self, folder: &Path) -> Error {
        Error::HugeFolder { path: folder.to_owned(), limit: self.budget() }
    }
}

fn within(amount: u64, limit: u64) -> bool {
    limit == 0 || amount <= limit
}
