//! The log condenser and the digest. An input is a log.

use std::io::Write;

use logtail::{Bookmark, Digest, Log, Row, Span, View, display};

use crate::{Target, files, in_workspace};

pub const TARGET: Target = Target { name: "logs", check, seeds };

fn seeds() -> Vec<Vec<u8>> {
    let logs = files(&in_workspace("crates/logtail/tests/digest/logs"));
    logs.iter().map(|(_, log)| log[log.len().saturating_sub(3000)..].to_vec()).collect()
}

fn check(input: &[u8]) {
    // A log that starts like an archive or like UTF-16 is refused.
    let content = [b"start\n", input, b"\n"].concat();
    let lines: Vec<_> = content.split_inclusive(|&byte| byte == b'\n').collect();
    let (early, late) = lines.split_at(lines.len() / 2);

    let mut file = tempfile::NamedTempFile::new().expect("a scratch file");
    let (mut bookmark, mut next) = (Bookmark::default(), 1);
    for part in [early, late] {
        file.write_all(&part.concat()).expect("the log grows");
        let log = Log::open(file.path()).expect("the log opens");
        let tail = log.tail(&mut bookmark, 12, View::default()).expect("a tail");
        assert_is_plain(&tail.to_string());
        for row in &tail.rows {
            next = after(row, next, &lines);
        }
    }
    assert_eq!(next - 1, lines.len() as u64, "lines were neither shown nor said to be skipped");

    let digest = Log::open(file.path()).and_then(|log| log.digest()).expect("a digest");
    let text = digest.to_string();
    assert_is_plain(&text);
    assert!(text.len() <= Digest::MAX_BYTES, "a digest of {} bytes", text.len());
    assert_eq!(digest.total_lines, lines.len() as u64);
    assert!(digest.lines.is_sorted_by(|one, two| one.number < two.number), "{digest:?}");
}

/// Checks that `row` starts at line `next` and says what the log does. Returns the line after it.
fn after(row: &Row, next: u64, lines: &[&[u8]]) -> u64 {
    match row {
        Row::Line(line) => {
            assert_eq!(line.number, Some(next));
            for raw in &lines[next as usize - 1..][..line.repeats as usize] {
                assert!(line.cut || line.text == display(raw), "{line:?} for {raw:?}");
            }
            next + line.repeats
        }
        Row::Skipped { count: Some(count), span } => {
            let expected: Span = format!("{next}-{}", next + count - 1).parse().expect("a span");
            assert_eq!(*span, expected);
            next + count
        }
        _ => panic!("{row:?} in a small log"),
    }
}

fn assert_is_plain(text: &str) {
    let control = text.chars().find(|&letter| letter.is_control() && !"\n\t".contains(letter));
    assert_eq!(control, None, "a control character would reach the terminal");
}
