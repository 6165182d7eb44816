use jiff::ToSpan;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use zzz_core::Tokens;

use super::*;

fn night() -> Screen {
    let since = Timestamp::UNIX_EPOCH;
    let mut screen = Screen::new(false, true);
    screen.apply(Update::Status(Box::new(Status {
        run: "20300130-a1b2c3d4".into(),
        objective: "raise test coverage".into(),
        since,
        iter: 5,
        doing: "working".into(),
        waiting_until: Some(since + 3.hours()),
        commits: 1,
        tokens: Tokens { input: 1_200_000, output: 34_000, usd: 4.2 },
        max_iterations: Some(50),
        max_tokens: Some(20_000_000),
        max_cost: Some(20.0),
        deadline: Some(since + 8.hours()),
    })));
    for (iter, outcome) in
        (1..).zip([Outcome::Committed, Outcome::Reset, Outcome::Failed, Outcome::Noop])
    {
        screen.apply(Update::Ended { iter, outcome });
    }
    screen.apply(Update::Transcript(format!("\x1b[2J{}", "The parser has no tests. ".repeat(5))));
    screen.apply(Update::Line("zzz: waiting for the usage limit".into()));
    screen
}

fn picture(screen: &Screen, width: u16, height: u16) -> String {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| screen.draw(frame, Timestamp::UNIX_EPOCH + 3662.seconds())).unwrap();
    terminal.backend().to_string()
}

#[test]
fn a_wait_at_80_by_24() {
    let mut screen = night();
    screen.paste("/note mind\nthe cache");
    insta::assert_snapshot!(picture(&screen, 80, 24));
}

#[test]
fn any_size_can_be_drawn() {
    for (width, height) in [(1, 1), (2, 30), (30, 3), (300, 100)] {
        assert_eq!(picture(&night(), width, height).contains("no tests"), width == 300);
    }
}

#[test]
fn typed_lines_steer() {
    let mut screen = night();
    let note = |text: &str| Some(Steer::Note(text.into()));
    let steers =
        ["/note a b", "plain", "/note", "/stpo", "/abort"].map(|line| screen.command(line));
    assert_eq!(steers, [note("a b"), note("plain"), None, None, Some(Steer::Abort)]);
    let ctrl_c = KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL);
    assert_eq!(
        [screen.press(ctrl_c), screen.press(ctrl_c)],
        [Some(Steer::Stop), Some(Steer::Abort)]
    );
    assert_eq!(Screen::new(true, true).press(ctrl_c), Some(Steer::Leave));
}
