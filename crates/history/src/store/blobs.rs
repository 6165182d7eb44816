//! Contents, named by their hash and kept as compressed chunks, so that no file is ever in memory
//! whole.

use std::io::{self, Read, Seek, Write};

use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress};
use rusqlite::OptionalExtension;

use crate::{Blob, Error, Result, Store, Transaction};

const CHUNK: usize = 256 * 1024;
/// The last byte of a chunk says how the rest is kept.
const PLAIN: u8 = 0;
const DEFLATED: u8 = 1;

/// Content that is hashed and compressed already. Making it needs no store, so many threads can do
/// so at once.
#[derive(Clone, Debug)]
pub struct Packed {
    blob: Blob,
    chunks: Vec<Vec<u8>>,
}

impl Packed {
    /// Hashes and compresses `bytes`.
    pub fn new(bytes: &[u8]) -> Self {
        Self { blob: Blob::of(bytes), chunks: bytes.chunks(CHUNK).map(pack).collect() }
    }

    /// The content's name.
    pub fn blob(&self) -> Blob {
        self.blob
    }
}

fn pack(plain: &[u8]) -> Vec<u8> {
    let mut chunk = Vec::with_capacity(plain.len() + 1);
    // A new one each time: one that ran out of room writes a broken stream after `reset`.
    let status = Compress::new(Compression::fast(), false).compress_vec(
        plain,
        &mut chunk,
        FlushCompress::Finish,
    );
    if matches!(status, Ok(flate2::Status::StreamEnd)) && chunk.len() < plain.len() {
        chunk.push(DEFLATED);
    } else {
        chunk.clear();
        chunk.extend_from_slice(plain);
        chunk.push(PLAIN);
    }
    chunk
}

fn unpack<'a>(chunk: &'a [u8], buffer: &'a mut Vec<u8>) -> Option<&'a [u8]> {
    match chunk {
        [plain @ .., PLAIN] => Some(plain),
        [deflated @ .., DEFLATED] => {
            buffer.clear();
            Decompress::new(false)
                .decompress_vec(deflated, buffer, FlushDecompress::Finish)
                .ok()?;
            Some(buffer)
        }
        _ => None,
    }
}

impl Store {
    /// The bytes of `blob`, checked against its hash.
    pub fn read(&self, blob: Blob) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.stream(blob, &mut bytes)?;
        Ok(bytes)
    }

    /// Writes the bytes of `blob` to `out` in constant memory. Of damaged content, nothing is
    /// written.
    pub fn copy(&self, blob: Blob, mut out: impl Write) -> Result<()> {
        self.consistently(|| {
            self.stream(blob, &mut io::sink())?;
            self.stream(blob, &mut out)
        })
    }

    /// Whether the store has `blob`, undamaged. This reads all of it.
    pub fn holds(&self, blob: Blob) -> Result<bool> {
        match self.stream(blob, &mut io::sink()) {
            Err(Error::Damaged(_)) => Ok(false),
            other => other.map(|()| true),
        }
    }

    /// Damage shows only at the end, so what `out` was given counts for nothing after an error.
    pub(crate) fn stream(&self, blob: Blob, out: &mut dyn Write) -> Result<()> {
        let mut query = self.sql().prepare_cached(
            "SELECT data FROM chunks WHERE blob = (SELECT id FROM blobs WHERE hash = ?)
             ORDER BY position",
        )?;
        let mut rows = query.query([blob.hash])?;
        let mut hasher = blake3::Hasher::new();
        let mut buffer = Vec::with_capacity(blob.size.min(CHUNK as u64) as usize);
        while let Some(row) = rows.next()? {
            let plain = row.get_ref(0)?.as_blob().ok().and_then(|chunk| unpack(chunk, &mut buffer));
            let plain = plain.ok_or(Error::Damaged(blob.hash))?;
            (self.progress)();
            hasher.update(plain);
            out.write_all(plain).map_err(Error::Stream)?;
        }
        if hasher.finalize() == blob.hash.0 { Ok(()) } else { Err(Error::Damaged(blob.hash)) }
    }
}

