//! Folders that need not be listed again, because they held nothing untracked and have not changed.

use std::collections::HashSet;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

#[derive(Default)]
pub(super) struct Listings {
    /// The file system that was seen to stamp a folder when an entry is added. Some that are
    /// shared with a host or a network do not.
    device: Option<u64>,
    hasher: RandomState,
    all_tracked: HashSet<u64>,
}

impl Listings {
    pub fn probe(git_dir: &Path) -> Self {
        let probe = || -> io::Result<Option<u64>> {
            let dir = tempfile::tempdir_in(git_dir)?;
            File::open(&dir)?.set_modified(SystemTime::UNIX_EPOCH)?;
            File::create(dir.path().join("entry"))?;
            let meta = dir.path().metadata()?;
            Ok((meta.mtime() > 0).then(|| meta.dev()))
        };
        Self { device: probe().ok().flatten(), ..Self::default() }
    }

    /// Identifies a folder's state and its tracked names. `None` if it changed in or after the
    /// second `settled`, which has passed, since it could then change again under the same stamp.
    pub fn key(&self, dir: &File, tracked: &[&[u8]], settled: i64) -> Option<u64> {
        let meta = dir.metadata().ok().filter(|meta| Some(meta.dev()) == self.device)?;
        let stamps = [meta.ctime(), meta.ctime_nsec(), meta.mtime(), meta.mtime_nsec()];
        let is_settled = meta.ctime().max(meta.mtime()) < settled;
        is_settled.then(|| self.hasher.hash_one((meta.ino(), stamps, tracked)))
    }

    pub fn is_all_tracked(&self, key: u64) -> bool {
        self.all_tracked.contains(&key)
    }

    pub fn replace(&mut self, all_tracked: impl IntoIterator<Item = u64>) {
        self.all_tracked = all_tracked.into_iter().collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_changes_with_the_folder_and_its_tracked_names() {
        let dir = tempfile::tempdir().unwrap();
        let listings = Listings::probe(dir.path());
        let file = File::open(&dir).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        let key = |tracked: &[&[u8]]| listings.key(&file, tracked, i64::MAX).unwrap();
        let before = key(&[b"a"]);
        assert_eq!(before, key(&[b"a"]));
        assert_ne!(before, key(&[]));
        File::create(dir.path().join("b")).unwrap();
        assert_ne!(before, key(&[b"a"]));
        assert_eq!(listings.key(&file, &[], file.metadata().unwrap().mtime()), None);
    }
}
