//! The git repositories in a workspace: its own, submodules and nested ones.

mod lend;
mod moves;
mod objects;

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use bstr::{BString, ByteSlice};
use gix::glob::pattern::Case;
use gix::sec::Permission;
use rustix::fs::{CWD, OFlags};
use serde::{Deserialize, Serialize};

pub(super) use self::lend::Lender;
pub(super) use self::moves::{Moves, Verdict};
pub(super) use self::objects::Returned;
use super::item::as_path;
use super::rules::{self, Rules};
use super::stamp::{Stamp, digest};
use crate::git::Git;
use crate::store::columns::bytes;

/// A repository at one moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Checkout {
    /// Where its work tree is in the workspace: empty, or ending in a slash.
    pub prefix: BString,
    common_dir: BString,
    /// Tells it from a repository made later in the same place.
    identity: u64,
    pub index: Stamp,
    pub head: Option<String>,
    /// The commit that an unfinished merge is bringing in.
    merging: Option<String>,
}

impl Checkout {
    /// The same repository at another moment.
    pub fn among<'a>(&self, checkouts: &'a [Self]) -> Option<&'a Self> {
        checkouts.iter().find(|one| one.prefix == self.prefix && one.identity == self.identity)
    }

    /// The innermost of `checkouts` that has `path` in it.
    pub fn around<'a>(checkouts: &'a [Self], path: &[u8]) -> Option<&'a Self> {
        checkouts
            .iter()
            .filter(|one| path.starts_with(&one.prefix))
            .max_by_key(|one| one.prefix.len())
    }
}

pub(super) struct Repo {
    pub checkout: Checkout,
    /// What `info/exclude` and the user's own file ignore.
    pub rules: Arc<Rules>,
    work_dir: PathBuf,
    shared: gix::ThreadSafeRepository,
    index: OnceLock<Option<gix::index::File>>,
}

impl Repo {
    /// The repository whose work tree is the folder `prefix`, if it is one that can be read.
    pub fn open(root: &Path, prefix: &[u8]) -> Option<Self> {
        let work_dir = root.join(as_path(prefix));
        let git = Git::discover(&work_dir)?;
        let mut permissions = gix::open::Permissions::all();
        // Inside one of git's hooks, its variables name another repository or index.
        permissions.env.git_prefix = Permission::Deny;
        permissions.env.objects = Permission::Deny;
        let options = gix::open::Options::default().permissions(permissions).open_path_as_is(true);
        let repo = options.open(work_dir.join(".git")).ok()?;

        let head = if repo.common_dir().join("reftable").exists() {
            git.head().ok()?
        } else {
            repo.head().ok().and_then(|head| Some(head.id()?.to_string()))
        };
        let merging =
            std::fs::read_to_string(repo.git_dir().join("MERGE_HEAD")).unwrap_or_default();
        let objects = repo.common_dir().join("objects").metadata().ok()?;
        let born = objects
            .created()
            .ok()
            .and_then(|born| born.duration_since(SystemTime::UNIX_EPOCH).ok());
        let now = SystemTime::now();
        let checkout = Checkout {
            prefix: prefix.into(),
            common_dir: bytes(&repo.common_dir().canonicalize().ok()?).into(),
            identity: digest([objects.ino(), born.unwrap_or_default().as_nanos() as u64]),
            index: rustix::fs::stat(repo.index_path())
                .map(|stat| Stamp::new(&stat, now))
                .unwrap_or_default(),
            head,
            merging: merging.lines().next().map(str::to_owned),
        };
        let rules = outer_rules(&repo, &work_dir, prefix);
        Some(Self { checkout, rules, work_dir, shared: repo.into_sync(), index: OnceLock::new() })
    }

    /// Whether `git worktree add` made it.
    pub fn is_linked(&self) -> bool {
        self.shared.git_dir().join("commondir").exists()
    }

    /// Whether its objects are safe from a command that removes its folder, or that folder is the
    /// workspace.
    pub fn may_lend(&self) -> bool {
        self.checkout.prefix.is_empty()
            || !as_path(&self.checkout.common_dir).starts_with(&self.work_dir)
    }

    /// Whether the index has `path`, or anything under it.
    pub fn tracks(&self, path: &[u8]) -> bool {
        let path = self.relative(path);
        self.index().is_some_and(|index| {
            let inside = [path, b"/"].concat();
            index.entry_index_by_path(path.as_bstr()).is_ok()
                || index.prefixed_entries(inside.as_bstr()).is_some()
        })
    }

    fn relative<'a>(&self, path: &'a [u8]) -> &'a [u8] {
        &path[self.checkout.prefix.len()..]
    }

    /// Loaded on first use, which most snapshots never come to.
    fn index(&self) -> Option<&gix::index::File> {
        let load = || {
            let repo = self.shared.to_thread_local();
            gix::index::File::at(repo.index_path(), repo.object_hash(), true, Default::default())
                .ok()
        };
        self.index.get_or_init(load).as_ref()
    }
}

fn outer_rules(repo: &gix::Repository, work_dir: &Path, prefix: &[u8]) -> Arc<Rules> {
    let config = repo.config_snapshot();
    let named = config.trusted_path("core.excludesFile").ok().flatten();
    let users = named.or_else(|| gix::path::env::xdg_config("ignore", &mut gix::path::env::var));
    let files = users.into_iter().chain([repo.common_dir().join("info/exclude")]);
    let texts: Vec<_> =
        files.map(|path| rules::read(CWD, &work_dir.join(path), OFlags::empty())).collect();
    let case =
        if config.boolean("core.ignoreCase") == Some(true) { Case::Fold } else { Case::Sensitive };
    Rules::outermost(prefix, texts.join(&b'\n'), case)
}
