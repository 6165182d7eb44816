//! The latest updates of a run, on disk for `zzz attach`. Nothing depends on them being kept.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::Update;

const FILE: &str = "feed.jsonl";
const LARGEST_BYTES: usize = 1 << 20;

pub struct FeedWriter {
    path: PathBuf,
    file: Option<File>,
    written: usize,
    last_status: String,
}

impl FeedWriter {
    pub fn create(run_dir: &Path) -> Self {
        let path = run_dir.join(FILE);
        Self { file: File::create(&path).ok(), path, written: 0, last_status: String::new() }
    }

    pub fn write(&mut self, update: &Update) {
        let Ok(mut line) = bee::terminal::json_line(update) else { return };
        if matches!(update, Update::Status(_)) {
            self.last_status.clone_from(&line);
        }
        if self.written > LARGEST_BYTES {
            (self.file, self.written) = (File::create(&self.path).ok(), 0);
            line.insert_str(0, &self.last_status);
        }
        self.written += line.len();
        self.file.take_if(|file| file.write_all(line.as_bytes()).is_err());
    }
}

pub struct FeedReader {
    path: PathBuf,
    offset: u64,
}

impl FeedReader {
    pub fn new(run_dir: &Path) -> Self {
        Self { path: run_dir.join(FILE), offset: 0 }
    }

    /// The updates since the last call.
    pub fn read(&mut self) -> Vec<Update> {
        let mut bytes = Vec::new();
        let _ = File::open(&self.path).and_then(|mut file| {
            if file.metadata()?.len() < self.offset {
                self.offset = 0;
            }
            file.seek(SeekFrom::Start(self.offset))?;
            file.read_to_end(&mut bytes)
        });
        bytes.truncate(memchr::memrchr(b'\n', &bytes).map_or(0, |end| end + 1));
        self.offset += bytes.len() as u64;
        bytes
            .split(|&byte| byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect()
    }
}
