//! Paths that an iteration must not change.

use std::path::Path;
use std::time::SystemTime;

use gix::bstr::BString;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::Snapshot;
use crate::error::{RefusalKind, Result};
use crate::git::{Change, path_of};

type Stamp = Option<(SystemTime, u64)>;

pub(crate) struct Protection {
    globs: GlobSet,
    /// Files named outright, which are watched even if ignored, as they were when last seen.
    named: Vec<(String, Stamp)>,
}

impl Protection {
    /// As in `.gitignore`, a glob with no slash matches at any depth and a folder covers its
    /// contents. Others count from the root and also from `started_in`, where they were typed.
    pub fn new(patterns: &[String], root: &Path, started_in: Option<&str>) -> Result<Self> {
        let mut globs = GlobSetBuilder::new();
        let mut named = Vec::new();
        for pattern in patterns {
            let refuse = |why: &dyn std::fmt::Display| {
                let remedy = "give a path or glob inside the repository, such as 'tests/**'";
                RefusalKind::BadSetting.error(format!("cannot protect {pattern:?}: {why}"), remedy)
            };
            let below_root = Path::new(pattern).strip_prefix(root).ok().and_then(Path::to_str);
            let typed = below_root.unwrap_or(pattern).trim_end_matches('/');
            let mut places = Vec::from_iter(join("", typed));
            places.extend(started_in.and_then(|folder| join(folder, typed)));
            if places.is_empty() {
                return Err(refuse(&"it names nothing in the repository"));
            }
            named.extend(places.iter().map(|path| (path.clone(), None)));
            if !typed.contains('/') && below_root.is_none() {
                places.push(format!("**/{typed}"));
            }
            for place in places {
                let glob = GlobBuilder::new(&place).literal_separator(true).build();
                globs.add(glob.map_err(|error| refuse(error.kind()))?);
            }
        }
        let globs = globs.build().map_err(|error| {
            RefusalKind::BadSetting.error(error.to_string(), "simplify the globs")
        })?;
        Ok(Self { globs, named })
    }

    pub fn watch(&mut self, root: &Path) {
        for (path, seen) in &mut self.named {
            *seen = stamp(&root.join(path));
        }
    }

    pub fn among<'a>(&'a self, changes: &'a [Change]) -> impl Iterator<Item = &'a BString> {
        changes.iter().map(|change| &change.path).filter(|path| self.covers(path))
    }

    /// The protected paths that have changed since [`watch`](Self::watch).
    pub fn violations(&self, root: &Path, snapshot: &Snapshot) -> Vec<BString> {
        let mut paths: Vec<_> =
            snapshot.changed_paths().filter(|path| self.covers(path)).cloned().collect();
        for (path, seen) in self.named.iter().filter(|(_, seen)| seen.is_some()) {
            let (now, path) = (stamp(&root.join(path)), BString::from(path.as_str()));
            let unseen_by_git = now.is_none() || snapshot.ignored.contains(&path);
            if now != *seen && unseen_by_git && !paths.contains(&path) {
                paths.push(path);
            }
        }
        paths
    }

    fn covers(&self, path: &[u8]) -> bool {
        let mut places = path_of(path).ancestors().filter(|place| !place.as_os_str().is_empty());
        places.any(|place| self.globs.is_match(place))
    }
}

/// Resolves `.` and `..`. `None` if that leaves the root or nothing.
fn join(folder: &str, path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    (!parts.is_empty() && !path.is_empty()).then(|| parts.join("/"))
}

fn stamp(path: &Path) -> Stamp {
    let meta = path.metadata().ok().filter(std::fs::Metadata::is_file)?;
    Some((meta.modified().ok()?, meta.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_match_as_people_expect() {
        for (pattern, started_in, path, expected) in [
            ("tests", None, "tests/a/b.rs", true),
            ("tests/", None, "crates/x/tests/b.rs", true),
            ("./tests/**", None, "tests/a/b.rs", true),
            ("/tests", None, "crates/tests/b.rs", false),
            ("*.lock", None, "web/yarn.lock", true),
            ("src/*.rs", None, "src/a/b.rs", false),
            ("tests", None, "tests2/a.rs", false),
            ("src/*.rs", Some("web"), "web/src/a.rs", true),
            ("../ci", Some("web"), "ci/run", true),
            ("/repo/docs", None, "docs/a.md", true),
        ] {
            let protection =
                Protection::new(&[pattern.into()], "/repo".as_ref(), started_in).unwrap();
            assert_eq!(protection.covers(path.as_bytes()), expected, "{pattern} on {path}");
        }
    }

    #[test]
    fn a_glob_that_could_match_nothing_is_refused() {
        for pattern in ["", "../x", "a["] {
            assert!(
                Protection::new(&[pattern.into()], "/repo".as_ref(), None).is_err(),
                "{pattern}"
            );
        }
    }
}
