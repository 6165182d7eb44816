//! Source locations in a line, and whose code they point at.

use super::words::{Word, words};

/// Whose code a location is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    User,
    Library,
}

/// Where toolchains and package managers keep code that the user did not write.
const LIBRARY_MARKS: &[&str] = &[
    "/usr/lib",
    "/usr/include/",
    "/usr/share/",
    "/usr/local/",
    "/lib/x86_64",
    "/lib/aarch64",
    "site-packages/",
    "/lib/python",
    "<frozen ",
    "node_modules/",
    "node:",
    "/rustc/",
    "/.cargo/",
    "/gems/",
    "/vendor/",
    "/pkg/mod/",
    "/go/src/",
    "/sysdeps/",
    "../csu/",
    "sanitizer/",
    "java.base/",
    "at java.",
    "at jdk.",
    "at org.junit.",
    "at org.apache.",
    "at org.codehaus.",
    "at org.gradle.",
    "at org.springframework.",
    "at System.",
    "at Microsoft.",
];

/// The place that a line names, if it names one, and whether the line opens with it, as a
/// diagnostic does.
pub(super) fn find(line: &str) -> (Option<Place>, bool) {
    let location = words(line).find(is_line_number);
    let is_frame = line.starts_with("at ") || line.starts_with('#');
    if (location.is_some() || is_frame) && LIBRARY_MARKS.iter().any(|mark| line.contains(mark)) {
        return (Some(Place::Library), false);
    }
    match location {
        Some(number) => {
            (Some(Place::User), !number.before.contains(' ') && number.after.contains(' '))
        }
        None => (None, false),
    }
}

/// Recognises the number in `file.c:12`, `file.ts(12,3)`, `File.java:[12,3]` and `file, line 12`.
fn is_line_number(word: &Word) -> bool {
    if !word.is_number() {
        return false;
    }
    if let Some(before) = word.before.strip_suffix(" line ") {
        return before.contains(['.', '/', ':']);
    }
    let Some(path) =
        [":", "(", ":[", ":line "].iter().find_map(|joint| word.before.strip_suffix(joint))
    else {
        return false;
    };
    let stem = path.trim_end_matches(|c: char| c.is_ascii_alphanumeric());
    let extension = &path[stem.len()..];
    let is_file = stem.ends_with('.')
        && extension.len() <= 6
        && extension.starts_with(|c: char| c.is_ascii_alphabetic());
    let is_address = path.rsplit(' ').next().is_some_and(|path| path.contains("http"));
    let is_call =
        word.before.ends_with('(') && !word.after.starts_with(',') && !word.after.starts_with("):");
    (is_file || extension.ends_with("file")) && !is_address && !is_call
}
