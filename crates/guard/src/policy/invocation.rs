//! A command's arguments, sorted into options and operands.

use std::ops::Range;

use crate::shell::{Argument, Word, arguments, listed};

pub struct Invocation<'a> {
    /// Up to `--`.
    pub operands: Vec<&'a Word>,
    pub words: &'a [Word],
    options: Vec<(&'a str, Option<Word>, Range<usize>)>,
}

impl<'a> Invocation<'a> {
    /// `valued` lists the options that take a value. All lists have spaces between their entries.
    pub fn new(words: &'a [Word], valued: &'a str) -> Self {
        let (mut operands, mut options, mut start) = (Vec::new(), Vec::new(), 0);
        for argument in arguments(words, valued) {
            start = match argument {
                Argument::Option { name, value, end } => {
                    options.push((name, value, start..end));
                    end
                }
                Argument::Operand(at, word) => {
                    operands.push(word);
                    at + 1
                }
                Argument::Separator(_) => break,
            };
        }
        Self { operands, words, options }
    }

    /// The text of an operand, empty past the last.
    pub fn operand(&self, index: usize) -> &'a str {
        self.operands.get(index).map_or("", |word| word.text())
    }

    /// Whether the operands start with these words.
    pub fn is(&self, verbs: &str) -> bool {
        verbs.split(' ').enumerate().all(|(index, verb)| self.operand(index) == verb)
    }

    /// The last of the options `names`, as that is the one that counts.
    fn last(&self, names: &str) -> Option<Option<&Word>> {
        let found = self.options.iter().rfind(|(name, ..)| listed(names, name));
        found.map(|(_, value, _)| value.as_ref())
    }

    /// An empty value is none.
    pub fn value(&self, names: &str) -> Option<&Word> {
        self.last(names)?.filter(|value| !value.text().is_empty())
    }

    /// Whether a switch is surely on: `--dry-run` or `--dry-run=server`, but not `--dry-run=none`.
    pub fn has(&self, names: &str) -> bool {
        let is_on = |text| listed("true True TRUE t T 1 client server", text);
        self.last(names).is_some_and(|value| value.is_none_or(|v| v.known().is_some_and(is_on)))
    }

    pub fn wants_help(&self) -> bool {
        self.has("-h --help")
    }

    /// The words without the options `names`.
    pub fn without(&self, names: &str) -> impl Iterator<Item = &'a Word> + use<'a> {
        let mut is_kept = vec![true; self.words.len()];
        for (.., span) in self.options.iter().filter(|(name, ..)| listed(names, name)) {
            is_kept[span.clone()].fill(false);
        }
        self.words.iter().zip(is_kept).filter_map(|(word, is_kept)| is_kept.then_some(word))
    }
}
