//! Reading objects by id, which works with every ref format.

use std::path::PathBuf;

use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};
use gix::objs::tree::{EntryKind, EntryMode};
use gix::objs::{FindExt, FindHeader, WriteTo};

use super::Repository;
use super::diff::Edits;
use crate::error::{Error, IoContext, Result};

pub(crate) struct Objects {
    dir: PathBuf,
    handle: gix::odb::Handle,
}

impl Objects {
    pub fn open(repo: &Repository) -> Result<Self> {
        let dir = repo.common_dir.join("objects");
        // The default leaves room for few new packs, and an agent may add any number in a night.
        let options = gix::odb::store::init::Options {
            slots: gix::odb::store::init::Slots::AsNeededByDiskState {
                multiplier: 2.0,
                minimum: 1024,
            },
            ..Default::default()
        };
        let handle = gix::odb::at_opts(&dir, repo.hash, None, options).at("open", &dir)?;
        Ok(Self { dir, handle })
    }

    pub fn commit(&self, id: ObjectId) -> Result<gix::objs::Commit> {
        let mut buffer = Vec::new();
        let commit = self.handle.find_commit(&id, &mut buffer).map_err(|e| self.damaged(e))?;
        commit.into_owned().map_err(|e| self.damaged(e))
    }

    /// The id of what a tree holds at a path.
    pub fn entry(&self, tree: ObjectId, path: &[u8]) -> Result<Option<ObjectId>> {
        let (mut root, mut buffer) = (Vec::new(), Vec::new());
        let tree = self.handle.find_tree_iter(&tree, &mut root).map_err(|e| self.damaged(e))?;
        let entry = tree.lookup_entry(&self.handle, &mut buffer, path.split(|&byte| byte == b'/'));
        Ok(entry.map_err(|e| self.damaged(e))?.map(|entry| entry.oid))
    }

    /// Applies edits to a tree in memory. Returns the new tree's id, and the input for which
    /// `git mktree -z --batch` stores it.
    pub(super) fn edited_trees(
        &self,
        base: ObjectId,
        edits: &Edits,
    ) -> Result<(ObjectId, Vec<u8>)> {
        let hash = base.kind();
        let mut buffer = Vec::new();
        let root = self.handle.find_tree(&base, &mut buffer).map_err(|e| self.damaged(e))?;
        let mut editor = gix::objs::tree::Editor::new(root.into(), &self.handle, hash);
        // Removals first, as a file may give way to a folder of its name.
        for (path, _) in edits.iter().filter(|(_, entry)| entry.is_none()) {
            editor
                .remove_if_leaf(path.split_str("/").map(BStr::new))
                .map_err(|e| self.damaged(e))?;
        }
        for (path, entry) in edits.iter().filter_map(|(path, entry)| Some((path, (*entry)?))) {
            let mode = EntryMode::try_from(entry.mode)
                .map_err(|mode| self.damaged(format!("{path} has mode {mode:o}")))?;
            let parts = path.split_str("/").map(BStr::new);
            editor.upsert(parts, mode.kind(), entry.id).map_err(|e| self.damaged(e))?;
        }
        let mut listing = Vec::new();
        let root = editor.write(|tree| {
            // Old repositories have modes in other spellings, which git would not write back.
            let mut tree = tree.clone();
            for entry in &mut tree.entries {
                entry.mode = entry.mode.kind().into();
                let kind = match entry.mode.kind() {
                    EntryKind::Tree => "tree",
                    EntryKind::Commit => "commit",
                    _ => "blob",
                };
                listing.extend(format!("{:o} {kind} {}\t", entry.mode, entry.oid).bytes());
                listing.extend(entry.filename.iter().chain(b"\0"));
            }
            listing.push(0);
            let mut bytes = Vec::new();
            tree.write_to(&mut bytes).map_err(|e| self.damaged(e))?;
            gix::objs::compute_hash(hash, gix::objs::Kind::Tree, &bytes)
                .map_err(|e| self.damaged(e))
        })?;
        Ok((root, listing))
    }

    /// A blob's bytes, unless it is no blob, larger than `limit` or, in a partial clone, absent.
    pub fn small_blob(&self, id: ObjectId, limit: u64) -> Result<Option<Vec<u8>>> {
        let header = self.handle.try_header(&id).map_err(|e| self.damaged(e))?;
        if header.is_none_or(|header| header.kind != gix::objs::Kind::Blob || header.size > limit) {
            return Ok(None);
        }
        let mut buffer = Vec::new();
        let blob = self.handle.find_blob(&id, &mut buffer).map_err(|e| self.damaged(e))?;
        Ok(Some(blob.data.to_vec()))
    }

    /// Makes an object survive a power cut. git does that for packs, but not for loose objects.
    pub fn sync(&self, hex: &str) -> Result<()> {
        let Some((fan, rest)) = hex.split_at_checked(2) else { return Ok(()) };
        let path = self.dir.join(fan).join(rest);
        let synced = std::fs::File::open(&path).and_then(|file| file.sync_data());
        crate::files::unless_missing(synced).at("flush", &path)
    }

    fn damaged(&self, error: impl std::fmt::Display) -> Error {
        Error::damaged(&self.dir, error)
    }
}
