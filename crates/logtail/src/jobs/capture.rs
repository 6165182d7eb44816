//! Writing a job's output to a disk that may be full, without ever holding the job up.

use std::collections::VecDeque;
use std::io::{self, Write};

use super::status::Loss;

/// How much output waits in memory for the disk to have room again.
const MAX_BACKLOG: usize = 4 << 20;

pub(super) struct Capture<W> {
    pub log: W,
    /// The newest of the output that the log has refused.
    backlog: VecDeque<u8>,
    /// What the log is still to be told of a loss, before the backlog.
    notice: VecDeque<u8>,
    lost: u64,
    unannounced: u64,
    cause: String,
    at_line_start: bool,
}

impl<W: Write> Capture<W> {
    pub fn new(log: W) -> Self {
        let (backlog, notice, lost, unannounced, cause) = Default::default();
        Self { log, backlog, notice, lost, unannounced, cause, at_line_start: true }
    }

    pub fn push(&mut self, mut bytes: &[u8]) {
        if self.backlog.is_empty() {
            bytes = &bytes[self.write(bytes)..];
        }
        if self.backlog.len() + bytes.len() > MAX_BACKLOG {
            self.retry();
        }
        self.backlog.extend(bytes);
        let excess = self.backlog.len().saturating_sub(MAX_BACKLOG);
        self.backlog.drain(..excess);
        self.lost += excess as u64;
        self.unannounced += excess as u64;
    }

    /// Offers the log what it has refused.
    pub fn retry(&mut self) {
        if !self.write_queue(|it| &mut it.notice) {
            return;
        }
        if self.unannounced > 0 {
            let start = if self.at_line_start { "" } else { "\n" };
            let notice = format!("{start}…[{} bytes lost: {}]…\n", self.unannounced, self.cause);
            match self.write(notice.as_bytes()) {
                0 => return,
                count => self.notice.extend(&notice.as_bytes()[count..]),
            }
            self.unannounced = 0;
        }
        if self.notice.is_empty() {
            self.write_queue(|it| &mut it.backlog);
        }
    }

    /// What the log lacks at this moment.
    pub fn loss(&self) -> Option<Loss> {
        let bytes = self.lost + self.backlog.len() as u64;
        (bytes > 0).then(|| Loss { bytes, cause: self.cause.clone() })
    }

    /// Tells whether the log took all of it.
    fn write_queue(&mut self, pick: fn(&mut Self) -> &mut VecDeque<u8>) -> bool {
        let mut queue = std::mem::take(pick(self));
        let (front, back) = queue.as_slices();
        let mut count = self.write(front);
        if count == front.len() {
            count += self.write(back);
        }
        queue.drain(..count);
        *pick(self) = queue;
        pick(self).is_empty()
    }

    /// Returns how much the log took.
    fn write(&mut self, bytes: &[u8]) -> usize {
        let mut done = 0;
        while done < bytes.len() {
            match self.log.write(&bytes[done..]) {
                Ok(0) => break,
                Ok(count) => done += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    self.cause = error.to_string();
                    break;
                }
            }
        }
        self.at_line_start = bytes[..done].last().map_or(self.at_line_start, |&it| it == b'\n');
        done
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Disk {
        bytes: Vec<u8>,
        size: usize,
    }

    impl Write for Disk {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            match self.size - self.bytes.len() {
                0 => Err(io::Error::other("full")),
                room => self.bytes.write(&bytes[..room.min(bytes.len())]),
            }
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    fn capture(size: usize) -> Capture<Disk> {
        Capture::new(Disk { bytes: Vec::new(), size })
    }

    #[test]
    fn a_disk_that_is_full_for_a_moment_loses_nothing() {
        let mut capture = capture(2);
        capture.push(b"one\n");
        assert_eq!(capture.loss(), Some(Loss { bytes: 2, cause: "full".into() }));
        capture.log.size = 100;
        capture.push(b"two\n");
        capture.retry();
        assert_eq!((capture.loss(), &capture.log.bytes[..]), (None, &b"one\ntwo\n"[..]));
    }

    #[test]
    fn a_longer_outage_keeps_the_newest_output_and_says_what_is_gone() {
        let mut capture = capture(2);
        capture.push(b"one\n");
        capture.push(&vec![b'x'; MAX_BACKLOG]);
        for size in [2, 9, usize::MAX] {
            capture.log.size = size;
            capture.retry();
        }
        let text = String::from_utf8_lossy(&capture.log.bytes);
        assert!(text == format!("on\n…[2 bytes lost: full]…\n{}", "x".repeat(MAX_BACKLOG)));
        assert_eq!(capture.loss().unwrap().bytes, 2);
    }
}
