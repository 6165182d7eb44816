//! The digest, on real tools' logs and on hostile ones.

mod hostile;
mod real_logs;

use logtail::{Digest, Log};

/// Digests `log`, and checks what holds for every digest.
fn digest(log: &[u8]) -> Digest {
    let file = tempfile::NamedTempFile::new().expect("a scratch file");
    std::fs::write(&file, log).expect("room for the log");
    let digest = Log::open(&file).and_then(|log| log.digest()).expect("a readable log");

    let printed = digest.to_string();
    assert!(printed.len() <= Digest::MAX_BYTES, "{} bytes", printed.len());
    assert!(!printed.contains(|c: char| c.is_control() && c != '\n' && c != '\t'), "{printed:?}");
    assert!(digest.lines.is_sorted_by(|a, b| a.number < b.number), "{printed}");
    let lines: Vec<_> = log.split_inclusive(|&byte| byte == b'\n').collect();
    assert_eq!(digest.total_lines, lines.len() as u64);
    for line in &digest.lines {
        let raw = lines[line.number as usize - 1];
        if raw.len() <= 4096 && !line.text.contains('…') {
            assert_eq!(line.text, logtail::display(raw).trim_end(), "line {}", line.number);
        }
    }
    digest
}
