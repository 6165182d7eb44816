//! Text in, markers and cleared text out.

mod config;
mod cut;
mod languages;
mod lex;
mod marker;
mod token;
mod wording;

use std::path::Path;

pub use config::{LanguageConfig, ScanConfig, ScanConfigError};
use cut::Cut;
use languages::{Dialect, Languages};
use lex::Comment;
pub use marker::{Kind, Marker, Note, Placement};
use token::Token;
use wording::{Saying, Wording};

const BOM: &[u8] = b"\xEF\xBB\xBF";
/// As in git, a NUL this early makes a file binary.
const BINARY_PROBE: usize = 8000;

/// Finds markers in the comments of source files, and clears them. It does no I/O.
#[derive(Clone, Debug)]
pub struct Scanner {
    token: Token,
    languages: Languages,
}

impl Default for Scanner {
    fn default() -> Self {
        Self { token: Token::default(), languages: Languages::built_in() }
    }
}

impl Scanner {
    /// A scanner with the user's token and languages.
    pub fn new(config: &ScanConfig) -> Result<Self, ScanConfigError> {
        let mut scanner = Self::default();
        scanner.languages.extend(&config.languages)?;
        if let Some(word) = &config.token {
            scanner.token = Token::new(word)?;
        }
        Ok(scanner)
    }

    /// The word before `!` and `?`, in lower case.
    pub fn token(&self) -> &str {
        self.token.as_str()
    }

    /// Whether a file of this name is worth reading: its language is known, or a `#!` line may tell.
    pub fn may_scan(&self, path: &Path) -> bool {
        languages::may_be_script(path) || self.languages.by_name(path).is_some()
    }

    /// The name of the file's language. Prose and data have none.
    pub fn language(&self, path: &Path, content: &[u8]) -> Option<&str> {
        Some(&self.languages.find(path, content.strip_prefix(BOM).unwrap_or(content))?.name)
    }

    /// Whether the bytes hold a token at all. Scans ask this first, and lex nothing if not.
    pub fn has_token(&self, content: &[u8]) -> bool {
        self.token.occurs_in(content)
    }

    /// The file's markers in order, without the bare ones.
    pub fn scan(&self, path: &Path, content: &[u8]) -> Vec<Marker> {
        let mut markers = self.scan_with_bare(path, content);
        markers.retain(|marker| marker.placement != Placement::Bare);
        markers
    }

    /// The file's markers in order, [bare](Placement::Bare) ones included.
    pub fn scan_with_bare(&self, path: &Path, content: &[u8]) -> Vec<Marker> {
        let source = self.has_token(content).then(|| self.lex(path, content)).flatten();
        source.map_or_else(Vec::new, |source| self.markers_in(path, &source))
    }

    /// The markers, bare ones included, the notes and the hidden marker, from one lexing.
    pub(crate) fn read(
        &self,
        path: &Path,
        content: &[u8],
    ) -> (Vec<Marker>, Vec<Note>, Option<usize>) {
        let source = self.token.word_occurs_in(content).then(|| self.lex(path, content)).flatten();
        let all = |it| (self.markers_in(path, it), self.notes_in(path, it), self.hidden_in(it));
        source.as_ref().map(all).unwrap_or_default()
    }

    fn markers_in(&self, path: &Path, source: &Source<'_>) -> Vec<Marker> {
        self.requests(source)
            .map(|Found { what: (kind, placement), line, text, code, .. }| Marker {
                kind,
                file: path.into(),
                line,
                text,
                code,
                placement,
            })
            .collect()
    }

    /// The first line that would hold a marker if it stood alone, in a file that ends inside a
    /// string or the like. One stray quote turns all that follows inside out, so the line may
    /// come before the string that is left open.
    pub fn hidden_marker(&self, path: &Path, content: &[u8]) -> Option<usize> {
        self.hidden_in(&self.has_token(content).then(|| self.lex(path, content))??)
    }

    fn hidden_in(&self, source: &Source<'_>) -> Option<usize> {
        let lexed =
            |src| Source { bom: b"", src, comments: source.dialect.comments(src), ..*source };
        let mut comments = source.comments.iter().map(|comment| &comment.span).peekable();
        let mut end = 0;
        let lines = (1..).zip(source.src.split_inclusive(|&byte| byte == b'\n'));
        // Perl and Ruby take the rest of the file for data on purpose.
        let is_code =
            |(_, line): &(_, &[u8])| !matches!(line.trim_ascii_end(), b"__END__" | b"__DATA__");
        let (number, line) = lines.take_while(is_code).find(|(_, line)| {
            let start = end;
            end += line.len();
            while comments.next_if(|span| span.end <= start).is_some() {}
            comments.peek().is_none_or(|span| span.start >= end)
                && self.has_token(line)
                && self.requests(&lexed(line.trim_ascii())).next().is_some()
        })?;
        // If everything is closed, the same line is a comment at the end of the file.
        let probe = [source.src, b"\n\n", line.trim_ascii()].concat();
        let last = source.dialect.comments(&probe).pop();
        last.is_none_or(|comment| comment.span.start < source.src.len()).then_some(number)
    }

