//! Fingerprints of raw lines, cheap enough to take of every one, and a census of them.

/// Fragments of the words and marks that report trouble. A lower-case letter matches both cases,
/// `~` any letter, and `%` any digit but 0.
const TROUBLE: &[&str] = &[
    "erro", "ERR", "fail", "FAIL", "fata", "pani", "xcep", "aceb", "segm", "segf", "abor", "sser",
    "crit", "flic", "kill", "rmin", "cras", "dump", "deni", "refu", "not ", "n't ", "unab", "inva",
    "ndef", "no s", "imed", "memo", "expe", "***", "~:%", "~(%", "@@ -", "ne %", "✗", "✘", "✕",
    "✖", "×", "❌", "●",
];

/// Fragments that turn the meaning of a line, so that a failure is not taken for one more of its
/// harmless twins.
const QUALIFIERS: &[&str] = &["warn", "pass", " ok", "s: %", "s=%", "% fa", "% er", "ror:", "or  "];

const TROUBLE_BITS: u64 = (1 << TROUBLE.len()) - 1;

/// For each byte and each of the four places in a fragment, the fragments that accept it there.
static ACCEPTS: [[u64; 4]; 256] = {
    let mut table = [[0; 4]; 256];
    let mut cell = 0;
    while cell < 256 * (TROUBLE.len() + QUALIFIERS.len()) {
        let (byte, bit) = (cell % 256, cell / 256);
        let fragment =
            if bit < TROUBLE.len() { TROUBLE[bit] } else { QUALIFIERS[bit - TROUBLE.len()] }
                .as_bytes();
        let padding = 4 - fragment.len();
        let mut place = 0;
        while place < 4 {
            if place < padding || accepts(fragment[place - padding], byte as u8) {
                table[byte][place] |= 1 << bit;
            }
            place += 1;
        }
        cell += 1;
    }
    table
};

const fn accepts(pattern: u8, byte: u8) -> bool {
    match pattern {
        b'~' => byte.is_ascii_alphabetic(),
        b'%' => matches!(byte, b'1'..=b'9'),
        _ => pattern == byte || pattern == byte.to_ascii_lowercase(),
    }
}

/// Summed over a line, the low half hashes its punctuation and the high half its letters. What
/// varies between two printings of one message (digits, hex, padding, the inside of names and
/// paths) weighs nothing.
static WEIGHTS: [u64; 256] = {
    let mut table = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        let random = mix(mix(byte as u64 + 1));
        table[byte] = match byte as u8 {
            b'0'..=b'9' | b'a'..=b'f' | b' ' | b'_' | b'-' | b'.' | b'/' | b'\\' | b'\r' => 0,
            b'g'..=b'z' | b'A'..=b'Z' | 0x80..=0xbf => random << 32,
            _ => random >> 44,
        };
        byte += 1;
    }
    table
};

pub(super) const fn mix(value: u64) -> u64 {
    let product = value.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ (product >> 29)
}

/// A line's fingerprints, from coarse to fine.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    /// Shared by lines with the same first word and punctuation.
    pub family: u64,
    /// The fragments that occur in the line, one bit each.
    pub hints: u64,
    letters: u64,
}

impl Shape {
    #[inline]
    pub fn of(line: &[u8]) -> Self {
        let (mut sum, mut hints) = (0u64, 0);
        let (mut one, mut two, mut three) = (ACCEPTS[0][0], 0, 0);
        for &byte in line {
            let [first, second, third, fourth] = ACCEPTS[usize::from(byte)];
            hints |= three & fourth;
            (one, two, three) = (first, one & second, two & third);
            sum = sum.wrapping_add(WEIGHTS[usize::from(byte)]);
        }
        Self { family: mix(first_word(line)) ^ (sum & 0xffff_ffff), hints, letters: sum >> 32 }
    }

    /// Shared by the lines of one family that have the same hints.
    pub fn kind(self) -> u64 {
        mix(self.family) ^ self.hints
    }

    /// Shared by the printings of one message.
    pub fn wording(self) -> u64 {
        mix(self.kind()) ^ self.letters
    }

    fn fragments(self) -> impl Iterator<Item = usize> {
        let mut rest = self.hints;
        std::iter::from_fn(move || {
            let bit = (rest != 0).then(|| rest.trailing_zeros() as usize)?;
            rest &= rest - 1;
            Some(bit)
        })
    }

    pub fn hints_at_trouble(self) -> bool {
        self.hints & TROUBLE_BITS != 0
    }
}

/// The first run of letters, packed into a number; 0 if it is only a part of a name or a path.
fn first_word(line: &[u8]) -> u64 {
    let mut word = 0u64;
    for &byte in line.iter().take(48) {
        if byte.is_ascii_alphabetic() {
            word = word.rotate_left(7) ^ u64::from(byte);
        } else if word > 0x7f {
            return if matches!(byte, b'_' | b'.' | b'/' | b'-' | b'0'..=b'9') { 0 } else { word };
        } else {
            // A lone letter ends a colour code or sits in a timestamp.
            word = 0;
        }
    }
    word
}

/// How many lines have each fragment. Unlike a line's shape, that does not vary with its wording.
pub(super) struct Fragments([u32; 64]);

impl Fragments {
    /// When each fragment of a line has come this often, the line is one of a flood.
    const FLOOD: u32 = 500;

    pub fn new() -> Self {
        Self([0; 64])
    }

    /// Counts one more line, and returns how often its rarest fragment has come.
    #[inline]
    pub fn add(&mut self, shape: Shape) -> u32 {
        let count = |bit: usize| {
            self.0[bit] = self.0[bit].saturating_add(1);
            self.0[bit]
        };
        shape.fragments().map(count).min().unwrap_or(0)
    }

    /// The size of the flood of trouble that a line is part of, if it is.
    pub fn flood(&self, shape: Shape) -> Option<u32> {
        let rarest = shape.fragments().map(|bit| self.0[bit]).min();
        rarest.filter(|&count| count >= Self::FLOOD && shape.hints_at_trouble())
    }
}

/// Counts keys in fixed memory. Frequent keys push rare ones out, so a count can be too low.
pub(super) struct Census {
    buckets: Box<[[Slot; 2]]>,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    tag: u32,
    count: u32,
}

impl Census {
    const BITS: u32 = 13;

    pub fn new() -> Self {
        Self { buckets: vec![[Slot::default(); 2]; 1 << Self::BITS].into() }
    }

    /// Counts one more sighting and returns the total.
    #[inline]
    pub fn add(&mut self, key: u64) -> u32 {
        let (index, tag) = Self::locate(key);
        let bucket = &mut self.buckets[index];
        let second =
            (bucket[0].tag != tag) & ((bucket[1].tag == tag) | (bucket[1].count < bucket[0].count));
        let slot = &mut bucket[usize::from(second)];
        let before = if slot.tag == tag { slot.count } else { 0 };
        *slot = Slot { tag, count: before.saturating_add(1) };
        slot.count
    }

    /// How often a key that was added has been seen.
    pub fn count(&self, key: u64) -> u32 {
        let (index, tag) = Self::locate(key);
        self.buckets[index].iter().find(|slot| slot.tag == tag).map_or(1, |slot| slot.count.max(1))
    }

    fn locate(key: u64) -> (usize, u32) {
        let hash = mix(key);
        ((hash >> (64 - Self::BITS)) as usize, hash as u32)
    }
}
