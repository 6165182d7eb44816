//! What a run says on stderr. Every line starts alike, so that it stands out from the command's.

use std::time::Duration;

use bee::terminal;
use bee::units::format_duration;
use guard::Size;
use guard::run::{Backend, Blocker, Error, Event, Outcome};
use guard::slots::{Holder, Slot};
use jiff::Timestamp;

pub fn say(text: &str) {
    let lines: Vec<_> = text.lines().map(|line| format!("beekeeper run: {line}")).collect();
    terminal::say(&lines.join("\n"));
}

pub fn event(event: &Event) {
    match event {
        Event::Waiting { blocker, wait, slots } => {
            let held = slots.iter().filter(|slot| slot.held);
            let holders = held.map(|slot| format!("\n  slot {}: {}", slot.number, holder_of(slot)));
            let most = format_duration(Duration::from_secs(1).max(*wait));
            let waiting = format!("; waiting up to {most}");
            let waiting = if wait.is_zero() { "" } else { &waiting };
            say(&format!("{blocker}{waiting}{}", holders.collect::<String>()));
        }
        Event::NoSlots(error) => say(&format!("running capped but without a slot: {error}")),
        Event::NoScope(error) => {
            say(&format!("no systemd scope ({error}); the watchdog caps this run"))
        }
        Event::Started(start) if start.backend == Backend::None => {
            say("this run is not capped: the process table cannot be read");
        }
        _ => {}
    }
}

/// The report of a cap's kills, with what to try.
fn kills(outcome: &Outcome, cap: u64, aside: &str) -> Option<String> {
    let (kills, larger) = (outcome.cap_kills(cap)?, Size::Bytes(cap.saturating_mul(2)));
    Some(format!(
        "{kills}; the run peaked at {} MiB and is incomplete{aside}\n\
         try fewer jobs (such as -j2), or a larger cap: beekeeper run --max {larger} -- COMMAND",
        outcome.peak >> 20
    ))
}

/// That report for a run whose caller has gone on.
pub fn late_kills(outcome: &Outcome, cap: u64, label: &str) -> Option<String> {
    let (kills, label) = (kills(outcome, cap, "")?, terminal::one_line(label, 200));
    Some(format!("in the background of an earlier command, `{label}`:\n{kills}\n"))
}

/// Says what the caller must know of a run, and returns its code.
pub fn outcome(outcome: &Outcome, cap: u64) -> u8 {
    let hidden = if outcome.code == 0 { ", although it exited 0" } else { "" };
    if let Some(kills) = kills(outcome, cap, hidden) {
        say(&kills);
    }
    if let Some(immune) = outcome.immune.first() {
        say(&format!("{immune} went over the cap, but runs as another user and was not killed"));
    }
    if !outcome.left.is_empty() {
        let mut names: Vec<_> = outcome.left.iter().take(8).map(ToString::to_string).collect();
        let more = outcome.left.len() - names.len();
        names.extend((more > 0).then(|| format!("and {more} more")));
        say(&format!("left running, outside the slot: {}", names.join(", ")));
    }
    outcome.code
}

/// Says why the command did not run, and returns the code for that.
pub fn error(error: &Error) -> u8 {
    match error {
        Error::Cancelled(_) => {}
        Error::Busy(Blocker::Memory { .. }) => say(&format!(
            "gave up waiting, and ran nothing: {error}\ntry again later, or with a smaller --max"
        )),
        Error::Busy(_) => say(&format!(
            "gave up waiting, and ran nothing: {error}\ntry again later, or with a longer --wait"
        )),
        Error::TooLarge { .. } => say(&format!("{error}\ntry a smaller --max, such as 50%")),
        _ => say(&error.to_string()),
    }
    error.code()
}

/// Who holds a slot.
pub fn holder_of(slot: &Slot) -> String {
    slot.holder.as_ref().map_or("held by a process that left no record".to_owned(), describe)
}

pub fn describe(holder: &Holder) -> String {
    let Holder { pid, session, cwd, cmd, max, since } = holder;
    let age = Duration::try_from(Timestamp::now().duration_since(*since)).unwrap_or_default();
    let by = if session.is_empty() { String::new() } else { format!(", by {session}") };
    let text = format!("{cmd} (pid {pid}, max {max}, for {}{by}, in {cwd})", format_duration(age));
    terminal::one_line(&text, 400)
}
