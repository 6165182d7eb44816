//! From a shell line to the commands that it would really run.
//!
//! ```
//! let line = guard::shell::parse(r#"cd api && sudo -E bash -c 'CI=1 make "$GOAL"' &"#);
//! let make = line.commands.last().unwrap();
//! assert_eq!(make.program, "make");
//! assert_eq!(make.wrappers, ["sudo", "bash"]);
//! assert_eq!(make.arguments()[0].known(), None);
//! assert_eq!(make.dir.as_ref().unwrap().known(), Some("api"));
//! assert!(make.background);
//! ```
//!
//! Nothing is run and no file is read, so the contents of scripts, aliases and the values of
//! inherited variables stay unknown.

mod budget;
mod builtins;
mod command;
mod expand;
mod grammar;
mod launch;
mod options;
mod part;
mod scope;
mod syntax;
mod tokens;
mod walk;
mod wrappers;

pub use budget::{MAX_BYTES, MAX_DEPTH};
pub use command::{Command, Line, Reading, Variable, Word};
pub use options::{Argument, arguments};

/// Reads a line of bash, or as much of a line of zsh as is like it. Any text gets an answer in
/// bounded time, and [`Line::reading`] says how far to trust it.
pub fn parse(line: &str) -> Line {
    parse_with(line, [])
}

/// [`parse`] for a shell that is known to inherit these variables. `PWD` follows `cd`.
pub fn parse_with<'a>(line: &str, inherited: impl IntoIterator<Item = (&'a str, &'a str)>) -> Line {
    walk::Walk::line(line, &mut inherited.into_iter())
}

/// A word as a POSIX shell must be given it.
pub fn quote(word: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"@%+=:,./-_".contains(&byte);
    match !word.is_empty() && word.bytes().all(is_plain) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r#"'"'"'"#)),
    }
}

/// Whether `name` is in a list that is separated by spaces. Unlike a slice of strings, such a list
/// needs no relocation when the program starts.
pub(crate) fn listed(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == name)
}
