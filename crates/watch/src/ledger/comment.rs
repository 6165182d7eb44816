//! Recognising a comment again after its file has changed.

use std::collections::HashMap;
use std::hash::Hash;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Kind, Marker, Note, Placement, Scanner};

/// Bytes kept of the line below a comment.
const BELOW_LIMIT: usize = 120;

/// A marker or a note, apart from its file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Comment {
    pub role: Role,
    pub line: usize,
    pub text: String,
    pub code: String,
    /// The next line that is not blank. With `code`, it tells equal words apart.
    pub below: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    Marker(Kind, Placement),
    /// `AI: …` is addressed to the agent, and goes once it is delivered.
    Note,
    /// `AI …` may be an ordinary sentence, so it stays.
    Remark,
}

/// What a comment says: the same wherever it is moved.
pub(crate) type Words<'a> = (Option<Kind>, &'a str);

impl Comment {
    /// In the order of their lines, and with them the file's [`Scanner::hidden_marker`].
    pub fn all(scanner: &Scanner, path: &Path, content: &[u8]) -> (Vec<Self>, Option<usize>) {
        let (markers, notes, hidden) = scanner.read(path, content);
        let addressed = format!("{}:", scanner.token().to_lowercase());
        let markers = markers
            .into_iter()
            .map(|m| (m.line, Role::Marker(m.kind, m.placement), m.text, m.code));
        let notes = notes.into_iter().map(|note| (note.line, Role::Remark, note.text, note.code));
        let mut found: Vec<_> = markers.chain(notes).collect();
        found.sort_by_key(|(line, ..)| *line);

        let count = |text: &str| text.to_lowercase().matches(&addressed).count();
        let mut lines = content.split(|&byte| byte == b'\n');
        // Worked out once for each line, since a minified one may hold any number of comments.
        let (mut passed, mut addresses, mut below) = (0, 0, String::new());
        let place = |(line, mut role, text, code): (usize, Role, String, String)| {
            if line > passed {
                let own = lines.nth(line - passed - 1).unwrap_or_default();
                let next = lines.clone().map(<[u8]>::trim_ascii).find(|next| !next.is_empty());
                let next = next.map_or(&b""[..], |next| &next[..next.len().min(BELOW_LIMIT)]);
                (passed, below) = (line, String::from_utf8_lossy(next).into_owned());
                addresses = count(&String::from_utf8_lossy(own));
            }
            if role == Role::Remark && addresses > count(&text) + count(&code) {
                role = Role::Note;
            }
            Self { role, line, text, code, below: below.clone() }
        };
        (found.into_iter().map(place).collect(), hidden)
    }

    pub fn words(&self) -> Words<'_> {
        (self.kind(), &self.text)
    }

    pub fn kind(&self) -> Option<Kind> {
        match self.role {
            Role::Marker(kind, _) => Some(kind),
            Role::Note | Role::Remark => None,
        }
    }

    pub fn is_bare(&self) -> bool {
        matches!(self.role, Role::Marker(_, Placement::Bare))
    }

    pub fn has_same_place(&self, other: &Self) -> bool {
        (&self.code, &self.below) == (&other.code, &other.below)
    }

    pub fn marker(&self, file: &Path) -> Option<Marker> {
        let Role::Marker(kind, placement) = self.role else { return None };
        let Note { file, line, text, code } = self.note(file);
        Some(Marker { kind, file, line, text, code, placement })
    }

    pub fn note(&self, file: &Path) -> Note {
        Note {
            file: file.into(),
            line: self.line,
            text: self.text.clone(),
            code: self.code.clone(),
        }
    }
}

/// For each of `old`, which of `new` it has become. Only equal words pair: first those in the same
/// place, then those with the same code beside or below them, then the rest.
pub(crate) fn pair(old: &[&Comment], new: &[&Comment]) -> Vec<Option<usize>> {
    let mut pairs = Pairs { old, new, partner: vec![None; old.len()] };
    pairs.by(|comment| Some((&comment.code, &comment.below)));
    pairs.by(|comment| Some(&comment.code).filter(|code| !code.is_empty()));
    pairs.by(|comment| Some(&comment.below));
    pairs.by(|_| Some(()));
    pairs.partner
}

struct Pairs<'a> {
    old: &'a [&'a Comment],
    new: &'a [&'a Comment],
    partner: Vec<Option<usize>>,
}

impl<'a> Pairs<'a> {
    fn by<K: Hash + Eq>(&mut self, place: impl Fn(&'a Comment) -> Option<K>) {
        let mut taken = vec![false; self.new.len()];
        self.partner.iter().flatten().for_each(|&index| taken[index] = true);
        let mut groups: HashMap<_, [Vec<(usize, usize)>; 2]> = HashMap::new();
        let old = (0..self.old.len()).filter(|&index| self.partner[index].is_none());
        let new = (0..self.new.len()).filter(|&index| !taken[index]);
        for (side, index) in old.map(|index| (0, index)).chain(new.map(|index| (1, index))) {
            let comment = [self.old, self.new][side][index];
            if let Some(place) = place(comment) {
                groups.entry((comment.words(), place)).or_default()[side]
                    .push((comment.line, index));
            }
        }
        for [mut old, mut new] in groups.into_values() {
            old.sort_unstable();
            new.sort_unstable();
            for (old, new) in align(&old, &new) {
                self.partner[old] = Some(new);
            }
        }
    }
}

/// Pairs two lists of lines and indexes in order. The longer one skips a line when its next is
/// nearer, for as long as it has lines to spare.
fn align(left: &[(usize, usize)], right: &[(usize, usize)]) -> Vec<(usize, usize)> {
    if left.len() > right.len() {
        return align(right, left).into_iter().map(|(right, left)| (left, right)).collect();
    }
    let (mut spare, mut at) = (right.len() - left.len(), 0);
    let partner = |&(line, index): &(usize, usize)| {
        while spare > 0 && right[at + 1].0.abs_diff(line) < right[at].0.abs_diff(line) {
            (spare, at) = (spare - 1, at + 1);
        }
        at += 1;
        (index, right[at - 1].1)
    };
    left.iter().map(partner).collect()
}
