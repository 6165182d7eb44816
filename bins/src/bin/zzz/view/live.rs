//! The live view's hold on the terminal.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, select};
use jiff::Timestamp;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event};
use ratatui::crossterm::{cursor, execute};

use super::screen::Screen;
use super::{Message, Steer};

const FRAME: Duration = Duration::from_millis(30);
const HEARTBEAT: Duration = Duration::from_secs(1);

pub(super) fn is_possible() -> bool {
    bee::full_screen::is_possible() && io::stderr().is_terminal() && is_foreground()
}

/// A background job that takes the terminal is suspended, and the night with it.
#[expect(unsafe_code, reason = "rustix panics on a group outside this PID namespace, which is 0")]
fn is_foreground() -> bool {
    // SAFETY: neither call touches memory.
    unsafe { libc::tcgetpgrp(libc::STDIN_FILENO) == libc::getpgrp() }
}

/// Shows the run until it is closed.
pub(super) fn show(
    messages: &Receiver<Message>,
    is_guest: bool,
    steer: &dyn Fn(Steer),
) -> io::Result<()> {
    let mut screen = Screen::new(is_guest, bee::places::from_env("NO_COLOR").is_none());
    let ended = hold_terminal(|terminal| run(terminal, &mut screen, messages, steer));
    // The screen is gone, and what zzz said on it is still wanted in the morning.
    screen.said().for_each(bee::terminal::say);
    ended
}

/// A panic on any thread gives the terminal back too.
fn hold_terminal(show: impl FnOnce(&mut DefaultTerminal) -> io::Result<()>) -> io::Result<()> {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let _ = execute!(io::stdout(), DisableBracketedPaste, cursor::Show);
        report(panic);
    }));
    bee::full_screen::with(|terminal| {
        let _ = execute!(io::stdout(), EnableBracketedPaste);
        let closed = show(terminal);
        let _ = execute!(io::stdout(), DisableBracketedPaste);
        closed
    })
}

fn run(
    terminal: &mut DefaultTerminal,
    screen: &mut Screen,
    messages: &Receiver<Message>,
    steer: &dyn Fn(Steer),
) -> io::Result<()> {
    let (keys, input) = crossbeam_channel::unbounded();
    std::thread::spawn(move || while event::read().is_ok_and(|event| keys.send(event).is_ok()) {});
    let mut next_frame = Instant::now();
    loop {
        if Instant::now() >= next_frame {
            terminal.draw(|frame| screen.draw(frame, Timestamp::now()))?;
            next_frame = Instant::now() + HEARTBEAT;
        }
        select! {
            recv(messages) -> message => match message {
                Ok(Message::Update(update)) => screen.apply(update),
                Ok(Message::Json(_)) => {}
                Ok(Message::Close) | Err(_) => return Ok(()),
            },
            recv(input) -> event => match event.map_err(io::Error::other)? {
                Event::Key(key) => screen.press(key).into_iter().for_each(steer),
                Event::Paste(text) => screen.paste(&text),
                _ => {}
            },
            default(next_frame.saturating_duration_since(Instant::now())) => continue,
        }
        next_frame = next_frame.min(Instant::now() + FRAME);
    }
}

#[cfg(test)]
#[path = "live_tests.rs"]
mod tests;
