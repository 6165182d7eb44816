//! The ledger's decisions, on made-up sights and times.

use super::*;
use crate::Scanner;

const SETTLE: Duration = Duration::from_secs(2);

struct Scene {
    ledger: Ledger,
    now: Instant,
    generation: u32,
}

impl Scene {
    fn new() -> Self {
        Self { ledger: Ledger::default(), now: Instant::now(), generation: 0 }
    }

    /// `None` is a file that is not there.
    fn see(&mut self, file: &str, content: Option<&str>) -> &mut Self {
        let bytes = content.unwrap_or_default().as_bytes();
        let (comments, _) = Comment::all(&Scanner::default(), file.as_ref(), bytes);
        let absence = if content.is_some() { Absence::Removed } else { Absence::Vanished };
        let arrival = Arrival { now: self.now, settle: SETTLE, generation: self.generation };
        self.ledger.observe(
            file.as_ref(),
            Sight { comments, absence, obscured: Vec::new() },
            arrival,
        );
        self.ledger.follow_moves();
        self
    }

    fn set(&mut self, id: u64, state: State) -> &mut Self {
        self.ledger.update(id, |entry| entry.state = state);
        self
    }

    fn pass(&mut self, time: Duration) -> &mut Self {
        self.now += time;
        self.ledger.forget(self.now, self.now);
        self
    }

    fn present(&self) -> Vec<String> {
        let present = self.ledger.entries().filter(|(_, entry)| entry.gone.is_none());
        let show = |(file, entry): (&Path, &Entry)| {
            format!("{}:{} {:?}", file.display(), entry.comment.line, entry.state)
        };
        present.map(show).collect()
    }
}

const ONE: Option<&str> = Some("x = 1  # fix ai!\n");

#[test]
fn equal_words_are_told_apart_by_the_code_below_them() {
    let mut scene = Scene::new();
    scene.see("a.py", Some("# fix ai!\nx = 1\n# fix ai!\ny = 2\n")).set(1, State::Spent);
    scene.see("a.py", Some("# fix ai!\ny = 2\n# fix ai!\nx = 1\n"));
    assert_eq!(scene.present(), ["a.py:3 Spent", "a.py:1 New"]);
    scene.see("a.py", Some("\n\n# fix ai!\ny = 2\n"));
    assert_eq!(scene.present(), ["a.py:3 New"]);
}

#[test]
fn a_failure_outlasts_a_save_in_steps_but_not_a_removal() {
    let mut scene = Scene::new();
    scene.see("a.py", ONE).set(1, State::Spent);
    scene.see("a.py", None).see("a.py", Some("")).pass(GRACE / 2).see("a.py", ONE);
    assert_eq!(scene.present(), ["a.py:1 Spent"]);
    scene.see("a.py", Some("x = 1\n")).pass(GRACE).see("a.py", ONE);
    assert_eq!(scene.present(), ["a.py:1 New"]);
}

#[test]
fn words_that_the_handler_removed_are_new_at_once() {
    let mut scene = Scene::new();
    scene.see("a.py", ONE).see("a.py", Some("x = 2\n")).set(1, State::Done).see("a.py", ONE);
    assert_eq!(scene.present(), ["a.py:1 New"]);
}

#[test]
fn a_rename_is_followed_whichever_half_is_seen_first() {
    for halves in [[("a.py", None), ("b.py", ONE)], [("b.py", ONE), ("a.py", None)]] {
        let mut scene = Scene::new();
        scene.see("a.py", ONE).set(1, State::Spent);
        for (file, content) in halves {
            scene.see(file, content);
        }
        assert_eq!(scene.present(), ["b.py:1 Spent"]);
    }
}

#[test]
fn an_older_twin_in_another_file_is_no_move() {
    let mut scene = Scene::new();
    scene.see("a.py", ONE).see("b.py", ONE).set(1, State::Done).pass(GRACE * 2);
    assert_eq!(scene.see("a.py", Some("")).present(), ["b.py:1 New"]);
    assert_eq!(scene.see("a.py", None).present(), ["b.py:1 New"]);
}

#[test]
fn a_missing_file_is_remembered_until_the_whole_tree_has_been_seen() {
    let mut scene = Scene::new();
    scene.see("a.py", ONE).set(1, State::Spent).see("a.py", None);
    scene.ledger.forget(scene.now + SETTLE, scene.now);
    assert_eq!(scene.see("b.py", ONE).present(), ["b.py:1 Spent"]);
}

#[test]
fn only_a_closing_token_is_due_at_once() {
    let mut scene = Scene::new();
    scene.see("a.py", Some("# fix ai!\n# ai! fix it\n# ai!\n"));
    let waits = scene.ledger.entries().map(|(_, entry)| entry.due.unwrap() - scene.now);
    assert_eq!(waits.collect::<Vec<_>>(), [Duration::ZERO, SETTLE, SETTLE]);
}
