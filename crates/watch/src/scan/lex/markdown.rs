//! Markdown, whose only comments are HTML's, outside code of any kind.

use super::context::{is_blank, is_gap};
use super::{Lexer, javascript, markup};

/// The kind of block that the line before belongs to.
#[derive(Clone, Copy, PartialEq)]
enum Block {
    None,
    Paragraph,
    Html,
    Fence { byte: u8, len: usize },
}

/// A block that holds other blocks.
#[derive(Clone, Copy)]
enum Container {
    Quote,
    /// A list item, whose content is indented by this much more.
    Item(usize),
}

/// The start of a line, read column by column.
#[derive(Default)]
struct Margin {
    /// Columns of whitespace that are passed, but that no container has claimed.
    spare: usize,
    column: usize,
}

impl Margin {
    fn pass_blanks(&mut self, lexer: &mut Lexer<'_>) {
        while is_blank(lexer.peek(0)) {
            let width = if lexer.peek(0) == b'\t' { 4 - self.column % 4 } else { 1 };
            self.spare += width;
            self.column += width;
            lexer.pos += 1;
        }
    }

    fn pass_mark(&mut self, lexer: &mut Lexer<'_>, len: usize) {
        lexer.advance(len);
        self.column += len;
        self.spare = 0;
        self.pass_blanks(lexer);
    }

    fn continues(&mut self, lexer: &mut Lexer<'_>, container: Container) -> bool {
        match container {
            Container::Quote if self.spare < 4 && lexer.peek(0) == b'>' => {
                self.pass_mark(lexer, 1);
                self.spare = self.spare.saturating_sub(1);
            }
            Container::Item(width) if self.spare >= width => self.spare -= width,
            Container::Item(_) if is_gap(lexer.peek(0)) => {}
            _ => return false,
        }
        true
    }

    fn opens(&mut self, lexer: &mut Lexer<'_>) -> Option<Container> {
        if self.continues(lexer, Container::Quote) {
            return Some(Container::Quote);
        }
        let digits = lexer.run_of(0, |byte| byte.is_ascii_digit()).len();
        let marks: &[u8] = if digits == 0 { b"-+*" } else { b".)" };
        if self.spare >= 4
            || !marks.contains(&lexer.peek(digits))
            || !is_gap(lexer.peek(digits + 1))
        {
            return None;
        }
        let width = self.spare + digits + 1;
        self.pass_mark(lexer, digits + 1);
        let padding = if (1..=4).contains(&self.spare) { self.spare } else { 1 };
        self.spare = self.spare.saturating_sub(padding);
        Some(Container::Item(width + padding))
    }
}

pub fn document(lexer: &mut Lexer<'_>) {
    blocks(lexer, false);
}

/// MDX also has JSX's `{/* … */}`.
pub fn mdx(lexer: &mut Lexer<'_>) {
    lexer.rules = crate::scan::languages::JAVASCRIPT;
    blocks(lexer, true);
}

fn blocks(lexer: &mut Lexer<'_>, jsx: bool) {
    if let Some(end) = markup::front_matter(lexer) {
        lexer.pos = end;
        lexer.next_line();
    }
    let (mut containers, mut block) = (Vec::new(), Block::None);
    while !lexer.done() {
        let mut margin = Margin::default();
        margin.pass_blanks(lexer);
        lexer.charge(containers.len());
        let kept =
            containers.iter().take_while(|&&container| margin.continues(lexer, container)).count();
        if let Block::Fence { byte, len } = block
            && kept == containers.len()
        {
            let line = lexer.rest_of_line().trim_ascii_end();
            if margin.spare < 4 && line.len() >= len && line.iter().all(|&next| next == byte) {
                block = Block::None;
            }
        } else {
            let opened: Vec<_> = std::iter::from_fn(|| margin.opens(lexer)).collect();
            let same_containers = opened.is_empty() && kept == containers.len();
            let continued = match block {
                Block::Paragraph if opened.is_empty() => block,
                Block::Html if same_containers => block,
                _ => Block::None,
            };
            block = leaf(lexer, continued, margin.spare >= 4 && !jsx);
            // A paragraph's later lines need not repeat the margin.
            if !(continued == Block::Paragraph && block == Block::Paragraph) {
                containers.truncate(kept);
                containers.extend(opened);
            }
            if matches!(block, Block::Paragraph | Block::Html) {
                let first = lexer.rest();
                inline(lexer, jsx);
                if continued != Block::Html
                    && (first.starts_with(b"#") || first.starts_with(b"<!--"))
                {
                    block = Block::None;
                }
            }
        }
        lexer.next_line();
    }
}

