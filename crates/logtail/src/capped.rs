//! Writing a log that never outgrows a cap.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::gap::Seal;
use crate::log::FileId;
use crate::text::count_lines;

const MAX_HEAD: u64 = 1 << 20;
/// What is kept has to be copied, which slows the writer.
const MAX_TAIL: u64 = 16 << 20;
const COPY_BUFFER: u64 = 128 << 10;

/// Writes a log of at most a given size, by dropping its middle whenever it is full.
///
/// The log is always one plain text file: its start, a line that says what was dropped, and its
/// end. [`Log`](crate::Log) keeps the original line numbers, and bookmarks stay valid. A drop
/// keeps the first eighth of the cap (1 MiB at most) and the last quarter (16 MiB at most), in a
/// new file that atomically replaces the old one. `<path>.gap` appears with the first drop.
///
/// Nothing is buffered. After an error the log is intact, and writing can be tried again.
#[derive(Debug)]
pub struct CappedWriter {
    file: File,
    path: PathBuf,
    cap: u64,
    len: u64,
    written: u64,
    line_ends: u64,
    seal: Option<Seal>,
    dropped: u64,
}

impl CappedWriter {
    /// A smaller cap is raised to this.
    pub const MIN_CAP: u64 = 1024;

    /// Creates or empties the log at `path`, for its owner alone. `u64::MAX` is no cap.
    pub fn create(path: impl Into<PathBuf>, cap: u64) -> io::Result<Self> {
        let path = path.into();
        let file = create(&path)?;
        let cap = cap.max(Self::MIN_CAP);
        Ok(Self { file, path, cap, len: 0, written: 0, line_ends: 0, seal: None, dropped: 0 })
    }

    /// How many bytes have been dropped so far.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    fn read(&self, offset: u64, len: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; len as usize];
        self.file.read_exact_at(&mut bytes, offset).map(|()| bytes)
    }

    /// Decides for good how much of the start is kept: whole lines, unless they are huge.
    fn seal(&mut self) -> io::Result<Seal> {
        if let Some(seal) = self.seal {
            return Ok(seal);
        }
        let start = self.read(0, (self.cap / 8).min(MAX_HEAD))?;
        let head = memchr::memrchr(b'\n', &start).map_or(start.len(), |at| at + 1);
        let origin = FileId::of(&self.file.metadata()?);
        let seal = Seal::new(head as u64, count_lines(&start).max(1), origin);
        create(&Seal::path(&self.path))?.write_all(&serde_json::to_vec(&seal)?)?;
        Ok(*self.seal.insert(seal))
    }

    /// Calls `visit` with the bytes from `offset` to the end, a piece at a time.
    fn pieces(
        &self,
        offset: u64,
        mut visit: impl FnMut(&[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut buffer = vec![0; COPY_BUFFER as usize];
        (offset..self.len).step_by(buffer.len()).try_for_each(|at| {
            let piece = &mut buffer[..(self.len - at).min(COPY_BUFFER) as usize];
            self.file.read_exact_at(piece, at)?;
            visit(piece)
        })
    }

    fn drop_middle(&mut self, next_path: &Path) -> io::Result<()> {
        let seal = self.seal()?;
        let mut tail = self.len - (self.cap / 4).min(MAX_TAIL);
        let nearby = self.read(tail - 1, (self.cap / 8).min(MAX_HEAD))?;
        tail += memchr::memchr(b'\n', &nearby).unwrap_or(0) as u64;
        let mut kept_lines = 0;
        self.pieces(tail, |piece| {
            kept_lines += count_lines(piece);
            Ok(())
        })?;
        let dropped = self.written - seal.head - (self.len - tail);

        let mut start = self.read(0, seal.head)?;
        if !start.ends_with(b"\n") {
            start.push(b'\n');
        }
        start.extend(seal.notice(dropped, self.line_ends - kept_lines + 1).bytes());
        let mut next = create(next_path)?;
        next.write_all(&start)?;
        self.pieces(tail, |piece| next.write_all(piece))?;
        // A plain rename over a file makes ext4 write the new one out, only for it to be dropped.
        if renameat_with(CWD, next_path, CWD, &self.path, RenameFlags::EXCHANGE).is_err() {
            fs::rename(next_path, &self.path)?;
        }
        self.len = start.len() as u64 + self.len - tail;
        (self.file, self.dropped) = (next, dropped);
        Ok(())
    }
}

impl Write for CappedWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.len >= self.cap && !bytes.is_empty() {
            let next_path = self.path.with_added_extension("next");
            let outcome = self.drop_middle(&next_path);
            // By now it is the old log, or a new one that failed.
            let _ = fs::remove_file(next_path);
            outcome?;
        }
        let room = (self.cap - self.len).min(bytes.len() as u64);
        let count = self.file.write(&bytes[..room as usize])?;
        self.len += count as u64;
        self.written += count as u64;
        self.line_ends += count_lines(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn create(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(true).mode(0o600).open(path)
}
