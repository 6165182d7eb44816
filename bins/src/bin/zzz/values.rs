//! The values of flags.

use std::time::Duration;

use bee::units::{parse_count, parse_duration};
use jiff::civil::{DateTime, Time};
use jiff::{Timestamp, ToSpan, Zoned};
use zzz_core::AttemptId;

/// A limit, or `None` for no limit.
pub type Limit<T> = Option<T>;

fn unless_none<T>(
    text: &str,
    parse: impl Fn(&str) -> Result<Limit<T>, String>,
) -> Result<Limit<T>, String> {
    if text.eq_ignore_ascii_case("none") { Ok(None) } else { parse(text) }
}

pub fn count<T: TryFrom<u64>>(text: &str) -> Result<Limit<T>, String> {
    unless_none(text, |text| match parse_count(text)? {
        0 => Ok(None),
        count => count.try_into().map(Some).map_err(|_| "too large".to_owned()),
    })
}

/// Zero could mean "not one" as well as "any number", so it is refused.
pub fn streak(text: &str) -> Result<Limit<u32>, String> {
    unless_none(text, |text| {
        count(text)?.map(Some).ok_or_else(|| "expected 1 or more, or none".to_owned())
    })
}

pub fn dollars(text: &str) -> Result<Limit<f64>, String> {
    unless_none(text, |text| {
        let usd = text
            .trim_start_matches('$')
            .parse()
            .ok()
            .filter(|usd: &f64| usd.is_finite() && *usd > 0.0);
        usd.map(Some)
            .ok_or_else(|| "expected US dollars above 0, such as 12.50, or none".to_owned())
    })
}

pub fn duration(text: &str) -> Result<Limit<Duration>, String> {
    unless_none(text, |text| Ok(Some(parse_duration(text)?).filter(|limit| !limit.is_zero())))
}

/// A bare `30` could be meant as days, and would remove far more as seconds.
pub fn age(text: &str) -> Result<Duration, String> {
    match text.parse::<f64>() {
        Ok(number) if number != 0.0 => Err(format!("give a unit, such as {text}d")),
        _ => parse_duration(text),
    }
}

pub fn attempt(text: &str) -> Result<AttemptId, String> {
    text.parse()
        .map_err(|_| "expected an iteration such as 3, or an attempt such as 3.1".to_owned())
}

pub fn score(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|score: &f64| score.is_finite())
        .ok_or_else(|| "expected a number".to_owned())
}

pub fn sections(text: &str) -> Result<Limit<usize>, String> {
    match text.parse::<i64>() {
        Ok(count) => Ok(count.try_into().ok()),
        Err(_) if text.eq_ignore_ascii_case("all") => Ok(None),
        Err(_) => Err("expected a number, or all".to_owned()),
    }
}

pub fn deadline_after(text: &str) -> Result<Limit<Timestamp>, String> {
    unless_none(text, |text| match parse_duration(text)? {
        Duration::ZERO => Err("expected a duration above 0, or none".to_owned()),
        duration => Ok(Some(Timestamp::now() + duration)),
    })
}

pub fn deadline_at(text: &str) -> Result<Limit<Timestamp>, String> {
    unless_none(text, |text| next_time(text, &Zoned::now()).map(Some))
}

fn next_time(text: &str, now: &Zoned) -> Result<Timestamp, String> {
    let local = |time: DateTime| Some(time.to_zoned(now.time_zone().clone()).ok()?.timestamp());
    let compact = text.replace(' ', "").to_uppercase();
    let clock = ["%H:%M", "%H:%M:%S", "%I:%M%p", "%I%p"]
        .iter()
        .find_map(|form| Time::strptime(form, &compact).ok());
    let time = match clock {
        Some(clock) => {
            let days = [now.date(), now.date() + 1.day()].into_iter();
            days.filter_map(|day| local(day.to_datetime(clock)))
                .find(|time| *time > now.timestamp())
        }
        None => text.parse().ok().or_else(|| local(text.parse().ok()?)),
    };
    match time {
        Some(time) if time > now.timestamp() => Ok(time),
        Some(_) => Err("that time has passed".to_owned()),
        None => Err("expected a time such as 07:00, 7am or '2030-01-31 07:00'".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_of_day_is_its_next_occurrence() {
        let now: Zoned = "2030-01-30T22:15+01:00[+01:00]".parse().unwrap();
        let at = |text| next_time(text, &now).map(|time| time.to_string()).ok();
        for text in ["07:00", "7:00", "7am", "7:00 AM", "2030-01-31 07:00", "2030-01-31T06:00Z"] {
            assert_eq!(at(text).as_deref(), Some("2030-01-31T06:00:00Z"), "{text}");
        }
        assert_eq!(at("11pm").as_deref(), Some("2030-01-30T22:00:00Z"));
        assert_eq!(["25:00", "7", "2020-01-01 07:00"].map(at), [None, None, None]);
    }
}
