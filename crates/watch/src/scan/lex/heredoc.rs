//! Here-documents: a tag on one line, and a body on the lines after it.

use super::Lexer;
use super::context::{is_blank, is_gap, is_word};

#[derive(Clone, Copy, Debug)]
pub(super) struct Heredoc<'a> {
    tag: &'a [u8],
    indent: Indent,
}

/// What may stand before the closing tag.
#[derive(Clone, Copy, Debug)]
enum Indent {
    None,
    Tabs,
    Any,
}

impl Heredoc<'_> {
    fn ends_at(&self, line: &[u8]) -> bool {
        match self.indent {
            Indent::None => line == self.tag,
            Indent::Tabs => line
                .strip_suffix(self.tag)
                .is_some_and(|indent| indent.iter().all(|&byte| byte == b'\t')),
            Indent::Any => line.trim_ascii() == self.tag,
        }
    }
}

/// At the end of a line, passes over the bodies that it announced.
pub(super) fn bodies(lexer: &mut Lexer<'_>) {
    for heredoc in std::mem::take(&mut lexer.heredocs) {
        lexer.next_line();
        while !lexer.done() && !heredoc.ends_at(lexer.rest_of_line()) {
            lexer.next_line();
        }
        lexer.pos = lexer.line_end();
    }
}

/// The tag `offset` ahead, quoted or made of `bare` bytes, and the offset of its end.
fn tag<'a>(lexer: &Lexer<'a>, offset: usize, bare: fn(u8) -> bool) -> Option<(&'a [u8], usize)> {
    let first = lexer.peek(offset);
    if b"'\"`".contains(&first) {
        let tag = lexer.run_of(offset + 1, |byte| byte != first && byte != b'\n');
        let end = offset + 1 + tag.len();
        return (lexer.peek(end) == first).then_some((tag, end + 1));
    }
    let offset = offset + usize::from(first == b'\\');
    let tag = lexer.run_of(offset, bare);
    (!tag.is_empty()).then_some((tag, offset + tag.len()))
}

fn announce(lexer: &mut Lexer<'_>, offset: usize, indent: Indent, bare: fn(u8) -> bool) -> bool {
    let Some((tag, end)) = tag(lexer, offset, bare) else { return false };
    lexer.heredocs.push(Heredoc { tag, indent });
    lexer.advance(end);
    true
}

/// `<<TAG`, `<<-TAG` and `<< 'TAG'`.
pub fn shell(lexer: &mut Lexer<'_>) -> bool {
    let (offset, indent) =
        if lexer.peek(2) == b'-' { (3, Indent::Tabs) } else { (2, Indent::None) };
    let offset = offset + lexer.run_of(offset, is_blank).len();
    announce(lexer, offset, indent, |byte| !is_gap(byte) && !b";&|<>()'\"`".contains(&byte))
}

/// `<<TAG`, `<<-TAG` and `<<~TAG`, in languages where `<<` is also an operator.
pub fn beside_shift(lexer: &mut Lexer<'_>) -> bool {
    let (offset, indent) =
        if b"-~".contains(&lexer.peek(2)) { (3, Indent::Any) } else { (2, Indent::None) };
    let Some((name, end)) = tag(lexer, offset, is_word) else { return false };
    if lexer.peek(offset).is_ascii_digit() || name == b"self" {
        return false;
    }
    // `list <<item` looks the same, but no later line holds `item` alone.
    let start = lexer.pos;
    let heredoc = Heredoc { tag: name, indent };
    let mut closed = false;
    while !closed && !lexer.done() {
        lexer.next_line();
        closed = heredoc.ends_at(lexer.rest_of_line());
    }
    lexer.pos = start;
    let is_heredoc = closed || matches!(indent, Indent::Any);
    if is_heredoc {
        lexer.heredocs.push(heredoc);
        lexer.advance(end);
    }
    is_heredoc
}

/// Perl also allows a space before a quoted tag.
pub fn perl(lexer: &mut Lexer<'_>) -> bool {
    match lexer.run_of(2, is_blank).len() {
        0 => beside_shift(lexer),
        spaces => announce(lexer, 2 + spaces, Indent::None, |_| false),
    }
}

/// HCL's `<<TAG` and `<<-TAG`, whose end may be indented either way.
pub fn hcl(lexer: &mut Lexer<'_>) -> bool {
    announce(lexer, 2 + usize::from(lexer.peek(2) == b'-'), Indent::Any, |byte| {
        is_word(byte) || byte == b'-'
    })
}

/// Vim's `=<< [trim] [eval] TAG`.
pub fn vim(lexer: &mut Lexer<'_>) -> bool {
    let mut offset = 3;
    loop {
        offset += lexer.run_of(offset, is_blank).len();
        match lexer.run_of(offset, is_word) {
            b"trim" | b"eval" => offset += 4,
            _ => return announce(lexer, offset, Indent::Any, is_word),
        }
    }
}

/// PHP's `<<<TAG`, where code may follow the closing tag.
pub fn php(lexer: &mut Lexer<'_>) -> bool {
    let Some((tag, _)) = tag(lexer, 3 + lexer.run_of(3, is_blank).len(), is_word) else {
        return false;
    };
    while !lexer.done() {
        lexer.next_line();
        lexer.advance(lexer.run_of(0, is_blank).len());
        if lexer.run_of(0, is_word) == tag {
            lexer.advance(tag.len());
            break;
        }
    }
    true
}
