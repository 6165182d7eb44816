//! Showing a run as it goes: the live view on a terminal, or plain lines.
//!
//! A thread of its own does the writing, so a stopped terminal or a full pipe cannot stall the run.

mod feed;
mod live;
mod plain;
mod screen;
mod update;

use std::path::Path;
use std::thread::JoinHandle;

use bee::terminal;
use crossbeam_channel::Sender;
use jiff::Timestamp;
use zzz_core::{Event, Ui};

pub use feed::FeedReader;
pub use update::{Status, Update};

use self::feed::FeedWriter;
use self::update::Narrator;

/// What a person types into the live view.
#[derive(Debug, PartialEq)]
pub enum Steer {
    Note(String),
    Stop,
    Abort,
    /// Closes the view of a run that another process drives.
    Leave,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Live,
    Plain,
    Json,
}

impl Style {
    pub fn choose(json: bool, plain: bool) -> Self {
        match json {
            true => Self::Json,
            false if !plain && live::is_possible() => Self::Live,
            false => Self::Plain,
        }
    }
}

enum Message {
    Update(Update),
    Json(String),
    Close,
}

pub struct Display {
    sender: Sender<Message>,
    writer: JoinHandle<()>,
}

impl Display {
    /// `is_guest` is for the view of a run that another process drives.
    pub fn open(style: Style, is_guest: bool, steer: impl Fn(Steer) + Send + 'static) -> Self {
        let (sender, messages) = crossbeam_channel::unbounded();
        let writer = std::thread::spawn(move || {
            // If the terminal fails, the run goes on, and so must the draining of its messages.
            if style != Style::Live || live::show(&messages, is_guest, &steer).is_err() {
                plain::show(&messages, style != Style::Json);
            }
        });
        Self { sender, writer }
    }

    pub fn show(&self, update: Update) {
        if !(matches!(update, Update::Transcript(_)) && self.sender.len() > 256) {
            let _ = self.sender.send(Message::Update(update));
        }
    }

    /// Says a line from another thread.
    pub fn voice(&self) -> impl Fn(&str) + Send + use<> {
        let sender = self.sender.clone();
        move |text| drop(sender.send(Message::Update(Update::Line(format!("zzz: {text}")))))
    }

    pub fn close(self) {
        let _ = self.sender.send(Message::Close);
        let _ = self.writer.join();
    }
}

/// The loop's `Ui`: a display, and the feed for those who attach.
pub struct View {
    pub display: Display,
    json: bool,
    narrator: Narrator,
    feed: FeedWriter,
}

impl View {
    pub fn open(
        style: Style,
        run_dir: &Path,
        began: Timestamp,
        steer: impl Fn(Steer) + Send + 'static,
    ) -> Self {
        let display = Display::open(style, false, steer);
        Self {
            display,
            json: style == Style::Json,
            narrator: Narrator::new(began),
            feed: FeedWriter::create(run_dir),
        }
    }
}

impl Ui for View {
    fn event(&mut self, event: &Event<'_>) {
        for update in self.narrator.tell(event) {
            self.feed.write(&update);
            self.display.show(update);
        }
        if self.json
            && !matches!(event, Event::Transcript { .. })
            && let Ok(line) = terminal::json_line(event)
        {
            let _ = self.display.sender.send(Message::Json(line));
        }
    }
}
