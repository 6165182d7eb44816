//! `scan`, `release` and `log`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use bee::failure::{Failure, Result};
use bee::terminal::{one_line, print, say};
use bee::units::plural;
use jiff::tz::TimeZone;
use serde_json::json;
use watch::{Listed, Options, Record, Status};

use crate::failure;
use crate::view::{joined, marker_json, marker_line, record_json, record_text, warn};

pub fn scan(options: &Options, check: bool, json: bool) -> Result<ExitCode> {
    let survey = watch::survey(options).map_err(failure)?;
    survey.warnings.iter().for_each(warn);
    print(survey.markers.iter().map(|listed| row(listed, json)).collect::<String>())?;
    Ok(u8::from(check && !survey.markers.is_empty()).into())
}

fn row(Listed { marker, status, .. }: &Listed, json: bool) -> String {
    let (name, reason) = match status {
        Status::Waiting => ("waiting", None),
        Status::Held(why) => ("held", Some(why.to_string())),
        Status::Running => ("running", None),
        Status::Done => ("done", None),
        Status::Failed => ("failed", None),
    };
    if json {
        let more = json!({"held": reason.is_some(), "status": name, "reason": reason});
        return format!("{}\n", joined(marker_json(marker), more));
    }
    let remark = match reason {
        Some(reason) => format!(" [held: {}]", one_line(&reason, 200)),
        None if *status == Status::Waiting => String::new(),
        None => format!(" [{name}]"),
    };
    format!("{}{remark}\n", marker_line(marker))
}

pub fn release(mut options: Options, places: &[PathBuf], json: bool) -> Result<ExitCode> {
    // All are found before any is released, so that a mistake in one releases none.
    let mut chosen = Vec::new();
    for place in places {
        let (given, line) = split_line(place);
        let path = given
            .canonicalize()
            .map_err(|error| Failure::usage(format!("cannot find {}: {error}", given.display())))?;
        options.root = path.ancestors().find(|above| above.is_dir()).unwrap_or(&path).into();
        let mut held = watch::survey(&options).map_err(failure)?.markers;
        held.retain(|Listed { marker, status, .. }| {
            matches!(status, Status::Held(_))
                && options.root.join(&marker.file).starts_with(&path)
                && line.is_none_or(|line| line == marker.line)
        });
        if held.is_empty() {
            return Err(Failure::new(format!("no marker is held at {}", place.display()))
                .hint("`beewatch scan` lists them"));
        }
        for Listed { marker, .. } in &mut held {
            marker.file = if path.is_dir() { given.join(&marker.file) } else { given.into() };
        }
        chosen.extend(held);
    }
    for listed in &mut chosen {
        listed.release(&options).map_err(failure)?;
        listed.status = Status::Waiting;
        print(row(listed, json))?;
    }
    let count = plural(chosen.len(), "marker");
    say(&format!("released {count} to the running beewatch, or the next one"));
    Ok(ExitCode::SUCCESS)
}

/// `FILE:LINE` in its parts, unless that is itself the name of a file.
fn split_line(place: &Path) -> (&Path, Option<usize>) {
    let split = || {
        let bytes = place.as_os_str().as_bytes();
        let (file, line) = bytes.split_at(memchr::memrchr(b':', bytes)?);
        let line = str::from_utf8(&line[1..]).ok()?.parse().ok()?;
        Some((Path::new(OsStr::from_bytes(file)), Some(line)))
    };
    split().filter(|_| !place.exists()).unwrap_or((place, None))
}

pub fn log(options: &Options, limit: Option<usize>, json: bool) -> Result<ExitCode> {
    let records = watch::history(&options.root, &options.state).map_err(failure)?;
    if records.is_empty() && !json {
        say(&format!("no request has come from below {}", options.root.display()));
    }
    let zone = TimeZone::system();
    let show = |record: &Record| {
        if json {
            return format!("{}\n", record_json(record));
        }
        let time = record.started_at.to_zoned(zone.clone());
        format!("{} {}", time.strftime("%F %T"), record_text(record))
    };
    let skipped = limit.map_or(0, |limit| records.len().saturating_sub(limit));
    print(records[skipped..].iter().map(show).collect::<String>())?;
    Ok(ExitCode::SUCCESS)
}
