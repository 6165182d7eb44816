//! The files that a text imports, or names as required reading.

use crate::markdown;

/// What may stand around a path in a sentence.
const AROUND: [char; 14] = ['(', ')', '[', ']', '<', '>', '"', '\'', '`', '*', ',', ';', ':', '|'];

/// The paths of its `@imports`. As in Claude Code, one in code is none.
pub fn imports(text: &str) -> Vec<String> {
    let mut paths = Vec::new();
    for line in markdown::outside_fences(text).filter(|line| line.contains('@')) {
        let line = markdown::without_code(line).replace("\\ ", "\0");
        let words = line.split_whitespace().map(|word| word.trim_start_matches(AROUND));
        let named = words.filter_map(|word| word.strip_prefix('@')?.split(AROUND).next());
        paths.extend(named.map(|path| bare(path).replace('\0', " ")));
    }
    paths
}

/// The paths in a paragraph that demands reading, in the list that such a paragraph opens, or under
/// such a heading.
pub fn required(text: &str) -> Vec<String> {
    let mut paths = Vec::new();
    let (mut in_section, mut in_list, mut in_sentence) = (false, false, false);
    for line in markdown::outside_fences(text).map(str::trim) {
        let demands = demands_reading(line);
        let is_item = line.starts_with(['-', '+', '|'])
            || line.starts_with("* ")
            || line.starts_with(|c: char| c.is_ascii_digit());
        if line.starts_with('#') {
            (in_section, in_list, in_sentence) = (demands, false, false);
        } else if !is_item && !line.is_empty() && !in_sentence {
            in_list = false;
        }
        let applies = demands || in_section || if is_item { in_list } else { in_sentence };
        if applies {
            let words = line.split(|c: char| c.is_whitespace() || AROUND.contains(&c)).map(bare);
            paths.extend(words.filter(|word| word.contains(['.', '/'])).map(str::to_owned));
            in_list |= line.trim_end_matches('*').ends_with(':');
        }
        in_sentence = applies && !line.is_empty() && !line.ends_with(['.', '!', ':']);
    }
    paths
}

fn demands_reading(line: &str) -> bool {
    let line = line.to_lowercase();
    let has = |words: &[&str]| line.split(|c: char| !c.is_alphabetic()).any(|w| words.contains(&w));
    // `Read(path)` is a permission rule, and may well be one that forbids the file.
    let is_waived =
        ["not read", "n't read", "never read", "no need", "read-only", "optional", "read("];
    has(&["read", "reads", "reading"])
        && has(&["must", "required", "mandatory", "always", "first", "before"])
        && !is_waived.iter().any(|words| line.contains(words))
}

/// A path without its anchor and the end of its sentence.
fn bare(word: &str) -> &str {
    let word = word.split('#').next().unwrap_or_default().trim_end_matches(['.', '!', '?']);
    let starts = ["@", "$CLAUDE_PROJECT_DIR/", "${CLAUDE_PROJECT_DIR}/"];
    starts.iter().find_map(|start| word.strip_prefix(start)).unwrap_or(word)
}
