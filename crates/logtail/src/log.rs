//! An opened log.

use std::fs::{self, File, Metadata};
use std::io::ErrorKind;
use std::ops::{Range, RangeInclusive};
use std::os::unix::fs::{FileExt, FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustix::fs::OFlags;
use serde::{Deserialize, Serialize};

use crate::gap::{Gap, MAX_NOTICE, Seal};
use crate::{Error, Result};

const EXIT_MARKER: &[u8] = b"__BGRUN_EXIT__=";
/// How the name of a compressed file ends, and how its contents start.
const COMPRESSED: [(&str, &[u8]); 5] = [
    ("gz", b"\x1f\x8b"),
    ("zst", b"\x28\xb5\x2f\xfd"),
    ("xz", b"\xfd7zXZ"),
    ("bz2", b"BZh"),
    ("zip", b"PK\x03\x04"),
];

/// A log file as it was when opened. Open it again to see what was written since.
///
/// The file is read, never mapped, so it may be truncated or replaced at any moment.
#[derive(Debug)]
pub struct Log {
    file: File,
    path: PathBuf,
    /// The path with its links followed.
    pub(crate) real_path: PathBuf,
    /// The size of the file, and when it was last written.
    pub(crate) stamp: (u64, u64),
    /// Stays the same when a capped log drops its middle.
    pub(crate) id: FileId,
    /// Where the content ends in the file.
    pub(crate) end: u64,
    pub(crate) gap: Option<Gap>,
}

/// Tells a file from another that took its name. Device numbers change across reboots, so they
/// are no part of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileId {
    pub inode: u64,
    /// A new file often gets the inode of one that was just removed.
    born: u64,
}

impl FileId {
    pub fn of(metadata: &Metadata) -> Self {
        Self { inode: metadata.ino(), born: nanoseconds(metadata.created()) }
    }
}

/// A file's time, or 0 where the file system keeps none.
pub(crate) fn nanoseconds(time: std::io::Result<SystemTime>) -> u64 {
    let since = time.ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
    since.map_or(0, |since| since.as_nanos() as u64)
}