/// The kind of block that the rest of the line is. Indented code has none.
fn leaf(lexer: &Lexer<'_>, continued: Block, indented: bool) -> Block {
    let byte = lexer.peek(0);
    let len = lexer.run_of(0, |next| next == byte).len();
    match byte {
        _ if is_gap(byte) => Block::None,
        _ if indented => continued,
        b'~' if len >= 3 => Block::Fence { byte, len },
        b'`' if len >= 3 && !lexer.rest_of_line()[len..].contains(&b'`') => {
            Block::Fence { byte, len }
        }
        b'=' | b'-' if len == lexer.rest_of_line().trim_ascii_end().len() => Block::None,
        b'<' => Block::Html,
        _ if continued == Block::Html => Block::Html,
        _ => Block::Paragraph,
    }
}

/// Lexes to the end of the line, or of the line on which a span that starts here ends.
fn inline(lexer: &mut Lexer<'_>, jsx: bool) {
    while !lexer.done() && !b"\r\n".contains(&lexer.peek(0)) {
        match lexer.peek(0) {
            b'\\' if lexer.peek(1).is_ascii_punctuation() => lexer.advance(2),
            b'`' => code_span(lexer),
            b'{' if jsx => javascript::child_expression(lexer),
            b'<' if lexer.at("<!--") => markup::comment(lexer),
            b'<' => html(lexer),
            _ => lexer.pos += 1,
        }
    }
}

/// Passes over backticks, and through their partner if the paragraph has one.
fn code_span(lexer: &mut Lexer<'_>) {
    let ticks = lexer.run_of(0, |byte| byte == b'`').len();
    lexer.advance(ticks);
    let mut offset = 0;
    while !lexer.done() {
        offset += lexer.run_of(offset, |byte| byte != b'`' && byte != b'\n').len();
        let run = lexer.run_of(offset, |byte| byte == b'`').len();
        lexer.charge(1);
        if run == ticks {
            return lexer.advance(offset + run);
        }
        offset += run.max(1);
        if run == 0 {
            offset += lexer.run_of(offset, is_blank).len();
            let next = lexer.rest().get(offset..).unwrap_or_default();
            let starts = ["```", "~~~", "<!--", "# ", "## ", "- ", "* "];
            if is_gap(lexer.peek(offset))
                || starts.iter().any(|start| next.starts_with(start.as_bytes()))
            {
                return;
            }
        }
    }
}

/// Passes over a tag that ends on its line, and over an element that holds code.
fn html(lexer: &mut Lexer<'_>) {
    let name = lexer.run_of(1, |byte| byte.is_ascii_alphanumeric());
    if matches!(name, b"script" | b"style" | b"textarea" | b"pre" | b"code")
        && let Some(end) = lexer.find(&[b"</", name].concat())
    {
        lexer.pos = end;
        return;
    }
    let mut quote = None;
    let line = if name.is_empty() { &[] } else { &lexer.rest_of_line()[1..] };
    let end = line.iter().position(|&byte| {
        if quote.take_if(|quote| *quote == byte).is_none()
            && quote.is_none()
            && b"\"'".contains(&byte)
        {
            quote = Some(byte);
        }
        quote.is_none() && b"<>`".contains(&byte)
    });
    lexer.advance(1 + end.unwrap_or(0));
}
