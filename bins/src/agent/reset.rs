//! Finding, in a limit message, the time at which the limit ends.

use std::sync::LazyLock;
use std::time::Duration;

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan, Zoned};
use regex::{Captures, Regex};

use super::trouble::pattern;

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
/// A time of day this recently past is today's, seen late, and not tomorrow's.
const JUST_PAST: SignedDuration = SignedDuration::from_mins(10);

pub(super) fn find(message: &str, now: &Zoned) -> Option<Timestamp> {
    epoch(message).or_else(|| countdown(message, now)).or_else(|| wall_clock(message, now))
}

/// The time `seconds` from now.
pub(super) fn after(seconds: f64) -> Option<Timestamp> {
    let wait = Duration::try_from_secs_f64(seconds).ok()?;
    Timestamp::now().checked_add(wait).ok()
}

/// `limit reached|1798913449`
fn epoch(message: &str) -> Option<Timestamp> {
    static EPOCH: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?:reached\||"resets_at": ?)(\d{10})\b"#));
    Timestamp::from_second(EPOCH.captures(message)?[1].parse().ok()?).ok()
}

/// `try again in 5 days 22 hours 11 minutes`, `reset after 8h44m7s`
fn countdown(message: &str, now: &Zoned) -> Option<Timestamp> {
    static LEAD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?:again|retry|resets?) (?:in|after) ~?"));
    static PART: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\A(\d+(?:\.\d+)?) ?(ms|milli|[dhms])[a-z]*,? ?(?:and )?"));
    let mut rest = &message[LEAD.find(message)?.end()..];
    let mut seconds = None;
    while let Some(part) = PART.captures(rest) {
        let unit = match part[2].to_lowercase().as_str() {
            "d" => 86_400.0,
            "h" => 3_600.0,
            "m" => 60.0,
            "s" => 1.0,
            _ => 0.001,
        };
        *seconds.get_or_insert(0.0) += part[1].parse::<f64>().ok()? * unit;
        rest = &rest[part[0].len()..];
    }
    let wait = Duration::try_from_secs_f64(seconds?).ok()?;
    now.timestamp().checked_add(wait).ok()
}

/// `try again at 6:14 PM`, `at Jan 5th, 2027 6:14 PM`, `resets Jan 5, 6pm (Europe/Paris)`
fn wall_clock(message: &str, now: &Zoned) -> Option<Timestamp> {
    static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?:again|resets?) (?:at |on )?",
            r"(?:(?<month>[a-z]{3})[a-z]* (?<day>\d\d?)[a-z]{0,2},? (?:(?<year>\d{4}),? )?(?:at )?)?",
            r"(?<hour>\d\d?)(?::(?<minute>\d\d))?\s?(?<half>[ap]m)(?: \((?<zone>[\w/+-]+)\))?"
        ))
    });
    let found = CLOCK.captures(message)?;
    let zone = match found.name("zone") {
        Some(name) => TimeZone::get(name.as_str()).ok()?,
        None => now.time_zone().clone(),
    };
    let afternoon = found["half"].eq_ignore_ascii_case("pm");
    let hour = number::<i8>(&found, "hour")? % 12 + if afternoon { 12 } else { 0 };
    // The seconds are cut off, so the limit may last to the end of that minute.
    let time = Time::new(hour, number(&found, "minute").unwrap_or(0), 59, 0).ok()?;
    let on = |date: Date| zone.to_timestamp(date.to_datetime(time)).ok();

    let today = zone.to_datetime(now.timestamp()).date();
    let dates = match found.name("month") {
        None => [-1, 0, 1].map(|days| today.checked_add(days.days()).ok()),
        Some(name) => {
            let mut months = (1..).zip(MONTHS);
            let (month, _) = months.find(|(_, month)| name.as_str().eq_ignore_ascii_case(month))?;
            let day = number(&found, "day")?;
            if let Some(year) = number(&found, "year") {
                return on(Date::new(year, month, day).ok()?);
            }
            [-1, 0, 1].map(|years| Date::new(today.year() + years, month, day).ok())
        }
    };
    let mut times = dates.into_iter().flatten().filter_map(on);
    times.find(|at| at.duration_until(now.timestamp()) < JUST_PAST)
}

fn number<T: std::str::FromStr>(found: &Captures<'_>, name: &str) -> Option<T> {
    found.name(name)?.as_str().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_known_format() {
        // 23:30 on 31 December, local time.
        let now: Timestamp = "2026-12-31T21:30:00Z".parse().unwrap();
        let now = now.to_zoned(TimeZone::fixed(jiff::tz::offset(2)));
        for (message, expected) in [
            ("Claude AI usage limit reached|1798913449", "2027-01-02T18:10:49Z"),
            ("try again in 5 days 22 hours 11 minutes.", "2027-01-06T19:41:00Z"),
            ("Your quota will reset after 8h44m7s.", "2027-01-01T06:14:07Z"),
            ("Suggested retry after 3600s.]", "2026-12-31T22:30:00Z"),
            ("Please try again in 1.5s.", "2026-12-31T21:30:01.5Z"),
            ("Please try again in 500ms.", "2026-12-31T21:30:00.5Z"),
            ("Try again in ~12 min.", "2026-12-31T21:42:00Z"),
            ("or try again at 11:45 PM.", "2026-12-31T21:45:59Z"),
            ("or try again at 11:28 PM.", "2026-12-31T21:28:59Z"),
            ("or try again at 12:05 AM.", "2026-12-31T22:05:59Z"),
            ("or try again at 6:14 PM.", "2027-01-01T16:14:59Z"),
            ("try again at Jan 5th, 2027 6:14 PM.", "2027-01-05T16:14:59Z"),
            ("limit · resets Jan 5, 6:10pm (UTC)", "2027-01-05T18:10:59Z"),
            ("limit · resets 3am (UTC)", "2027-01-01T03:00:59Z"),
        ] {
            assert_eq!(find(message, &now), expected.parse().ok(), "{message}");
        }
        for message in [
            "try again in a moment",
            "try again in 99999999999999999999999 days",
            "try again at Feb 31st, 2027 6:14 PM",
        ] {
            assert_eq!(find(message, &now), None, "{message}");
        }
    }
}
