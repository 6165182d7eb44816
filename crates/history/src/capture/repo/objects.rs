//! Copying content out of git, and naming content as git does.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use gix::ObjectId;
use gix::objs::{Find, FindHeader};
use rayon::prelude::*;

use super::Checkout;
use crate::capture::item::{Content, Item, as_path};
use crate::git::Git;
use crate::{Blob, FileState, Loss, Packed, Result, Transaction};

/// A larger blob is streamed from a git process, so that it is never in memory here.
pub(super) const IN_MEMORY: u64 = 1 << 20;
/// So many blobs are unpacked at once, on every core. Fewer are not worth the threads.
const BATCH: usize = 64;

/// The lent files that git has handed over.
pub(in crate::capture) struct Returned(HashMap<ObjectId, Blob>);

enum Object {
    Small(Packed),
    Large,
    Missing,
}

impl Returned {
    /// Copies each lent item into the store, from whichever of `checkouts` around its path still
    /// has it.
    pub fn fetch<'a>(
        tx: &Transaction<'_>,
        checkouts: impl Iterator<Item = &'a Checkout>,
        items: &[(&[u8], &Item)],
    ) -> Result<Self> {
        let mut found = HashMap::new();
        for checkout in checkouts {
            let inside = items.iter().filter(|(path, _)| path.starts_with(&checkout.prefix));
            let lent = inside.filter_map(|(_, item)| item.loan());
            let wanted: Vec<_> = lent.filter(|id| !found.contains_key(id)).collect();
            let dir = as_path(&checkout.common_dir);
            let open = |id: &ObjectId| gix::odb::at(dir.join("objects"), id.kind()).ok();
            let Some(objects) = wanted.first().and_then(open) else { continue };
            for batch in wanted.chunks(BATCH) {
                let read: Vec<_> = if batch.len() < BATCH {
                    batch.iter().map(|id| read(&objects, id)).collect()
                } else {
                    batch
                        .par_iter()
                        .map_with(objects.clone(), |objects, id| read(objects, id))
                        .collect()
                };
                for (id, object) in batch.iter().zip(read) {
                    let blob = match object {
                        Object::Small(packed) => Some(tx.put_packed(&packed)?),
                        Object::Large => stream(tx, dir, id)?,
                        Object::Missing => None,
                    };
                    found.extend(blob.map(|blob| (*id, blob)));
                }
            }
        }
        Ok(Self(found))
    }

    /// The item as a state whose content is in the store.
    pub fn state(&self, item: &Item) -> FileState {
        match item.content {
            Content::Own(ref state) => state.clone(),
            Content::Lent { id, mode } => match self.0.get(&id) {
                Some(&content) => FileState::File { content, mode },
                None => FileState::Unrecoverable(Loss::LostByGit),
            },
        }
    }
}

fn read(objects: &gix::odb::Handle, id: &ObjectId) -> Object {
    if objects
        .try_header(id)
        .is_ok_and(|header| header.is_some_and(|header| header.size > IN_MEMORY))
    {
        return Object::Large;
    }
    match objects.try_find(id, &mut Vec::new()) {
        Ok(Some(blob)) => Object::Small(Packed::new(blob.data)),
        _ => Object::Missing,
    }
}

fn stream(tx: &Transaction<'_>, git_dir: &Path, id: &ObjectId) -> Result<Option<Blob>> {
    let Some(git) = Git::discover(tx.workspace()).or_else(|| Git::discover(git_dir)) else {
        return Ok(None);
    };
    // A submodule's own work tree may be gone.
    let mut command = git.command(["--work-tree=.", "--no-replace-objects", "--git-dir"]);
    command.arg(git_dir).args(["cat-file", "blob", &id.to_string()]);
    put_output(tx, command)
}

/// Stores what `command` prints. `None` if it fails.
pub(super) fn put_output(tx: &Transaction<'_>, mut command: Command) -> Result<Option<Blob>> {
    let Ok(mut child) = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn() else {
        return Ok(None);
    };
    let stored = child.stdout.take().map(|output| tx.put_reader(output)).transpose();
    let succeeded = child.wait().is_ok_and(|status| status.success());
    Ok(stored?.filter(|_| succeeded))
}

/// git's id for the `size` bytes that `write` writes. `None` if it returns false.
pub(super) fn blob_id(
    kind: gix::hash::Kind,
    size: u64,
    write: impl FnOnce(&mut dyn Write) -> bool,
) -> Option<ObjectId> {
    let mut out = gix::hash::io::Write::new(io::sink(), kind);
    out.write_all(&gix::objs::encode::loose_header(gix::objs::Kind::Blob, size)).ok()?;
    write(&mut out).then(|| out.hash.try_finalize().ok())?
}
