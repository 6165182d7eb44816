//! Tells a program's options from its operands.

use super::{Word, listed};

/// One argument of a command, or two if an option takes the next as its value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument<'a> {
    /// `-n`, `--name`, `--name=value`, `--name value` or `-nvalue`.
    Option {
        /// With its dashes.
        name: &'a str,
        /// Its value, if it has one.
        value: Option<Word>,
        /// The position of the word after it.
        end: usize,
    },
    /// Anything else, with its position among the words.
    Operand(usize, &'a Word),
    /// `--`, with its position. All that follows is an operand.
    Separator(usize),
}

/// Reads `words` as getopt would. `valued` lists the options that take a value, with spaces
/// between them. In a cluster such as `-Eu root`, only an option with a value is picked out.
pub fn arguments<'a>(words: &'a [Word], valued: &'a str) -> impl Iterator<Item = Argument<'a>> {
    let count = words.len();
    let mut words = words.iter().enumerate();
    let mut separated = false;
    std::iter::from_fn(move || {
        let (index, word) = words.next()?;
        let text = word.text();
        if separated || text.len() < 2 || !text.starts_with('-') {
            return Some(Argument::Operand(index, word));
        }
        if text == "--" {
            separated = true;
            return Some(Argument::Separator(index));
        }
        let mut next = || words.next().map(|(_, value)| value.clone());
        let short =
            |letter: &str| valued.split(' ').find(|name| name.strip_prefix('-') == Some(letter));
        let letters = text.bytes().skip(1).take(4).take_while(u8::is_ascii_alphanumeric).count();
        let in_cluster =
            || (1..=letters).find_map(|at| Some((short(&text[at..=at])?, &text[at + 1..])));
        let (name, value) = if listed(valued, text) {
            (text, next())
        } else if let Some((name, attached)) = in_cluster() {
            let value = attached.strip_prefix('=').unwrap_or(attached);
            (name, if attached.is_empty() { next() } else { Some(word.with_text(value)) })
        } else if let Some((name, value)) = text.split_once('=') {
            (name, Some(word.with_text(value)))
        } else {
            (text, None)
        };
        Some(Argument::Option { name, value, end: count - words.len() })
    })
}
