//! Quantities as people type and read them.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo};

/// Parses `90` (seconds), `500ms`, `1.5h`, `1h30m` or `7d`.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let text = text.trim().to_lowercase();
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let with_units = || {
        let span = text.parse::<Span>().ok()?;
        span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
    };
    const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);
    let duration = seconds.or_else(with_units).filter(|duration| *duration <= CENTURY);
    duration.ok_or_else(|| "expected a duration such as 90, 45s, 10m, 1h30m or 7d".to_owned())
}

/// Its two largest units: `42s`, `3m05s`, `7h20m`, `2d04h`.
pub fn format_duration(duration: Duration) -> String {
    match duration.as_secs() {
        s @ ..60 => format!("{s}s"),
        s @ ..3600 => format!("{}m{:02}s", s / 60, s % 60),
        s @ ..86_400 => format!("{}h{:02}m", s / 3600, s / 60 % 60),
        s => format!("{}d{:02}h", s / 86_400, s / 3600 % 24),
    }
}

/// Parses `50000`, `50_000`, `50k` or `1.5M`.
pub fn parse_count(text: &str) -> Result<u64, String> {
    let text = text.trim().replace('_', "").to_lowercase();
    let scaled = [('k', 1e3), ('m', 1e6), ('b', 1e9)].into_iter().find_map(|(suffix, scale)| {
        let count = text.strip_suffix(suffix)?.parse::<f64>().ok()? * scale;
        (count.is_finite() && count >= 0.0).then_some(count.round() as u64)
    });
    scaled
        .or_else(|| text.parse().ok())
        .ok_or_else(|| "expected a count such as 5000, 50k or 2M".to_owned())
}

/// Parses `4096`, `64k`, `1.5G` or `256MiB` as bytes, in powers of 1024.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let text = text.trim().to_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = unit.strip_suffix('b').unwrap_or(unit).trim_end_matches('i');
    let power = ["", "k", "m", "g", "t"].iter().position(|known| *known == unit);
    let bytes = power.zip(number.trim().parse::<f64>().ok().filter(|number| *number >= 0.0));
    bytes
        .map(|(power, number)| (number * 1024_f64.powi(power as i32)) as u64)
        .ok_or_else(|| "expected a size such as 64k, 256M or 1.5G".to_owned())
}

/// `950`, `12.3k`, `4.5M`.
pub fn format_count(count: u64) -> String {
    match count {
        ..10_000 => count.to_string(),
        10_000..999_950 => format!("{:.1}k", count as f64 / 1e3),
        _ => format!("{:.1}M", count as f64 / 1e6),
    }
}

/// `1 commit`, `2 commits`.
pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations() {
        let seconds = |text| parse_duration(text).map(|duration| duration.as_secs_f64()).ok();
        let typed = ["90", "0.5", "500ms", "1.5H", "1h30m", "1h 30min", "7d"];
        assert_eq!(
            typed.map(seconds),
            [90.0, 0.5, 0.5, 5400.0, 5400.0, 5400.0, 604_800.0].map(Some)
        );
        assert_eq!(["", "-5", "-5m", "soon", "nan", "1e18", "2 months"].map(seconds), [None; 7]);
        let shown = [42, 185, 26_400, 187_200].map(|s| format_duration(Duration::from_secs(s)));
        assert_eq!(shown, ["42s", "3m05s", "7h20m", "2d04h"]);
    }

    #[test]
    fn sizes() {
        let size = |text| parse_size(text).ok();
        assert_eq!(["7", "2K", "1.5 MiB", "1gb"].map(size), [7, 2048, 3 << 19, 1 << 30].map(Some));
        assert_eq!(["", "-1k", "M", "5 lines"].map(size), [None; 4]);
    }

    #[test]
    fn counts() {
        let count = |text| parse_count(text).ok();
        assert_eq!(["50_000", "50K", "1.5m"].map(count), [50_000, 50_000, 1_500_000].map(Some));
        assert_eq!(["1.5", "-1k", "k", "infk"].map(count), [None; 4]);
        assert_eq!([950, 12_345, 999_999].map(format_count), ["950", "12.3k", "1.0M"]);
    }
}
