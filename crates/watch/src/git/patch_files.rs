//! The comments that the patch files at the top of a work tree add.

use super::{Repo, Suspect};
use crate::Scanner;
use crate::tree::Source;

/// A larger patch is passed over.
const SIZE_LIMIT: u64 = 32 << 20;

impl Repo {
    /// Counts a comment as git's if a `*.patch` or `*.diff` names its file and adds its words.
    pub(super) fn compare_with_patches(&self, files: &mut [Suspect], scanner: &Scanner) {
        let paths = self.top.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        for path in
            paths.filter(|it| it.extension().is_some_and(|it| it == "patch" || it == "diff"))
        {
            let Ok(Some(Source { content, .. })) = Source::read(&path, SIZE_LIMIT) else {
                continue;
            };
            for (name, version) in new_sides(&content).filter(|(_, it)| scanner.has_token(it)) {
                let is_named = |file: &&mut Suspect| {
                    // Without the `b/`, or whatever other first folder the patch has.
                    let below = name.splitn(2, |&byte| byte == b'/').last().unwrap_or(name);
                    [name, below].contains(&self.relative(file))
                };
                files.iter_mut().filter(is_named).for_each(|file| file.compare(&version, scanner));
            }
        }
    }
}

/// Each file's name in a patch, with the lines that it adds.
fn new_sides(patch: &[u8]) -> impl Iterator<Item = (&[u8], Vec<u8>)> {
    let mut lines = patch.split_inclusive(|&byte| byte == b'\n').peekable();
    std::iter::from_fn(move || {
        let name = lines.find_map(|line| line.strip_prefix(b"+++ "))?;
        let name = name.split(|&byte| byte == b'\t').next()?.trim_ascii_end();
        let hunks = std::iter::from_fn(|| lines.next_if(|line| !line.starts_with(b"+++ ")));
        Some((name, hunks.filter_map(|line| line.strip_prefix(b"+")).flatten().copied().collect()))
    })
}