impl Log {
    /// Opens any log file. A last line `__BGRUN_EXIT__=N`, as `bgrun` writes, is not content.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let mut log = Self::open_verbatim(path)?;
        let extension = log.real_path.extension().unwrap_or_default();
        if let Some((_, magic)) = COMPRESSED.iter().find(|it| extension.eq_ignore_ascii_case(it.0))
            && log.read(0..magic.len() as u64)? == *magic
        {
            return Err(Error::Compressed { path: log.path });
        }
        if matches!(log.read(0..2)?[..], [0xff, 0xfe] | [0xfe, 0xff])
            && log.read(2..1024)?.contains(&0)
        {
            return Err(Error::Utf16 { path: log.path });
        }
        let last = log.read(log.end.saturating_sub(64)..log.end)?;
        log.end -= exit_marker_len(&last) as u64;
        Ok(log)
    }

    /// Opens a log in which every line is content, such as a job's.
    pub fn open_verbatim(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let (file, metadata) = open_regular(path)?;
        let (id, end) = (FileId::of(&metadata), metadata.len());
        let stamp = (end, nanoseconds(metadata.modified()));
        let real_path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let mut log = Self { file, path: path.to_owned(), real_path, stamp, id, end, gap: None };
        if let Some(seal) = Seal::read(&log.real_path)?.filter(|seal| seal.head < end) {
            log.gap = seal.gap(&log.read(seal.head..end.min(seal.head + MAX_NOTICE as u64))?);
            log.id = log.gap.as_ref().map_or(id, |gap| gap.seal.origin);
        }
        Ok(log)
    }

    /// The path that it was opened by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The size of the content on disk, in bytes.
    pub fn size(&self) -> u64 {
        self.end
    }

    /// The lines that a [`CappedWriter`](crate::CappedWriter) dropped.
    pub fn dropped(&self) -> Option<RangeInclusive<u64>> {
        self.gap.as_ref().map(Gap::lines).filter(|lines| !lines.is_empty())
    }

    /// The stretches of the file that hold lines, each with the number of its first.
    pub(crate) fn parts(&self) -> Vec<(Range<u64>, u64)> {
        match &self.gap {
            None => vec![(0..self.end, 1)],
            Some(gap) => vec![(0..gap.notice.start, 1), (gap.notice.end..self.end, gap.next_line)],
        }
    }

    /// Where the byte at `offset` was in all that was written, which no drop changes.
    pub(crate) fn to_written(&self, offset: u64) -> u64 {
        self.gap.as_ref().map_or(offset, |gap| gap.to_written(offset))
    }

    pub(crate) fn to_file(&self, written: u64) -> u64 {
        self.gap.as_ref().map_or(written, |gap| gap.to_file(written))
    }

    /// Fills `buffer` from `offset`, or as much of it as the file still has.
    pub(crate) fn fill<'b>(&self, buffer: &'b mut [u8], offset: u64) -> Result<&'b [u8]> {
        let mut filled = 0;
        while filled < buffer.len() {
            match self.file.read_at(&mut buffer[filled..], offset + filled as u64) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(Error::io("read", &self.path)(error)),
            }
        }
        Ok(&buffer[..filled])
    }

    pub(crate) fn fill_exact(&self, buffer: &mut [u8], offset: u64) -> Result<()> {
        let wanted = buffer.len();
        if self.fill(buffer, offset)?.len() < wanted { Err(self.truncated()) } else { Ok(()) }
    }

    pub(crate) fn read_exact(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.fill_exact(&mut bytes, range.start).map(|()| bytes)
    }

    pub(crate) fn truncated(&self) -> Error {
        Error::Truncated { path: self.path.clone() }
    }

    pub(crate) fn size_now(&self) -> Option<u64> {
        self.file.metadata().ok().map(|metadata| metadata.len())
    }

    /// As much of a short range as the file still has.
    pub(crate) fn read(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; range.end.saturating_sub(range.start) as usize];
        let len = self.fill(&mut bytes, range.start)?.len();
        bytes.truncate(len);
        Ok(bytes)
    }
}

/// Opens a regular file, and neither waits on nor disturbs anything else.
pub(crate) fn open_regular(path: &Path) -> Result<(File, Metadata)> {
    let regular = |metadata: std::io::Result<Metadata>| {
        let metadata = metadata.map_err(Error::io("open", path))?;
        let kind = match metadata.file_type() {
            kind if kind.is_file() => return Ok(metadata),
            kind if kind.is_dir() => "a folder",
            kind if kind.is_fifo() => "a pipe",
            kind if kind.is_socket() => "a socket",
            _ => "a device",
        };
        Err(Error::NotAFile { path: path.to_owned(), kind })
    };
    // Merely opening a pipe would release a writer that waits on it.
    regular(fs::metadata(path))?;
    let flags = (OFlags::NONBLOCK | OFlags::NOCTTY).bits().cast_signed();
    let file = File::options().read(true).custom_flags(flags).open(path);
    let file = file.map_err(Error::io("open", path))?;
    let metadata = regular(file.metadata())?;
    Ok((file, metadata))
}

/// How many of a log's `last` bytes are an exit marker, with the empty line that comes before one.
fn exit_marker_len(last: &[u8]) -> usize {
    let text = last.trim_ascii_end();
    let start = memchr::memrchr(b'\n', text).map_or(0, |at| at + 1);
    let code = text[start..].strip_prefix(EXIT_MARKER).and_then(|code| str::from_utf8(code).ok());
    if code.is_none_or(|code| code.parse::<i32>().is_err()) {
        return 0;
    }
    let blank = match &last[..start] {
        [b'\n'] | [.., b'\n', b'\n'] => 1,
        [b'\r', b'\n'] | [.., b'\n', b'\r', b'\n'] => 2,
        _ => 0,
    };
    last.len() - start + blank
}
