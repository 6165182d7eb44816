//! What runners put before each line of a tool, which would hide its indent and first word.

use super::tone;

/// The length of the task's name, time, step number and process id that `text` begins with.
pub(super) fn length(text: &str) -> usize {
    let start =
        task_name_end(text).map_or(0, |end| end + usize::from(text[end..].starts_with(' ')));
    let tokens = text[start..].split_inclusive(' ').take(4);
    start + tokens.take_while(|token| is_stamp(token)).map(str::len).sum::<usize>()
}

/// Recognises `web-1  |`, `[web]` and `web:test:`.
fn task_name_end(text: &str) -> Option<usize> {
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_lowercase() || c == '@')
            && name
                .bytes()
                .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' | b'@' | b'/'))
            && !tone::is_level(name)
    };
    let (first, rest) = text.split_once(' ').unwrap_or((text, ""));
    if is_name(first) {
        return rest.trim_start().strip_prefix('|').map(|after| text.len() - after.len());
    }
    let bracketed = first.strip_prefix('[').and_then(|name| name.strip_suffix(']'));
    let scoped = first.strip_suffix(':').and_then(|names| names.split_once(':'));
    (bracketed.is_some_and(is_name)
        || scoped.is_some_and(|(package, task)| is_name(package) && is_name(task)))
    .then_some(first.len())
}

fn is_stamp(token: &str) -> bool {
    let digits = token.bytes().filter(u8::is_ascii_digit).count();
    // A number that ends its line is content, such as one side of an assertion.
    token.ends_with([' ', 'Z', '='])
        && token.bytes().all(|byte| byte.is_ascii_digit() || b"-:.,/+[]=#TZ ".contains(&byte))
        && token.trim_end().len() > digits
        && (digits >= 4 || digits > 0 && token.starts_with(['#', '=']))
}
