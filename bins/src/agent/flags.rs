//! A CLI's command line: our flags, less those that the user replaces.

use std::io::{self, Write};

use tempfile::NamedTempFile;

use super::Kind;

/// How to start a CLI.
#[derive(Default)]
pub(super) struct Launch {
    /// The arguments that select headless, streaming output.
    pub mode: &'static [&'static str],
    pub flags: Vec<Flag>,
    /// What has to follow the user's arguments.
    pub last: Option<&'static str>,
    /// Why it must not be started.
    pub refusal: Option<&'static str>,
    pub env: Vec<(&'static str, String)>,
    /// A flag that takes the path of a TOML file, and that file's contents.
    pub file: Option<(&'static str, &'static str)>,
}

/// A flag of ours, and the other spellings and flags by which the user replaces it.
pub(super) struct Flag(pub &'static [&'static str], pub &'static [&'static str]);

impl Launch {
    /// The command line, and the temporary file that it names.
    pub fn argv(
        &self,
        kind: Kind,
        model: Option<&str>,
        user: &[String],
    ) -> io::Result<(Vec<String>, Option<NamedTempFile>)> {
        let given = |name: &&str| user.iter().any(|arg| sets(arg, name));
        let mut ours = self.mode.to_vec();
        for Flag(words, rivals) in &self.flags {
            if !words.iter().take(1).chain(*rivals).any(given) {
                ours.extend(*words);
            }
        }
        if let Some(model) = model
            && !["--model", "-m"].iter().any(given)
        {
            ours.extend(["--model", model]);
        }
        let mut argv = vec![kind.to_string()];
        argv.extend(ours.into_iter().map(str::to_owned));
        let mut file = None;
        if let Some((flag, contents)) = self.file {
            let file = file.insert(NamedTempFile::with_suffix(".toml")?);
            file.write_all(contents.as_bytes())?;
            argv.push(format!("{flag}={}", file.path().display()));
        }
        argv.extend_from_slice(user);
        argv.extend(self.last.map(str::to_owned));
        Ok((argv, file))
    }
}

/// Whether `arg` is the flag `name`, with or without `=value` on either.
fn sets(arg: &str, name: &str) -> bool {
    arg.split('=').next() == name.split('=').next()
}
