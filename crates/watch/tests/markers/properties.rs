//! What holds for any input.

use std::collections::BTreeSet;
use std::path::Path;

use watch::{Marker, Scanner};

use crate::cases;

/// Pieces that open or close something in some language.
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\"", "'", "`", "\\", "\n", "\r\n", "\r", " ", "\t", "/", "//", "/*", "/**", "*/", "#", "--", ";", "%", "(*", "*)",
    "{", "}", "(", ")", "[", "]", "<", ">", "</", "<!--", "-->", "${", "#{", "$(", "<<A", "\nA\n", "\"\"\"", "<?", "?>",
    "<a>", "<script>", "|", ": ", "- ", "=", "s", "r", "f", "é", " ai! x ", " y AI?", "ai!", " AI: z",
];

fn visible(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect()
}

fn requests(markers: &[Marker]) -> Vec<String> {
    markers.iter().map(|marker| format!("{} {}", marker.kind, marker.text)).collect()
}

#[test]
fn clearing_scrambled_source_takes_out_one_marker_and_nothing_else() {
    let (scanner, cases, mut random) = (Scanner::default(), cases(), fastrand::Rng::with_seed(6));
    let mut cleared_count = 0;
    for _ in 0..30_000 {
        let case = &cases[random.usize(..cases.len())];
        let (path, mut content) = (Path::new(&case.file), case.content.clone().into_bytes());
        for _ in 0..random.usize(1..8) {
            let at = random.usize(..=content.len());
            let end = content.len().min(at + random.usize(..3));
            content.splice(at..end, PIECES[random.usize(..PIECES.len())].bytes());
        }
        content.truncate(if random.u8(..4) == 0 {
            random.usize(..=content.len())
        } else {
            content.len()
        });
        let shown = format!("{}: {}", case.file, content.escape_ascii());

        for note in scanner.notes(path, &content) {
            assert!(
                scanner.clear_note(&content, &note).is_none_or(|left| left.len() < content.len()),
                "{shown}"
            );
        }
        for marker in scanner.scan_with_bare(path, &content) {
            let Some(cleared) = scanner.clear(&content, &marker) else { continue };
            cleared_count += 1;
            // One stretch is gone, and it is no longer than the marker's words and their delimiters.
            let (before, after) = (visible(&content), visible(&cleared));
            let head = before.iter().zip(&after).take_while(|(a, b)| a == b).count();
            assert!(before.len() > after.len() && before.ends_with(&after[head..]), "{shown}");
            let letters =
                |bytes: &[u8]| bytes.iter().filter(|byte| byte.is_ascii_alphanumeric()).count();
            let extra = letters(&before) - letters(&after) - letters(marker.text.as_bytes());
            let delimiters_are_words = ["bat", "cmd", "f", "rb"]
                .iter()
                .any(|end| path.extension().is_some_and(|e| e == *end));
            assert!(extra == 2 || extra == 4 || delimiters_are_words, "{shown}");
        }
    }
    assert!(cleared_count > 3000, "only {cleared_count} markers were cleared");
}

#[test]
fn a_marker_added_to_any_case_clears_back_to_the_same_bytes() {
    let scanner = Scanner::default();
    let mut found = 0;
    for case in cases() {
        let path = Path::new(&case.file);
        let known = scanner.scan(path, case.content.as_bytes());
        for (end, _) in case
            .content
            .match_indices('\n')
            .filter(|(end, _)| case.content[..*end].ends_with([';', ')', '>']))
        {
            for comment in [
                " // ai! added",
                " # ai! added",
                " -- ai! added",
                " /* ai! added */",
                " <!-- ai! added -->",
            ] {
                let marked = [&case.content[..end], comment, &case.content[end..]].concat();
                for marker in scanner
                    .scan(path, marked.as_bytes())
                    .iter()
                    .filter(|marker| marker.text == "added")
                {
                    let cleared = scanner.clear(marked.as_bytes(), marker).expect("it clears");
                    assert_eq!(String::from_utf8_lossy(&cleared), case.content, "{}", case.id);
                    assert_eq!(requests(&scanner.scan(path, &cleared)), requests(&known));
                    found += 1;
                }
            }
        }
    }
    assert!(found > 50, "only {found} markers were found");
}

#[test]
fn deep_nesting_needs_no_deep_stack() {
    let scanner = Scanner::default();
    let files: BTreeSet<_> = cases().into_iter().map(|case| case.file).collect();
    let openers =
        ["`${", "\"${", "\"#{", "\"$(", "<a>{", "f\"{", "$\"{", "\"\\(", "%(#{", "<?\"{$"];
    let scan_all = || {
        for opener in openers {
            let content = opener.repeat(2000) + "ai! x";
            for file in &files {
                assert_eq!(scanner.scan(file.as_ref(), content.as_bytes()), [], "{file}: {opener}");
            }
        }
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new()
            .stack_size(1 << 20)
            .spawn_scoped(scope, scan_all)
            .expect("a thread");
    });
}