    /// The file's context comments, in order.
    pub fn notes(&self, path: &Path, content: &[u8]) -> Vec<Note> {
        let source = self.token.word_occurs_in(content).then(|| self.lex(path, content)).flatten();
        source.map_or_else(Vec::new, |source| self.notes_in(path, &source))
    }

    fn notes_in(&self, path: &Path, source: &Source<'_>) -> Vec<Note> {
        self.context(source)
            .map(|Found { line, text, code, .. }| Note { file: path.into(), line, text, code })
            .collect()
    }

    /// The content without this marker's comment.
    ///
    /// The marker is found by its kind and text, wherever it has moved. Of several alike, the one
    /// beside the same code is taken, and then the nearest. `None` means that nothing may change:
    /// the marker is gone or edited, or without it the rest of the file would read differently.
    pub fn clear(&self, content: &[u8], marker: &Marker) -> Option<Vec<u8>> {
        let source = self.lex(&marker.file, content)?;
        let alike = self
            .requests(&source)
            .filter(|found| found.what.0 == marker.kind && found.text == marker.text);
        source.without(alike.min_by_key(|found| found.distance(&marker.code, marker.line))?)
    }

    /// The content without this note's comment, by the rules of [`clear`](Self::clear).
    pub fn clear_note(&self, content: &[u8], note: &Note) -> Option<Vec<u8>> {
        let source = self.lex(&note.file, content)?;
        let alike = self.context(&source).filter(|found| found.text == note.text);
        source.without(alike.min_by_key(|found| found.distance(&note.code, note.line))?)
    }

    fn lex<'a>(&'a self, path: &Path, content: &'a [u8]) -> Option<Source<'a>> {
        if content[..content.len().min(BINARY_PROBE)].contains(&0) {
            return None;
        }
        let (bom, src) = content.split_at(if content.starts_with(BOM) { BOM.len() } else { 0 });
        let dialect = self.languages.find(path, src)?;
        Some(Source { bom, src, dialect, comments: dialect.comments(src) })
    }

    fn requests(&self, source: &Source<'_>) -> impl Iterator<Item = Found<(Kind, Placement)>> {
        source.find(
            |body| self.token.occurs_in(body),
            |wording| {
                wording
                    .request(&self.token)
                    .map(|(kind, placement, saying)| ((kind, placement), saying))
            },
        )
    }

    fn context(&self, source: &Source<'_>) -> impl Iterator<Item = Found<()>> {
        source.find(
            |body| self.token.word_occurs_in(body),
            |wording| Some(((), wording.note(&self.token)?)),
        )
    }
}

/// A lexed file.
struct Source<'a> {
    bom: &'a [u8],
    src: &'a [u8],
    dialect: &'a Dialect,
    comments: Vec<Comment>,
}

/// A marker or a note, and how to take it out.
struct Found<T> {
    what: T,
    line: usize,
    text: String,
    code: String,
    cut: Cut,
    /// Its index among the comments.
    comment: usize,
}

impl<T> Found<T> {
    fn distance(&self, code: &str, line: usize) -> (bool, usize) {
        (self.code != code, self.line.abs_diff(line))
    }
}

impl Source<'_> {
    /// What `read` finds in the comments that are `promising`.
    fn find<T>(
        &self,
        promising: impl Fn(&[u8]) -> bool,
        read: impl Fn(&Wording) -> Option<(T, Saying)>,
    ) -> impl Iterator<Item = Found<T>> {
        let (mut line, mut counted) = (1, 0);
        self.comments.iter().enumerate().filter_map(move |(index, comment)| {
            if !promising(&self.src[comment.body.clone()]) {
                return None;
            }
            let (what, Saying { text, at, part }) = read(&Wording::of(self.src, comment))?;
            line += memchr::memchr_iter(b'\n', &self.src[counted..at]).count();
            counted = at;
            let cut = match part {
                Some(part) => Cut::part(self.src, comment, part),
                None => Cut::comment(self.src, &self.comments, index),
            };
            Some(Found { what, line, text, code: cut.code(self.src), cut, comment: index })
        })
    }

    /// Makes the cut, if every other comment is then still what it was. Where the two sides would
    /// form a delimiter, as `(` and `*` do in OCaml, a space goes between them.
    fn without<T>(&self, Found { mut cut, comment, .. }: Found<T>) -> Option<Vec<u8>> {
        let others = self.comments.iter().enumerate().filter(|&(index, _)| index != comment);
        let others: Vec<_> =
            others.map(|(_, other)| self.src[other.body.clone()].trim_ascii()).collect();
        [cut.filler, b" "].into_iter().find_map(|filler| {
            cut.filler = filler;
            let cleared = cut.apply(self.src);
            let mut left = self.dialect.comments(&cleared);
            if cut.leaves_comment && comment < left.len() {
                left.remove(comment);
            }
            let unchanged = left
                .iter()
                .map(|other| cleared[other.body.clone()].trim_ascii())
                .eq(others.iter().copied());
            unchanged.then(|| [self.bom, &cleared].concat())
        })
    }
}
