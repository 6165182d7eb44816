//! The pieces of a word before it is expanded, and the shell's escapes.

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    /// Unquoted text, which can be a keyword or the start of an assignment.
    Bare(String),
    Quoted(String),
    /// `$NAME`, `${NAME}` or `${NAME:-default}`, as written.
    Variable {
        source: String,
        quoted: bool,
    },
    /// `$(script)` or the same in backticks.
    Output {
        script: String,
        quoted: bool,
    },
    /// Arithmetic, a test, an array and the like, with the scripts that run inside it.
    Opaque {
        source: String,
        scripts: Vec<String>,
    },
}

pub type Parts = Vec<Part>;

/// The text of a word that has no quotes or expansions.
pub fn bare(parts: &[Part]) -> Option<&str> {
    match parts {
        [Part::Bare(text)] => Some(text),
        _ => None,
    }
}

/// The length of the variable name that `text` starts with.
pub fn name_length(text: &str) -> usize {
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}

/// Splits `NAME=value` and `NAME+=value`; the name keeps its `+`.
pub fn assignment(text: &str) -> Option<(&str, &str)> {
    let (name, value) = text.split_once('=')?;
    let (plain, suffix) = name.split_at(name_length(name));
    let is_name = plain.starts_with(|first: char| !first.is_ascii_digit());
    (is_name && (matches!(suffix, "" | "+") || suffix.starts_with('['))).then_some((name, value))
}

/// Removes the backslash before each of `special`, and continued line ends.
pub fn unescape(text: &str, special: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match chars.next_if(|&next| c == '\\' && (next == '\n' || special.contains(next))) {
            Some('\n') => {}
            escaped => plain.push(escaped.unwrap_or(c)),
        }
    }
    plain
}

/// Decodes the escapes of `$'…'` and of printf.
pub fn decode(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, escape)) = rest.split_once('\\') {
        plain.push_str(before);
        let number = |skip: usize, most: usize, radix: u32| {
            let digits = escape[skip..].chars().take(most).take_while(|c| c.is_digit(radix));
            let end = skip + digits.count();
            Some((char::from_u32(u32::from_str_radix(&escape[skip..end], radix).ok()?)?, end))
        };
        let decoded = match escape.chars().next() {
            Some('n') => Some(('\n', 1)),
            Some('t') => Some(('\t', 1)),
            Some('r') => Some(('\r', 1)),
            Some('e' | 'E') => Some(('\x1b', 1)),
            Some(c @ ('\\' | '\'' | '"')) => Some((c, 1)),
            Some('x') => number(1, 2, 16),
            Some('u') => number(1, 4, 16),
            _ => number(0, 3, 8),
        };
        let (c, length) = decoded.unwrap_or(('\\', 0));
        plain.push(c);
        rest = &escape[length..];
    }
    plain + rest
}

/// The parts of a here-document whose delimiter is not quoted. The grammar is no help here: it
/// overlooks backticks, and substitutions at the start of an indented line.
pub fn interpolate(body: &str) -> Parts {
    let mut parts = Vec::new();
    let (mut start, mut at) = (0, 0);
    while at < body.len() {
        let (part, end) = match body.as_bytes()[at..] {
            [b'\\', ..] => (None, at + 2),
            [b'`', ..] => output(body, at + 1, b'`'),
            [b'$', b'(', b'(', ..] => (None, at + 3),
            [b'$', b'(', ..] => output(body, at + 2, b')'),
            [b'$', ..] => variable(body, at),
            _ => (None, at + 1),
        };
        if let Some(part) = part {
            parts.extend([Part::Quoted(unescape(&body[start..at], "$`\\")), part]);
            start = end;
        }
        at = end;
    }
    parts.push(Part::Quoted(unescape(&body[start..], "$`\\")));
    parts
}

fn variable(body: &str, at: usize) -> (Option<Part>, usize) {
    let braced = body[at..].starts_with("${");
    let name = at + 1 + usize::from(braced);
    let end = name + name_length(&body[name..]);
    if end == name {
        return (None, end);
    }
    let end = end + usize::from(braced && body[end..].starts_with('}'));
    (Some(Part::Variable { source: body[at..end].to_owned(), quoted: true }), end)
}

fn output(body: &str, start: usize, close: u8) -> (Option<Part>, usize) {
    let (mut depth, mut escaped) = (0_usize, false);
    for (at, byte) in (start..).zip(body[start..].bytes()) {
        match byte {
            _ if escaped => {}
            _ if byte == close && depth == 0 => {
                let script = body[start..at].to_owned();
                return (Some(Part::Output { script, quoted: true }), at + 1);
            }
            b'(' if close == b')' => depth += 1,
            b')' if close == b')' => depth -= 1,
            _ => {}
        }
        escaped = !escaped && byte == b'\\';
    }
    (None, body.len())
}
