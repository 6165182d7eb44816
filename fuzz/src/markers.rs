//! The comment lexer and clearing. An input is a file's name, a line break, and its content.

use std::path::Path;
use std::sync::LazyLock;

use watch::{Marker, Scanner};

use crate::{Target, json_lines};

pub const TARGET: Target = Target { name: "markers", check, seeds };

fn seeds() -> Vec<Vec<u8>> {
    let cases = json_lines("crates/watch/tests/markers/cases.jsonl");
    let seed = |case: &serde_json::Value| {
        Some(format!("{}\n{}", case["file"].as_str()?, case["content"].as_str()?).into_bytes())
    };
    cases.iter().filter_map(seed).collect()
}

fn check(input: &[u8]) {
    static SCANNER: LazyLock<Scanner> = LazyLock::new(Scanner::default);
    let mut parts = input.splitn(2, |&byte| byte == b'\n');
    let (Some(name), Some(content)) = (parts.next(), parts.next()) else { return };
    let name = String::from_utf8_lossy(name);
    let path = Path::new(&*name);

    for note in SCANNER.notes(path, content).iter().take(4) {
        if let Some(cleared) = SCANNER.clear_note(content, note) {
            assert_one_stretch_is_gone(content, &cleared);
        }
    }
    let markers = SCANNER.scan_with_bare(path, content);
    for (index, marker) in markers.iter().enumerate().take(4) {
        let Some(cleared) = SCANNER.clear(content, marker) else { continue };
        assert_one_stretch_is_gone(content, &cleared);
        // A comment may have been the only sign of the language, as in a `.m` file.
        if SCANNER.language(path, &cleared) != SCANNER.language(path, content) {
            continue;
        }
        // Its comment may hold a second marker, so one more than the others can be left.
        let mut left: Vec<_> = SCANNER.scan_with_bare(path, &cleared).iter().map(request).collect();
        let mut others: Vec<_> = markers.iter().map(request).collect();
        others.swap_remove(index);
        for other in others {
            let kept = left.iter().position(|request| *request == other);
            left.swap_remove(kept.expect("clearing one marker took another with it"));
        }
        assert!(left.len() <= 1, "clearing made new markers: {left:?}");
    }
}

fn request(marker: &Marker) -> String {
    format!("{} {}", marker.kind, marker.text)
}

/// White space aside, which clearing may move.
fn assert_one_stretch_is_gone(content: &[u8], cleared: &[u8]) {
    let was_text = str::from_utf8(content).is_ok();
    assert!(!was_text || str::from_utf8(cleared).is_ok(), "a character was cut in two");
    let [before, after] = [content, cleared].map(|bytes| {
        bytes.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect::<Vec<_>>()
    });
    let head = before.iter().zip(&after).take_while(|(old, new)| old == new).count();
    let holds = before.len() > after.len() && before.ends_with(&after[head..]);
    assert!(holds, "cleared to {}", cleared.escape_ascii());
}
