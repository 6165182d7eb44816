//! Three-way merges.

use similar::TextMerge;

/// A merge holds all three sides in memory, so larger files are not merged.
pub(super) const LIMIT: u64 = crate::diff::LIMIT;

pub(super) enum Merge {
    Clean(Vec<u8>),
    Conflict,
    Binary,
}

/// Merges a value that has no parts. `None` if both sides changed it, differently.
pub(super) fn pick<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if base == ours { Some(theirs) } else { (base == theirs || ours == theirs).then_some(ours) }
}

/// Applies to `ours` what leads from `base` to `theirs`.
pub(super) fn lines(base: &[u8], ours: &[u8], theirs: &[u8]) -> Merge {
    if [base, ours, theirs].into_iter().any(crate::diff::is_binary) {
        return Merge::Binary;
    }
    let merge = TextMerge::from_lines(base, ours, theirs);
    let mut text = Vec::with_capacity(ours.len());
    if !merge.is_conflicted() && merge.to_writer(&mut text).is_ok() {
        Merge::Clean(text)
    } else {
        Merge::Conflict
    }
}
