//! The browser, on a terminal.

use super::{BEEHIST, Desk};
use crate::support::{Terminal, cannot_run, wait_until};

const LEAVE_SCREEN: &str = "\x1b[?1049l";

#[test]
fn a_revision_is_viewed_undone_and_redone_and_the_terminal_is_restored() {
    let (desk, mut terminal) = (Desk::new(), Terminal::new());
    let Some(program) = terminal.program(&desk, BEEHIST) else {
        return cannot_run("there is no setsid");
    };
    desk.agent(r"printf 'older\033]0;title\007\n' > a");
    desk.agent("echo newer > b");
    let browser = program.words("-C repo").spawn();
    wait_until("the newest is shown", || terminal.shown().contains("+newer"));
    terminal.press("junuy");
    wait_until("it is undone", || desk.read("a") == "a\n");
    terminal.press("ry");
    wait_until("it is redone", || desk.read("a").contains("older"));
    terminal.press("q");
    browser.finish().exits(0);
    assert_eq!(desk.json("audit").len(), 2);
    assert_eq!(desk.read("b"), "newer\n");
    let shown = terminal.shown();
    assert!(shown.contains(LEAVE_SCREEN) && !shown.contains("\x1b]0;"));
}

#[test]
fn it_ends_when_the_terminal_goes_away() {
    let (desk, mut terminal) = (Desk::new(), Terminal::new());
    let Some(program) = terminal.program(&desk, BEEHIST) else {
        return cannot_run("there is no setsid");
    };
    desk.agent("echo newer > b");
    let browser = program.words("-C repo").spawn();
    wait_until("it is shown", || terminal.shown().contains("+newer"));
    drop(terminal);
    browser.finish();
}
