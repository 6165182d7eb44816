//! The system's file events.

use std::path::{Path, PathBuf};

use crossbeam_channel::Sender;
use notify::event::{AccessKind, AccessMode, EventKind, EventKindMask, ModifyKind, RemoveKind};
use notify::{Config, ErrorKind, PathOp, RecommendedWatcher, Watcher};

use super::Message;

/// Linux watches each kept folder, since a recursive watch would take in the ignored ones. macOS
/// watches a tree at the cost of one folder.
const BY_FOLDER: bool = cfg!(target_os = "linux");

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Change {
    /// A file is being written. Its closing should follow.
    Writing(PathBuf),
    /// A file was saved.
    Saved(PathBuf),
    /// A file or folder has appeared. If it is a file, writing should follow.
    Created(PathBuf),
    /// A file was deleted.
    Deleted(PathBuf),
    /// A folder was deleted, or a file or folder was moved or given new permissions.
    Altered(PathBuf),
    /// Events were lost.
    Overflow,
}

pub(super) struct Events {
    watcher: RecommendedWatcher,
}

impl Events {
    /// The error is a reason to poll instead.
    pub fn start(root: &Path, engine: Sender<Message>) -> Result<Self, String> {
        let forward = move |event| {
            changes(event)
                .into_iter()
                .for_each(|change| drop(engine.send(Message::Change(change))));
        };
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let config = Config::default().with_event_kinds(kinds).with_follow_symlinks(false);
        let mut watcher = RecommendedWatcher::new(forward, config).map_err(explain)?;
        if !BY_FOLDER {
            watcher.watch(root, notify::RecursiveMode::Recursive).map_err(explain)?;
        }
        Ok(Self { watcher })
    }

    pub fn watch_inside(&mut self, folders: Vec<&Path>) -> Result<(), String> {
        if BY_FOLDER { self.watch(folders) } else { Ok(()) }
    }

    /// Watches folders that the walk does not reach.
    pub fn watch_outside(&mut self, root: &Path, mut folders: Vec<&Path>) -> Result<(), String> {
        folders.retain(|folder| BY_FOLDER || !folder.starts_with(root));
        self.watch(folders)
    }

    fn watch(&mut self, folders: Vec<&Path>) -> Result<(), String> {
        let mut pending: Vec<_> = folders.into_iter().map(PathOp::watch_non_recursive).collect();
        while let Err(failure) = self.watcher.update_paths(pending) {
            use std::io::ErrorKind::{NotADirectory, NotFound, PermissionDenied};
            // The walk reports a folder that cannot be read, and one that has gone needs no watch.
            match &failure.source.kind {
                ErrorKind::PathNotFound => {}
                ErrorKind::Io(error)
                    if matches!(error.kind(), NotFound | NotADirectory | PermissionDenied) => {}
                _ => return Err(explain(failure.source)),
            }
            pending = failure.remaining;
        }
        Ok(())
    }
}

fn explain(error: notify::Error) -> String {
    match error.kind {
        ErrorKind::MaxFilesWatch => {
            "the kernel's watch limit is reached; raise fs.inotify.max_user_watches".into()
        }
        ErrorKind::Io(error) if BY_FOLDER && error.raw_os_error() == Some(libc::EMFILE) => {
            "the kernel's limit on watchers is reached; raise fs.inotify.max_user_instances".into()
        }
        _ => format!("file events are not available: {error}"),
    }
}

fn changes(event: notify::Result<notify::Event>) -> Vec<Change> {
    let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
        return vec![Change::Overflow];
    };
    let change = match event.kind {
        EventKind::Access(AccessKind::Close(AccessMode::Write)) => Change::Saved,
        EventKind::Access(_) => return Vec::new(),
        // Only Linux tells when a file is closed.
        _ if !BY_FOLDER => Change::Altered,
        EventKind::Remove(RemoveKind::File) => Change::Deleted,
        EventKind::Create(_) => Change::Created,
        EventKind::Modify(ModifyKind::Data(_)) => Change::Writing,
        _ => Change::Altered,
    };
    event.paths.into_iter().map(change).collect()
}
