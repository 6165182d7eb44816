//! Amounts of memory, as people type them and as systemd writes them.

use std::fmt;
use std::str::FromStr;

const MIB: u64 = 1 << 20;

/// An amount of memory: `512m`, `1.5G`, `8GiB` or `50%`. Units are powers of 1024.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    /// This many bytes.
    Bytes(u64),
    /// This percentage of the machine's memory, or of the container's.
    Percent(f64),
}

impl Size {
    /// The amount in bytes on a machine that has `total`. A share is rounded down to whole MiB.
    pub fn of(self, total: u64) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Percent(percent) => (total as f64 * percent / 100.0) as u64 / MIB * MIB,
        }
    }
}

/// The text is not a [`Size`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected a size such as 512M, 1.5G, 8GiB or 50%")]
pub struct ParseSizeError;

impl FromStr for Size {
    type Err = ParseSizeError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_ascii_lowercase();
        let digits = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
        let (number, unit) = text.split_at(digits);
        let number: f64 = number.parse().map_err(|_| ParseSizeError)?;
        let power = match unit.trim_start() {
            "%" if number <= 100.0 => return Ok(Self::Percent(number)),
            "" | "b" => 0,
            "k" | "kb" | "ki" | "kib" => 1,
            "m" | "mb" | "mi" | "mib" => 2,
            "g" | "gb" | "gi" | "gib" => 3,
            "t" | "tb" | "ti" | "tib" => 4,
            _ => return Err(ParseSizeError),
        };
        let bytes = number * 1024_f64.powi(power);
        if bytes < 2_f64.powi(60) { Ok(Self::Bytes(bytes as u64)) } else { Err(ParseSizeError) }
    }
}

/// Bytes are written in the largest unit that divides them, which is how memcap and systemd read
/// them back: `12G`, `1536M`.
impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Percent(percent) => write!(f, "{percent}%"),
            Self::Bytes(0) => f.write_str("0"),
            Self::Bytes(bytes) => {
                let power = (bytes.trailing_zeros() / 10).min(4);
                write!(f, "{}{}", bytes >> (10 * power), ["", "K", "M", "G", "T"][power as usize])
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_as_people_type_them() {
        let mib = |text: &str| text.parse::<Size>().ok().map(|size| size.of(4096 * MIB) / MIB);
        let typed = ["512m", "1.5G", "8GiB", "50%", " 2 gb\r", "1048576", "0", ".5Gi"];
        assert_eq!(typed.map(mib), [512, 1536, 8192, 2048, 2048, 1, 0, 512].map(Some));
        let wrong = ["", "G", "-1G", "1,5G", "101%", "1e9", "nan", "12X", "9999999T", "1.2.3M"];
        assert_eq!(wrong.map(mib), [None; 10]);
    }

    #[test]
    fn what_is_written_reads_back() {
        for text in ["0", "1000", "4K", "1536M", "12G", "2048T", "12.5%"] {
            assert_eq!(text.parse::<Size>().unwrap().to_string(), text);
        }
    }
}
