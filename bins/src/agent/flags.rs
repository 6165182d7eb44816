//! A CLI's command line: our flags, less those that the user replaces.

use super::Kind;

/// How to start a CLI.
#[derive(Default)]
pub(super) struct Launch {
    /// The arguments that select headless, streaming output.
    pub mode: &'static [&'static str],
    pub flags: Vec<Flag>,
    /// What has to follow the user's arguments.
    pub last: Option<&'static str>,
    pub env: Vec<(&'static str, String)>,
}

/// A flag of ours, and the other spellings and flags by which the user replaces it.
pub(super) struct Flag(pub &'static [&'static str], pub &'static [&'static str]);

impl Launch {
    pub fn argv(&self, kind: Kind, model: Option<&str>, user: &[String]) -> Vec<String> {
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
        argv.extend_from_slice(user);
        argv.extend(self.last.map(str::to_owned));
        argv
    }
}

/// Whether `arg` is the flag `name`, with or without `=value` on either.
fn sets(arg: &str, name: &str) -> bool {
    arg.split('=').next() == name.split('=').next()
}
