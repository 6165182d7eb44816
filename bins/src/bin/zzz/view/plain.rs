//! A line for each iteration and, on a terminal, a status line below them.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use bee::terminal::{self, one_line, safe};
use bee::units::{format_duration, plural};
use crossbeam_channel::{Receiver, RecvTimeoutError};
use jiff::Timestamp;

use super::update::between;
use super::{Message, Status, Update};
use crate::summary;

const CLEAR_LINE: &str = "\r\x1b[K";
const FRAME: Duration = Duration::from_millis(100);

pub(super) fn show(messages: &Receiver<Message>, wants_status: bool) {
    let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    let has_status = wants_status && !is_dumb && io::stderr().is_terminal();
    let clear = if has_status { CLEAR_LINE } else { "" };
    let write = |text: &str| drop(io::stderr().write_all(format!("{clear}{text}").as_bytes()));
    let (mut status, mut activity) = (None, String::new());
    let mut next_frame = Instant::now();
    loop {
        match if has_status {
            messages.recv_deadline(next_frame)
        } else {
            messages.recv().map_err(Into::into)
        } {
            Ok(Message::Update(Update::Line(line))) => write(&format!("{}\n", safe(&line))),
            Ok(Message::Update(Update::Status(new))) => status = Some(new),
            Ok(Message::Update(Update::Ended { .. })) => activity.clear(),
            Ok(Message::Update(Update::Transcript(text))) => {
                activity = text.trim_end().lines().next_back().unwrap_or_default().to_owned();
            }
            Ok(Message::Json(line)) => drop(terminal::print(line)),
            Ok(Message::Close) | Err(RecvTimeoutError::Disconnected) => return write(""),
            Err(RecvTimeoutError::Timeout) => {}
        }
        let now = Instant::now();
        if now < next_frame {
            next_frame = next_frame.min(now + FRAME);
            continue;
        }
        next_frame = now + Duration::from_secs(1);
        if let Some(status) = status.as_ref().filter(|_| has_status) {
            let columns = rustix::termios::tcgetwinsize(io::stderr()).ok().map(|size| size.ws_col);
            let columns = columns.filter(|&columns| columns > 0).unwrap_or(80);
            write(&one_line(&status_line(status, &activity), usize::from(columns) - 1));
        }
    }
}

fn status_line(status: &Status, activity: &str) -> String {
    let now = Timestamp::now();
    let mut parts = vec![status.step(now), plural(status.commits, "commit")];
    parts.extend(summary::usage(status.tokens));
    parts.push(format_duration(between(status.since, now)));
    parts.extend((!activity.is_empty()).then(|| activity.to_owned()));
    parts.join(" · ")
}
