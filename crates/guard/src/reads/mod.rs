//! A repository's instructions for a session that started elsewhere, as
//! [`Reads`](crate::policy::Reads) gives them.
//!
//! ```
//! let folder = tempfile::tempdir()?;
//! std::fs::create_dir(folder.path().join(".git"))?;
//! std::fs::write(folder.path().join("AGENTS.md"), "Never edit generated files.")?;
//!
//! let repo = guard::reads::repo_root(&folder.path().join("src/new.rs")).unwrap();
//! let text = guard::reads::mandatory_reads(&repo, guard::reads::BUDGET).unwrap();
//! assert!(text.contains("Never edit generated files."));
//! # Ok::<(), std::io::Error>(())
//! ```

mod gather;
mod marker;
mod mentions;
mod render;
mod tree;

use std::path::{Component, Path, PathBuf};

pub use marker::Marker;

/// The bytes that one repository may add to a call.
pub const BUDGET: usize = 10_000;

/// The instructions of `repo`, in at most `budget` bytes. `None` if it has none.
///
/// In order: `CLAUDE.md`, `AGENTS.md`, `.claude/CLAUDE.md` and `.claude/rules`, each with its
/// `@imports`; the hooks and permissions of `.claude/settings.json`; and the files that those name
/// as required reading. Only regular text files inside `repo` are read, and none with a secret's
/// name.
pub fn mandatory_reads(repo: &Path, budget: usize) -> Option<String> {
    let root = repo.canonicalize().ok()?;
    render::render(&root, &gather::gather(&root, budget), budget)
}

/// The top of the repository or worktree that holds `path`, with links resolved. The path need not
/// exist yet. This does not run git.
pub fn repo_root(path: &Path) -> Option<PathBuf> {
    let (mut resolved, rest) = path
        .ancestors()
        .find_map(|start| Some((start.canonicalize().ok()?, path.strip_prefix(start).ok()?)))?;
    for part in rest.components() {
        match part {
            Component::ParentDir => drop(resolved.pop()),
            part => resolved.push(part),
        }
    }
    resolved.ancestors().find(|dir| dir.join(".git").exists()).map(Path::to_owned)
}
