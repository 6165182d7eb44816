//! Bounded views of output that has no bound.

/// The most of an error message or of stderr that reaches a report.
const MESSAGE_LIMIT: usize = 2048;

/// The start and the end of a stream.
pub(super) struct Excerpt {
    each_end: usize,
    head: Vec<u8>,
    tail: Vec<u8>,
    total: u64,
}

impl Excerpt {
    pub fn new(limit: usize) -> Self {
        Self { each_end: limit / 2, head: Vec::new(), tail: Vec::new(), total: 0 }
    }

    pub fn for_errors() -> Self {
        Self::new(MESSAGE_LIMIT)
    }

    pub fn for_final_message() -> Self {
        Self::new(256 * 1024)
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        let (head, rest) = bytes.split_at(bytes.len().min(self.each_end - self.head.len()));
        self.head.extend(head);
        self.tail.extend(rest);
        if self.tail.len() > 2 * self.each_end {
            self.tail.drain(..self.tail.len() - self.each_end);
        }
    }

    pub fn text(&self) -> String {
        let tail = &self.tail[self.tail.len().saturating_sub(self.each_end)..];
        // No line break around the gap: a cut must not move text to the start of a line.
        let gap = match self.total - (self.head.len() + tail.len()) as u64 {
            0 => String::new(),
            omitted => format!(" [{omitted} bytes omitted] "),
        };
        String::from_utf8_lossy(&[&self.head, gap.as_bytes(), tail].concat()).into_owned()
    }
}

/// An error message at a size fit for a report, without colour codes.
pub(super) fn capped(message: &str) -> String {
    let mut excerpt = Excerpt::for_errors();
    for line in message.trim().split_inclusive('\n') {
        excerpt.push(anstream::adapter::strip_str(line).to_string().as_bytes());
    }
    excerpt.text()
}

/// Splits a stream into lines, each cut off at a limit.
pub(super) struct Lines {
    limit: usize,
    pending: Vec<u8>,
}

impl Lines {
    pub fn new(limit: usize) -> Self {
        Self { limit, pending: Vec::new() }
    }

    pub fn push(&mut self, mut bytes: &[u8], mut each: impl FnMut(&str)) {
        while let Some(end) = memchr::memchr(b'\n', bytes) {
            self.hold(&bytes[..end]);
            self.flush(&mut each);
            bytes = &bytes[end + 1..];
        }
        self.hold(bytes);
    }

    /// Hands over all the finished lines as one, so that a flood costs no work per line.
    pub fn push_block(&mut self, mut bytes: &[u8], each: impl FnMut(&str)) {
        if let Some(end) = memchr::memrchr(b'\n', bytes) {
            self.hold(&bytes[..end]);
            self.flush(each);
            bytes = &bytes[end + 1..];
        }
        self.hold(bytes);
    }

    /// Hands over the line in progress.
    pub fn flush(&mut self, mut each: impl FnMut(&str)) {
        if !self.pending.is_empty() {
            each(&String::from_utf8_lossy(&self.pending));
            self.pending.clear();
        }
    }

    fn hold(&mut self, bytes: &[u8]) {
        let room = self.limit - self.pending.len();
        self.pending.extend(&bytes[..bytes.len().min(room)]);
    }
}
