//! Codex's `apply_patch` format.

const UPDATE: &str = "*** Update File: ";
const HEADERS: [&str; 4] = ["*** Add File: ", "*** Delete File: ", UPDATE, "*** Move to: "];

/// The files that `patch` names, each once, in order.
pub(super) fn paths(patch: &str) -> Vec<&str> {
    let mut seen = std::collections::HashSet::new();
    let mut in_update = false;
    let named = patch.lines().filter_map(|line| {
        // A header may be indented, except in an update, where a leading space marks context.
        let line = if in_update { line.trim_end() } else { line.trim() };
        let (header, path) = HEADERS.iter().find_map(|&h| Some((h, line.strip_prefix(h)?)))?;
        in_update = HEADERS[2..].contains(&header);
        Some(path)
    });
    named.filter(|path| seen.insert(*path)).collect()
}