/// Storing content again costs no space, and mends a copy that was damaged.
impl Transaction<'_> {
    /// Stores `bytes`.
    pub fn put(&self, bytes: &[u8]) -> Result<Blob> {
        let blob = Blob::of(bytes);
        if !self.holds(blob)? {
            self.insert(blob, bytes.chunks(CHUNK).map(pack))?;
        }
        Ok(blob)
    }

    /// Stores content that was packed beforehand.
    pub fn put_packed(&self, packed: &Packed) -> Result<Blob> {
        if !self.holds(packed.blob)? {
            self.insert(packed.blob, &packed.chunks)?;
        }
        Ok(packed.blob)
    }

    /// Stores all of a file in constant memory. Unlike [`put_reader`](Self::put_reader), it writes
    /// nothing if the content is there.
    pub fn put_file(&self, mut file: impl Read + Seek) -> Result<Blob> {
        file.rewind().map_err(Error::Stream)?;
        let blob = Blob::of_reader(&mut file).map_err(Error::Stream)?;
        if self.holds(blob)? {
            return Ok(blob);
        }
        file.rewind().map_err(Error::Stream)?;
        self.put_reader(file)
    }

    /// Stores all that `reader` yields, in constant memory.
    pub fn put_reader(&self, mut reader: impl Read) -> Result<Blob> {
        let mut plain = Vec::with_capacity(CHUNK);
        let mut fill = |plain: &mut Vec<u8>| {
            plain.clear();
            reader.by_ref().take(CHUNK as u64).read_to_end(plain).map_err(Error::Stream)
        };
        if fill(&mut plain)? < CHUNK {
            return self.put(&plain);
        }
        let row = self.unnamed_blob()?;
        let mut hasher = blake3::Hasher::new();
        let mut position = 0;
        while !plain.is_empty() {
            hasher.update(&plain);
            self.append(row, position, &pack(&plain))?;
            position += 1;
            fill(&mut plain)?;
        }
        let blob = Blob { hash: hasher.finalize().into(), size: hasher.count() };
        self.name(row, blob)?;
        Ok(blob)
    }

    /// Copies `blob` from another store as it is kept there.
    pub(crate) fn import(&self, source: &Store, blob: Blob) -> Result<()> {
        let find = "SELECT id FROM blobs WHERE hash = ?";
        let theirs: Option<i64> =
            source.sql().query_row(find, [blob.hash], |row| row.get(0)).optional()?;
        if self.holds(blob)? {
            return Ok(());
        }
        let mut query =
            source.sql().prepare_cached("SELECT position, data FROM chunks WHERE blob = ?")?;
        let mut chunks = query.query([theirs])?;
        let row = self.unnamed_blob()?;
        while let Some(chunk) = chunks.next()? {
            self.append(row, chunk.get(0)?, &chunk.get::<_, Vec<u8>>(1)?)?;
        }
        self.name(row, blob)
    }

    fn insert(&self, blob: Blob, chunks: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<()> {
        let row = self.unnamed_blob()?;
        for (position, chunk) in (0..).zip(chunks) {
            self.append(row, position, chunk.as_ref())?;
        }
        self.name(row, blob)
    }

    fn unnamed_blob(&self) -> Result<i64> {
        Ok(self.sql().prepare_cached("INSERT INTO blobs (size) VALUES (0)")?.insert([])?)
    }

    fn append(&self, row: i64, position: i64, chunk: &[u8]) -> Result<()> {
        (self.progress)();
        self.sql()
            .prepare_cached("INSERT INTO chunks VALUES (?, ?, ?)")?
            .execute((row, position, chunk))?;
        Ok(())
    }

    fn name(&self, row: i64, blob: Blob) -> Result<()> {
        self.sql().prepare_cached("DELETE FROM blobs WHERE hash = ?")?.execute([blob.hash])?;
        let mut update =
            self.sql().prepare_cached("UPDATE blobs SET hash = ?, size = ? WHERE id = ?")?;
        update.execute((blob.hash, blob.size.cast_signed(), row))?;
        Ok(())
    }
}
