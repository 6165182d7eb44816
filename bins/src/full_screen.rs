//! Taking over the whole terminal, and giving it back.

use std::io::{self, IsTerminal};

use ratatui::DefaultTerminal;

use crate::places;

/// Whether stdin and stdout are a terminal that can be drawn on.
pub fn is_possible() -> bool {
    let is_capable = places::from_env("TERM").is_some_and(|name| name != *"dumb");
    is_capable && io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// Runs `show` in raw mode on the alternate screen. The terminal is restored after it, and by
/// ratatui's hook after a panic.
pub fn with(show: impl FnOnce(&mut DefaultTerminal) -> io::Result<()>) -> io::Result<()> {
    let ended = ratatui::try_init().and_then(|mut terminal| {
        let ended = show(&mut terminal);
        // Dropping a terminal that has hung up would print to it, and panic.
        if terminal.show_cursor().is_err() {
            std::mem::forget(terminal);
        }
        ended
    });
    let _ = ratatui::try_restore();
    ended
}
