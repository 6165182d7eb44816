//! Questions about every byte of a block, written so that the compiler vectorises them.

/// How many bytes are looked at together.
pub(crate) const LANES: usize = 64;

/// What a block of a log holds.
pub(crate) struct Contents {
    pub line_ends: u64,
    /// Any control character but tab and `\n`.
    pub has_controls: bool,
    pub is_ascii: bool,
}

/// Looks at a block in one pass.
pub(crate) fn contents(bytes: &[u8]) -> Contents {
    with_widest_vectors(
        #[inline(always)]
        || {
            let (mut line_ends, mut lowest, mut highest, mut bits) = (0, u8::MAX, 0, 0);
            // As much as a count in one byte for each lane can take.
            for piece in bytes.chunks(LANES * usize::from(u8::MAX)) {
                let mut lanes = Lanes::EMPTY;
                let (rows, rest) = piece.as_chunks::<LANES>();
                for row in rows {
                    lanes.add(row);
                }
                lanes.add(rest);
                line_ends += u64::from(lanes.line_ends.iter().map(|&n| u16::from(n)).sum::<u16>());
                lowest = lanes.lowest.into_iter().fold(lowest, u8::min);
                highest = lanes.highest.into_iter().fold(highest, i8::max);
                bits = lanes.bits.into_iter().fold(bits, |all, bits| all | bits);
            }
            let has_controls = lowest < b' ' || highest == 0x7f;
            Contents { line_ends, has_controls, is_ascii: bits.is_ascii() }
        },
    )
}

struct Lanes {
    line_ends: [u8; LANES],
    /// Not counting tab and `\n`.
    lowest: [u8; LANES],
    /// Of the ASCII bytes, which are those that are not negative.
    highest: [i8; LANES],
    bits: [u8; LANES],
}

impl Lanes {
    const EMPTY: Self = Self {
        line_ends: [0; LANES],
        lowest: [u8::MAX; LANES],
        highest: [0; LANES],
        bits: [0; LANES],
    };

    #[inline(always)]
    fn add(&mut self, row: &[u8]) {
        for (lane, &byte) in row.iter().enumerate() {
            let is_space = (byte == b'\n') | (byte == b'\t');
            self.line_ends[lane] += u8::from(byte == b'\n');
            self.lowest[lane] = self.lowest[lane].min(if is_space { u8::MAX } else { byte });
            self.highest[lane] = self.highest[lane].max(byte.cast_signed());
            self.bits[lane] |= byte;
        }
    }
}

/// One bit for each of at most [`LANES`] bytes, set for the control characters other than tab.
#[inline(always)]
pub(crate) fn controls(row: &[u8]) -> u64 {
    // Multiplying by this gathers the low bit of each byte of a word into its top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let is_control = |byte: u8| u8::from(((byte < b' ') & (byte != b'\t')) | (byte == 0x7f));
    let flags = match row.first_chunk::<LANES>() {
        Some(row) => row.map(is_control),
        None => std::array::from_fn(|lane| row.get(lane).copied().map_or(0, is_control)),
    };
    let words = flags.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
    words.rev().fold(0, |bits, word| bits << 8 | word.wrapping_mul(GATHER) >> 56)
}

/// Whether `test` holds for any two neighbouring bytes.
pub(crate) fn any_pair(bytes: &[u8], test: impl Fn(u8, u8) -> bool) -> bool {
    let pairs = bytes.iter().zip(bytes.get(1..).unwrap_or_default());
    with_widest_vectors(
        #[inline(always)]
        || pairs.fold(false, |any, (&first, &second)| any | test(first, second)),
    )
}

/// Runs `work` compiled for AVX2 where there is that, which x86-64 builds cannot assume.
fn with_widest_vectors<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        #[expect(unsafe_code, reason = "there is no safe way to call it")]
        // SAFETY: the processor has AVX2, as was just checked.
        return unsafe { with_avx2(work) };
    }
    work()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_byte_is_noticed_wherever_it_is() {
        for byte in 0..=u8::MAX {
            for at in [0, 37, 63, 64, 99] {
                let mut block = [b'x'; 100];
                block[at] = byte;
                let (found, is_control) =
                    (contents(&block), byte.is_ascii_control() && byte != b'\t');
                assert_eq!(found.line_ends, u64::from(byte == b'\n'));
                assert_eq!(found.has_controls, is_control && byte != b'\n');
                assert_eq!(found.is_ascii, byte.is_ascii());
                let row = block.chunks(LANES).nth(at / LANES).unwrap();
                assert_eq!(controls(row), u64::from(is_control) << (at % LANES));
            }
        }
    }

    #[test]
    fn counts_do_not_overflow() {
        assert_eq!(contents(&vec![b'\n'; 40_000]).line_ends, 40_000);
    }
}
