//! Progress: a line for each iteration and, on a terminal, a live status line below them.
//!
//! A thread of its own does the writing, so a stopped terminal or a full pipe cannot stall the run.

use std::io::{self, IsTerminal, Write};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use bee::terminal::{self, one_line, safe};
use bee::units::format_duration;
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use zzz_core::{Event, Iteration, Outcome, Phase, Tokens, Ui};

use crate::summary;

const CLEAR_LINE: &str = "\r\x1b[K";
const FRAME: Duration = Duration::from_millis(100);

enum Message {
    Line(String),
    Json(String),
    Status(Status),
    Close,
}

#[derive(Clone, Default)]
struct Status {
    iter: u32,
    max_iterations: Option<u32>,
    doing: &'static str,
    waiting_until: Option<Timestamp>,
    commits: usize,
    tokens: Tokens,
    activity: String,
}

pub struct View {
    json: bool,
    is_live: bool,
    status: Status,
    /// A cost cap is set, and the agent has yet to show that it reports a cost.
    doubts_cost: bool,
    sender: Sender<Message>,
    writer: JoinHandle<()>,
}

impl View {
    pub fn open(json: bool) -> Self {
        let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        let is_live = !json && !is_dumb && io::stderr().is_terminal();
        let (sender, receiver) = crossbeam_channel::unbounded();
        let writer = std::thread::spawn(move || write(&receiver, is_live));
        Self { json, is_live, status: Status::default(), doubts_cost: false, sender, writer }
    }

    /// Says a line from another thread.
    pub fn voice(&self) -> impl Fn(&str) + Send + use<> {
        let sender = self.sender.clone();
        move |text| drop(sender.send(Message::Line(format!("zzz: {text}"))))
    }

    pub fn close(self) {
        let _ = self.sender.send(Message::Close);
        let _ = self.writer.join();
    }

    fn follow(&mut self, event: &Event<'_>) -> Option<String> {
        let status = &mut self.status;
        match event {
            Event::Started { run } => {
                (status.commits, status.tokens) = (run.commits.len(), run.tokens);
                (status.iter, status.doing) = (run.iter_count + 1, "starting");
                status.max_iterations = run.config.max_iterations;
                self.doubts_cost = run.config.max_cost.is_some();
                return Some(format!(
                    "zzz: run {} on {} in {}",
                    run.id,
                    run.branch,
                    run.repo_root.display()
                ));
            }
            Event::Phase { iter, phase } => {
                (status.iter, status.doing, status.waiting_until) = (*iter, doing(*phase), None);
                status.activity.clear();
            }
            Event::Transcript { text } if self.is_live => {
                let last = text.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
                status.activity = last.chars().take(300).collect();
            }
            Event::Usage { total } => status.tokens = *total,
            Event::Waiting { until, reason } => {
                status.waiting_until = Some(*until);
                let until = until.to_zoned(TimeZone::system()).strftime("%a %H:%M:%S");
                return Some(format!("zzz: waiting until {until}: {}", one_line(reason, 300)));
            }
            Event::Notice { message } => return Some(format!("zzz: {message}")),
            Event::Iteration(iteration) => {
                status.commits += usize::from(iteration.outcome == Outcome::Committed);
                let is_free = status.tokens.total() > 0 && status.tokens.usd == 0.0;
                let mut line = describe(iteration);
                if is_free && std::mem::take(&mut self.doubts_cost) {
                    line += "\nzzz: the agent reports no cost for this model, so --max-cost will not stop it";
                }
                return Some(line);
            }
            Event::Transcript { .. } | Event::Finished { .. } => {}
        }
        None
    }
}

impl Ui for View {
    fn event(&mut self, event: &Event<'_>) {
        let is_chatter = matches!(event, Event::Transcript { .. });
        let line = self.follow(event).map(Message::Line);
        let json =
            (self.json && !is_chatter).then(|| terminal::json_line(event).ok().map(Message::Json));
        let wants_status = self.is_live && !(is_chatter && self.sender.len() > 64);
        let status = wants_status.then(|| Message::Status(self.status.clone()));
        for message in [line, json.flatten(), status].into_iter().flatten() {
            let _ = self.sender.send(message);
        }
    }
}

fn write(messages: &Receiver<Message>, is_live: bool) {
    let started = Instant::now();
    let clear = if is_live { CLEAR_LINE } else { "" };
    let show = |text: &str| drop(io::stderr().write_all(format!("{clear}{text}").as_bytes()));
    let mut status = None;
    let mut next_frame = started;
    loop {
        match if is_live {
            messages.recv_deadline(next_frame)
        } else {
            messages.recv().map_err(Into::into)
        } {
            Ok(Message::Line(line)) => show(&format!("{}\n", safe(&line))),
            Ok(Message::Json(line)) => drop(terminal::print(line)),
            Ok(Message::Status(new)) => status = Some(new),
            Ok(Message::Close) | Err(RecvTimeoutError::Disconnected) => return show(""),
            Err(RecvTimeoutError::Timeout) => {}
        }
        let now = Instant::now();
        if now < next_frame {
            next_frame = next_frame.min(now + FRAME);
            continue;
        }
        next_frame = now + Duration::from_secs(1);
        if let Some(status) = &status {
            let columns = rustix::termios::tcgetwinsize(io::stderr()).ok().map(|size| size.ws_col);
            let columns = columns.filter(|&columns| columns > 0).unwrap_or(80);
            show(&one_line(&status.render(started.elapsed()), usize::from(columns) - 1));
        }
    }
}

impl Status {
    fn render(&self, elapsed: Duration) -> String {
        let of = self.max_iterations.map(|max| format!("/{max}")).unwrap_or_default();
        let left = |until: Timestamp| {
            until.duration_since(Timestamp::now()).try_into().unwrap_or_default()
        };
        let doing = match self.waiting_until {
            Some(until) => format!("waiting {}", format_duration(left(until))),
            None => self.doing.to_owned(),
        };
        let mut parts = vec![
            format!("iter {}{of} {doing}", self.iter),
            bee::units::plural(self.commits, "commit"),
        ];
        parts.extend(summary::usage(self.tokens));
        parts.push(format_duration(elapsed));
        parts.extend((!self.activity.is_empty()).then(|| self.activity.clone()));
        parts.join(" · ")
    }
}

fn doing(phase: Phase) -> &'static str {
    match phase {
        Phase::Working => "working",
        Phase::Repairing => "repairing",
        Phase::Checking => "checking",
        Phase::Committing => "committing",
        Phase::RollingBack => "rolling back",
        Phase::Pushing => "pushing",
    }
}

fn describe(iteration: &Iteration) -> String {
    let subject = one_line(&iteration.subject, 120);
    let saved = match iteration.attempts.as_slice() {
        [] => String::new(),
        names => format!(" (saved as {})", names.join(", ")),
    };
    let what = match iteration.outcome {
        Outcome::Committed => format!(
            "committed {} {subject}",
            summary::short(iteration.commit.as_deref().unwrap_or_default())
        ),
        Outcome::Noop => subject,
        Outcome::Reset => format!("rolled back: {subject}{saved}"),
        Outcome::Failed => format!("failed: {subject}{saved}"),
    };
    format!("iter {}: {what}", iteration.iter)
}
