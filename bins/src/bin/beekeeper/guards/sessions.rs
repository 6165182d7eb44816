//! `[guide]` and `[report]`, and the guards on questions, messages and posts.

use std::io;

use guard::hook::{Decision, Policy, ToolCall};
use guard::policy::{Guide, Messages, Questions};
use guard::sessions::{ReportStyle, check_post};
use guard::shell::Line;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Deserialize;

use crate::config::Config;
use crate::doctor::Verdict;
use crate::sessions::{clis, records};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GuideSettings {
    person: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ReportSettings {
    /// Looked up only for a post, since that reads the system's list of zones.
    time_zone: Option<String>,
}

fn person(config: &Config) -> Option<String> {
    config.guide.person.clone().filter(|person| !person.trim().is_empty())
}

fn guide(session: &str, person: Option<&str>) -> Guide {
    match (records(), clis()) {
        (Ok(records), Ok(clis)) => records.guide(session, &clis, person),
        _ => Guide::Nowhere,
    }
}

pub fn questions(config: &Config) -> Option<Box<dyn Policy>> {
    let person = person(config);
    Some(Box::new(Questions { guide: move |session: &str| guide(session, person.as_deref()) }))
}

/// The policy is always there, since a guide's session may start at any time.
pub fn health_of_questions(config: &Config) -> Verdict {
    if has_guide(config) { Verdict::Ok } else { Verdict::Note }
}

fn has_guide(config: &Config) -> bool {
    guide("", person(config).as_deref()) != Guide::Nowhere
}

pub fn describe_questions(config: &Config) -> String {
    match has_guide(config) {
        true => "only the guide's session asks; the others leave notes",
        false => "there is no guide; run `beekeeper session start --guide`, or set [guide] person",
    }
    .into()
}

pub fn messages(_: &Config) -> Option<Box<dyn Policy>> {
    let peer = |to: &str| clis().map_err(|why| io::Error::other(why.to_string()))?.address(to);
    Some(Box::new(Messages { peer }))
}

pub fn describe_messages(_: &Config) -> String {
    "a message to a desktop session goes to its running CLI".into()
}

pub fn reports(config: &Config) -> Option<Box<dyn Policy>> {
    config.report.time_zone.is_some().then(|| report_check(config))
}

/// In the configured time zone, or else the machine's.
pub fn report_check(config: &Config) -> Box<dyn Policy> {
    let zone = config.report.time_zone.clone();
    Box::new(move |call: &ToolCall, _: Option<&Line>| {
        Decision::from(check_post(call, |message| match style(zone.as_deref()) {
            Ok(style) => style.faults(message),
            Err(why) => vec![format!("Ask the person to correct beekeeper's config: {why}.")],
        }))
    })
}

pub fn health_of_reports(config: &Config) -> Verdict {
    style(config.report.time_zone.as_deref()).map_or(Verdict::Problem, |_| Verdict::Ok)
}

pub fn describe_reports(config: &Config) -> String {
    match config.report.time_zone.as_deref().map(|zone| style(Some(zone))) {
        Some(Ok(style)) => {
            format!("Slack posts need Markdown links and times in {}", style.zone[0])
        }
        Some(Err(why)) => format!("every Slack post is refused, since {why}"),
        None => "set [report] time-zone to check Slack posts".into(),
    }
}

fn style(name: Option<&str>) -> Result<ReportStyle, String> {
    let unknown =
        |name| format!("[report] time-zone is {name:?}, not a name such as Europe/Berlin");
    let zone = match name {
        Some(name) => TimeZone::get(name.trim()).map_err(|_| unknown(name))?,
        None => TimeZone::system(),
    };
    let now = zone.to_offset_info(Timestamp::now());
    let names = [now.abbreviation()].into_iter().chain(zone.iana_name());
    Ok(ReportStyle { zone: names.map(str::to_owned).collect() })
}
