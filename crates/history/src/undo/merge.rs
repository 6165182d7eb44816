//! Three-way merges.

use std::ops::Range;

use similar::DiffTag;

use crate::diff;

/// A merge holds all three sides in memory, so larger files are not merged.
pub(super) const LIMIT: u64 = diff::LIMIT;

pub(super) enum Merge {
    Clean(Vec<u8>),
    Conflict,
    Binary,
}

/// Merges a value that has no parts. `None` if both sides changed it, differently.
pub(super) fn pick<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if base == ours { Some(theirs) } else { (base == theirs || ours == theirs).then_some(ours) }
}

/// Applies to `ours` what leads from `base` to `theirs`. As in git, edits that touch conflict
/// unless they are the same.
///
/// The merge in `similar` has no deadline, and takes minutes on a large file whose lines repeat.
pub(super) fn lines(base: &[u8], ours: &[u8], theirs: &[u8]) -> Merge {
    if [base, ours, theirs].into_iter().any(diff::is_binary) {
        return Merge::Binary;
    }
    let [base, ours, theirs] = [base, ours, theirs].map(diff::split_lines);
    let mut edits: Vec<_> =
        [&ours, &theirs].into_iter().flat_map(|side| edits(&base, side)).collect();
    edits.sort_by_key(|(replaced, _)| (replaced.start, replaced.end));
    edits.dedup();
    if edits.windows(2).any(|pair| pair[0].0.end >= pair[1].0.start) {
        return Merge::Conflict;
    }
    let (mut merged, mut position) = (Vec::new(), 0);
    for (replaced, lines) in edits {
        merged.extend_from_slice(&base[position..replaced.start]);
        merged.extend_from_slice(lines);
        position = replaced.end;
    }
    merged.extend_from_slice(&base[position..]);
    Merge::Clean(merged.concat())
}

/// Each run of lines in `base` that `side` replaces, and with what.
fn edits<'a>(base: &[&[u8]], side: &'a [&'a [u8]]) -> Vec<(Range<usize>, &'a [&'a [u8]])> {
    let (mut edits, mut old, mut new) = (Vec::new(), 0, 0);
    let common = diff::compare(base, side).into_iter().filter(|op| op.tag() == DiffTag::Equal);
    let end = (base.len()..base.len(), side.len()..side.len());
    for (in_base, in_side) in common.map(|op| (op.old_range(), op.new_range())).chain([end]) {
        if old < in_base.start || new < in_side.start {
            edits.push((old..in_base.start, &side[new..in_side.start]));
        }
        (old, new) = (in_base.end, in_side.end);
    }
    edits
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A letter stands for a line.
    fn check(base: &str, ours: &str, theirs: &str, expected: Option<&str>) {
        let text =
            |letters: &str| letters.bytes().flat_map(|letter| [letter, b'\n']).collect::<Vec<_>>();
        for (ours, theirs) in [(ours, theirs), (theirs, ours)] {
            let merged = match lines(&text(base), &text(ours), &text(theirs)) {
                Merge::Clean(merged) => Some(merged),
                _ => None,
            };
            assert_eq!(merged, expected.map(text), "{base} {ours} {theirs}");
        }
    }

    #[test]
    fn edits_apart_or_alike_merge() {
        check("abc", "Xbc", "abY", Some("XbY"));
        check("abc", "Xabc", "abcY", Some("XabcY"));
        check("abcde", "bcde", "abcXYe", Some("bcXYe"));
        check("abcde", "aXcde", "aXcdY", Some("aXcdY"));
        check("abc", "abc", "", Some(""));
    }

    #[test]
    fn edits_that_touch_conflict() {
        check("abc", "aXc", "aYc", None);
        check("abc", "Xbc", "aYc", None);
        check("ab", "aXb", "aYb", None);
        check("abcde", "ae", "abXde", None);
        check("", "X", "Y", None);
    }
}
