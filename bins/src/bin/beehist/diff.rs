//! `diff`: changes as a patch in git's form.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::ExitCode;

use bee::failure::Failure;
use history::{Change, Diff, FileState, Store, Style};
use serde_json::json;

use crate::cli::{Common, Target, print_json};
use crate::error::Result;
use crate::page::{Page, Tone, json_name, name};

pub fn diff(target: &Target, common: Common) -> Result<ExitCode> {
    let store = common.store()?;
    for change in Change::joined(target.view(&store)?.1) {
        let mut page = Page::default();
        add(&mut page, &store, &change)?;
        match common.json {
            true => {
                let (path, patch) = (json_name(&change.path), page.bytes());
                print_json([json!({"path": path, "patch": String::from_utf8_lossy(&patch)})])?;
            }
            false => page.print_patch()?,
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub fn add(page: &mut Page, store: &Store, change: &Change) -> Result<()> {
    use FileState::{Absent, File, Symlink};
    match (&change.before, &change.after) {
        // A patch cannot change a file's kind.
        (File { .. }, Symlink { .. }) | (Symlink { .. }, File { .. }) => {
            add_step(page, store, &change.path, &change.before, &Absent)?;
            add_step(page, store, &change.path, &Absent, &change.after)
        }
        (before, after) => add_step(page, store, &change.path, before, after),
    }
}

fn add_step(
    page: &mut Page,
    store: &Store,
    path: &Path,
    before: &FileState,
    after: &FileState,
) -> Result<()> {
    let [old, new] = ["a/", "b/"].map(|side| {
        let path = [side.as_bytes(), path.as_os_str().as_bytes()].concat();
        name(Path::new(std::ffi::OsStr::from_bytes(&path)))
    });
    page.add(Tone::Heading, format!("diff --git {old} {new}"));
    match (mode(before), mode(after)) {
        _ if before.loss().or(after.loss()).is_some() => {}
        (None, Some(mode)) => page.add(Tone::Heading, format!("new file mode {mode:o}")),
        (Some(mode), None) => page.add(Tone::Heading, format!("deleted file mode {mode:o}")),
        (Some(old), Some(new)) if old != new => {
            page.add(Tone::Heading, format!("old mode {old:o}"));
            page.add(Tone::Heading, format!("new mode {new:o}"));
        }
        _ => {}
    }

    let diff = store.diff(before, after)?;
    if matches!(&diff, Diff::Text(hunks) if !hunks.is_empty()) {
        for (sign, state, name) in [("---", before, &old), ("+++", after, &new)] {
            let name = if *state == FileState::Absent { "/dev/null" } else { name };
            // As in git: `patch` would end the name at its first blank.
            let end = if name.contains(' ') { "\t" } else { "" };
            page.add(Tone::Heading, format!("{sign} {name}{end}"));
        }
    }
    let mut text = Vec::new();
    diff.write(Path::new(""), Style::Plain, &mut text).map_err(Failure::new)?;
    // The library's two lines of header know nothing of modes, or of files that are absent.
    for line in text.split(|&byte| byte == b'\n').skip(2).filter(|line| !line.is_empty()) {
        let tone = match line[0] {
            b' ' | b'\\' => Tone::Plain,
            b'@' => Tone::Hunk,
            b'+' => Tone::Added,
            b'-' => Tone::Removed,
            _ => Tone::Warning,
        };
        page.add(tone, line);
    }
    Ok(())
}

fn mode(state: &FileState) -> Option<u32> {
    match state {
        FileState::File { mode, .. } => Some(0o100_000 | mode),
        FileState::Symlink { .. } => Some(0o120_000),
        _ => None,
    }
}
