//! `DONE:` and `BLOCKED:` in an agent's final message.

const EMPHASIS: [char; 3] = ['*', '_', '`'];

/// An agent's word on the whole objective, with the text that follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker<'a> {
    /// The objective is met.
    Done(&'a str),
    /// The agent cannot go on.
    Blocked(&'a str),
}

impl<'a> Marker<'a> {
    /// Finds a marker: upper case, at the start of the first or last non-empty line, with or
    /// without Markdown emphasis. A message that has both is blocked.
    ///
    /// ```
    /// use zzz_core::Marker;
    ///
    /// assert_eq!(Marker::find("Added tests.\n**DONE:** all pass"), Some(Marker::Done("all pass")));
    /// assert_eq!(Marker::find("- Done: parser"), None);
    /// ```
    pub fn find(message: &'a str) -> Option<Self> {
        let mut lines = message.lines().filter(|line| !line.trim().is_empty());
        let ends = [lines.next(), lines.next_back()];
        let markers = ends.into_iter().flatten().filter_map(Self::parse);
        markers.max_by_key(|marker| matches!(marker, Self::Blocked(_)))
    }

    pub(crate) fn parse(line: &'a str) -> Option<Self> {
        let line = line.trim().trim_start_matches(EMPHASIS);
        let after = |word| {
            let rest = line.strip_prefix(word)?.trim_start_matches(EMPHASIS).strip_prefix(':')?;
            Some(rest.trim_matches(['*', '_']).trim())
        };
        after("DONE").map(Self::Done).or_else(|| after("BLOCKED").map(Self::Blocked))
    }
}

#[cfg(test)]
mod tests {
    use super::Marker::{self, Blocked, Done};

    #[test]
    fn markers() {
        for (message, expected) in [
            ("DONE: x", Some(Done("x"))),
            ("\r\n\r\nDONE: x\r\nmore\r\n", Some(Done("x"))),
            ("a\nb\n__BLOCKED__: no key\n\n", Some(Blocked("no key"))),
            ("**DONE: x**", Some(Done("x"))),
            ("DONE: x\nBLOCKED: y", Some(Blocked("y"))),
            ("BLOCKED: y\nDONE: x", Some(Blocked("y"))),
            ("a\nDONE: x\nb", None),
            ("Done: x", None),
            ("- DONE: x", None),
            ("* DONE: x", None),
            ("> DONE: x", None),
            ("Not DONE: x", None),
            ("DONE", None),
            ("", None),
        ] {
            assert_eq!(Marker::find(message), expected, "{message:?}");
        }
    }
}
