//! A shortcut for the usual coloured log, whose only controls are colour codes and CRLF.

/// Writes `raw` to `out` without those, and returns the length. Gives up on any other control, and
/// on a processor without AVX2. `out` must be [`SLACK`] longer than `raw`.
pub(crate) fn strip(raw: &[u8], out: &mut [u8]) -> Option<usize> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt") {
        #[expect(unsafe_code, reason = "there is no safe way to call it")]
        // SAFETY: the processor has both features, as was just checked.
        return unsafe { avx2::strip(raw, out) };
    }
    let _ = (raw, out);
    None
}

/// Whole words are written, so this much may be overwritten after the text.
pub(crate) const SLACK: usize = 72;

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::SLACK;

    /// For each choice among eight bytes, the shuffle that brings the chosen ones to the front.
    static PACK: [i64; 256] = {
        let (mut table, mut choice) = ([0; 256], 1);
        while choice < 256 {
            table[choice] = table[choice & (choice - 1)] << 8 | choice.trailing_zeros() as i64;
            choice += 1;
        }
        table
    };

    /// One bit for each of a row's 64 bytes.
    struct Classes {
        escape: u64,
        bracket: u64,
        parameter: u64,
        /// `m` sets a colour, and `K`, which compilers add to it, clears what is not yet drawn.
        last: u64,
        carriage_return: u64,
        line_end: u64,
        /// All but tab.
        control: u64,
    }

    /// What the row before has begun.
    #[derive(Default)]
    struct Carry {
        escape: u64,
        bracket: u64,
        parameter: bool,
        carriage_return: u64,
    }

    impl Carry {
        /// The bytes of a row that are text, if all others are of the simple kinds.
        #[inline(always)]
        fn text(&mut self, row: &Classes) -> Option<u64> {
            let after =
                |bits: u64, carry: &mut u64| bits << 1 | std::mem::replace(carry, bits >> 63);
            let brackets = after(row.escape, &mut self.escape);
            let starts = after(brackets, &mut self.bracket) | u64::from(self.parameter);
            // Adding a bit at the start of a run of parameters clears it, and sets the next bit.
            let sum;
            (sum, self.parameter) = row.parameter.overflowing_add(starts);
            let (parameters, lasts) = (row.parameter & !sum, sum & !row.parameter);
            let unusual = brackets & !row.bracket
                | lasts & !row.last
                | after(row.carriage_return, &mut self.carriage_return) & !row.line_end
                | row.control & !(row.escape | row.carriage_return | row.line_end);
            (unusual == 0)
                .then_some(!(row.escape | brackets | parameters | lasts | row.carriage_return))
        }
    }

    #[target_feature(enable = "avx2,popcnt")]
    pub fn strip(raw: &[u8], out: &mut [u8]) -> Option<usize> {
        let (rows, rest) = raw.as_chunks::<64>();
        // Line ends, so that a sequence that is cut short is unusual.
        let mut padded = [b'\n'; 64];
        padded[..rest.len()].copy_from_slice(rest);
        let (mut carry, mut end) = (Carry::default(), 0);
        for row in rows.iter().chain([&padded]) {
            let text = carry.text(&classify(row))?;
            pack(row, text, out[end..].first_chunk_mut()?);
            end += text.count_ones() as usize;
        }
        Some(end - (padded.len() - rest.len()))
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn classify(row: &[u8; 64]) -> Classes {
        let word = |index: usize| i64::from_le_bytes(row.as_chunks().0[index]);
        let half = |at| _mm256_setr_epi64x(word(at), word(at + 1), word(at + 2), word(at + 3));
        let (low, high) = (half(0), half(4));
        // The bytes that are `value` in the bits of `mask`.
        let masked = |mask: u8, value: u8| {
            let (mask, value) = (_mm256_set1_epi8(mask as i8), _mm256_set1_epi8(value as i8));
            let bits = |half| {
                let equal = _mm256_cmpeq_epi8(_mm256_and_si256(half, mask), value);
                u64::from(_mm256_movemask_epi8(equal).cast_unsigned())
            };
            bits(high) << 32 | bits(low)
        };
        let is = |byte| masked(0xff, byte);
        Classes {
            escape: is(0x1b),
            bracket: is(b'['),
            parameter: masked(0xe0, 0x20),
            last: is(b'm') | is(b'K'),
            carriage_return: is(b'\r'),
            line_end: is(b'\n'),
            control: masked(0xe0, 0) & !is(b'\t') | is(0x7f),
        }
    }

    /// Writes the bytes of `row` that `chosen` has a bit for, side by side.
    #[inline]
    #[target_feature(enable = "avx2,popcnt")]
    fn pack(row: &[u8; 64], chosen: u64, out: &mut [u8; SLACK]) {
        let mut end = 0;
        for (&word, choice) in row.as_chunks().0.iter().zip(chosen.to_le_bytes()) {
            let shuffle = _mm_cvtsi64_si128(PACK[usize::from(choice)]);
            let packed = _mm_shuffle_epi8(_mm_cvtsi64_si128(i64::from_le_bytes(word)), shuffle);
            out[end..end + 8].copy_from_slice(&_mm_cvtsi128_si64(packed).to_le_bytes());
            end += choice.count_ones() as usize;
        }
    }
}
