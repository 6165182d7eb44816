//! Copying content out of git, and naming content as git does.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::process::{Command, Stdio};

use gix::ObjectId;
use gix::objs::{Find, FindHeader};

use super::Checkout;
use crate::capture::item::{Content, Item, as_path};
use crate::git::Git;
use crate::{Blob, FileState, Loss, Result, Transaction};

/// A larger blob is streamed from a git process, so that it is never in memory here.
pub(super) const IN_MEMORY: u64 = 1 << 20;

/// The object databases of some checkouts, each opened on first use.
pub(in crate::capture) struct Objects<'a> {
    checkouts: Vec<&'a Checkout>,
    open: HashMap<&'a [u8], Option<gix::odb::Handle>>,
}

impl<'a> Objects<'a> {
    pub fn new(checkouts: impl IntoIterator<Item = &'a Checkout>) -> Self {
        Self { checkouts: checkouts.into_iter().collect(), open: HashMap::new() }
    }

    /// The item as a state whose content is in the store.
    pub fn own(&mut self, tx: &Transaction<'_>, path: &[u8], item: &Item) -> Result<FileState> {
        let (id, mode) = match item.content {
            Content::Own(ref state) => return Ok(state.clone()),
            Content::Lent { id, mode } => (id, mode),
        };
        for checkout in self.checkouts.iter().filter(|one| path.starts_with(&one.prefix)) {
            let dir = as_path(&checkout.common_dir);
            let open = || gix::odb::at(dir.join("objects"), id.kind()).ok();
            let Some(objects) = self.open.entry(&checkout.common_dir).or_insert_with(open) else {
                continue;
            };
            let Ok(Some(header)) = objects.try_header(&id) else { continue };
            let content = if header.size <= IN_MEMORY {
                let mut buffer = Vec::new();
                objects
                    .try_find(&id, &mut buffer)
                    .ok()
                    .flatten()
                    .map(|blob| tx.put(blob.data))
                    .transpose()?
            } else if let Some(git) = Git::discover(dir) {
                // A submodule's own work tree may be gone.
                let mut command = git.command([OsStr::new("--git-dir"), dir.as_os_str()]);
                command.args([
                    "--work-tree=.",
                    "--no-replace-objects",
                    "cat-file",
                    "blob",
                    &id.to_string(),
                ]);
                put_output(tx, command)?
            } else {
                None
            };
            if let Some(content) = content {
                return Ok(FileState::File { content, mode });
            }
        }
        Ok(FileState::Unrecoverable(Loss::LostByGit))
    }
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
