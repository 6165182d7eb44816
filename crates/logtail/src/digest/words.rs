//! The words of a line, each with what surrounds it.

/// A run of ASCII letters and digits.
#[derive(Clone, Copy, Default)]
pub(super) struct Word<'a> {
    pub text: &'a str,
    pub before: &'a str,
    pub after: &'a str,
}

pub(super) fn words(line: &str) -> impl Iterator<Item = Word<'_>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let bytes = line.as_bytes();
        let start = end + bytes[end..].iter().position(u8::is_ascii_alphanumeric)?;
        end = start + bytes[start..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        Some(Word { text: &line[start..end], before: &line[..start], after: &line[end..] })
    })
}

impl Word<'_> {
    /// Whether this is one of `choices`, in any letter case.
    pub fn is(&self, choices: &[&str]) -> bool {
        choices.iter().any(|choice| choice.eq_ignore_ascii_case(self.text))
    }

    pub fn is_number(&self) -> bool {
        !self.text.is_empty() && self.text.bytes().all(|byte| byte.is_ascii_digit())
    }

    pub fn is_shouted(&self) -> bool {
        self.text.bytes().all(|byte| byte.is_ascii_uppercase())
    }

    /// Whether this is a word of its own, and no part of a name, a path, a flag or a call.
    pub fn stands_alone(&self) -> bool {
        // `::error::` at the start of a line is a CI annotation, not a path.
        let joined_before = match self.before.as_bytes() {
            [.., b'.', b'.'] | [b':', b':'] => false,
            [.., b'_' | b'/' | b'\\' | b'.' | b'-' | b'$' | b'@' | b'`'] | [.., b':', b':'] => true,
            _ => false,
        };
        let joined_after = match self.after.as_bytes() {
            [b'_' | b'/' | b'\\' | b'`', ..] => true,
            [b'(', ..] | [b':', b':', ..] => self.before != "::",
            [b'.' | b'-', next, ..] => next.is_ascii_alphanumeric(),
            _ => false,
        };
        !joined_before && !joined_after
    }

    /// Whether this is a word of a sentence: letters only, and no part of a name.
    pub fn is_plain(&self) -> bool {
        self.text.bytes().all(|byte| byte.is_ascii_alphabetic()) && self.stands_alone()
    }

    /// Whether the word is set off as a label: `error:`, `error[E1]`, `[error]`, `level=error`, or
    /// a column.
    pub fn is_label(&self) -> bool {
        let key = self.before.trim_end_matches(['"', ':', '=', ' ']);
        self.is_shouted()
            || self.after.starts_with([':', '[', ']', '!'])
            || (self.before.ends_with("  ") && self.after.starts_with("  "))
            || ["level", "severity", "status"].iter().any(|name| key.ends_with(name))
    }

    /// The word that this one is the key of, as in `errors=3` or `"error": null`.
    pub fn value(&self) -> Option<&str> {
        let value = self.after.trim_start_matches(['"', ':', '=', ' ']);
        let (value, rest) =
            value.split_at(value.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(value.len()));
        let rest = rest.trim_start();
        (rest.is_empty()
            || rest.starts_with([',', ';', ')', '}', ']', '|'])
            || self.after.starts_with('='))
        .then_some(value)
    }
}
