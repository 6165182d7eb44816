//! The interactive browser: revisions above, the chosen one's changes below.

mod draw;

use std::io;
use std::process::ExitCode;
use std::sync::mpsc;

use bee::failure::Failure;
use history::{Action, Change, Filter, Request, Revision, Store};
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};

use crate::error::Result;
use crate::page::{Page, Tone};
use crate::{diff, show, undo};

/// More than anyone scrolls through. `beehist diff` has no limit.
const MOST_LINES: usize = 20_000;

pub fn browse(store: &Store) -> Result<ExitCode> {
    let revisions = store.revisions(&Filter::default())?;
    if revisions.is_empty() {
        return Err(crate::cli::nothing_recorded().into());
    }
    let mut browser =
        Browser { store, revisions, chosen: 0, top: 0, pane: None, asked: None, page_rows: 1 };
    let broken = |error| Failure::new(format!("cannot use the terminal: {error}"));
    let ended = bee::full_screen::with(|terminal| browser.run(terminal));
    Ok(ended.map(|()| ExitCode::SUCCESS).map_err(broken)?)
}

struct Browser<'a> {
    store: &'a Store,
    revisions: Vec<Revision>,
    chosen: usize,
    /// The first revision in view.
    top: usize,
    /// `None` until the chosen revision has been read.
    pane: Option<Pane>,
    /// What `y` would do.
    asked: Option<(Action, Request)>,
    page_rows: usize,
}

struct Pane {
    lines: Vec<(Tone, String)>,
    row: usize,
    column: usize,
}

impl Pane {
    fn of(page: Result<Page>) -> Self {
        let lines = match page {
            Ok(page) => {
                page.safe_lines().map(|(tone, line)| (tone, line.replace('\t', "    "))).collect()
            }
            Err(error) => {
                let text = bee::terminal::safe(&error.to_string());
                text.lines().map(|line| (Tone::Warning, line.to_owned())).collect()
            }
        };
        Self { lines, row: 0, column: 0 }
    }
}

impl Browser<'_> {
    fn run(&mut self, terminal: &mut DefaultTerminal) -> io::Result<()> {
        let (keys, input) = mpsc::channel();
        let signals = keys.clone();
        bee::signals::on_stop(move |_| drop(signals.send(None)))?;
        std::thread::spawn(move || while keys.send(event::read().ok()).is_ok() {});
        loop {
            self.fill_pane();
            terminal.draw(|frame| draw::draw(self, frame))?;
            // All keys that have piled up are taken first, so that holding one down reads no diffs.
            for event in input.recv().into_iter().chain(input.try_iter()) {
                match event {
                    Some(Event::Key(key)) if self.press(key) => {}
                    Some(Event::Key(_)) | None => return Ok(()),
                    Some(_) => {}
                }
            }
        }
    }

    /// Whether to go on.
    fn press(&mut self, key: KeyEvent) -> bool {
        use KeyCode::{Char, Down, End, Esc, Home, Left, PageDown, PageUp, Right, Up};
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            return key.code != Char('c');
        }
        let page = self.page_rows as isize;
        match key.code {
            Char('J') => self.scroll(1, 0),
            Char('K') => self.scroll(-1, 0),
            PageDown | Char(' ') => self.scroll(page, 0),
            PageUp | Char('b') => self.scroll(-page, 0),
            Right | Char('l') => self.scroll(0, 16),
            Left | Char('h') => self.scroll(0, -16),
            code if self.asked.is_some() => self.answer(code == Char('y')),
            Down | Char('j') => self.step(1),
            Up | Char('k') => self.step(-1),
            Home | Char('g') => self.step(isize::MIN),
            End | Char('G') => self.step(isize::MAX),
            Char('u') => self.ask(Action::Undo, false),
            Char('m') => self.ask(Action::Undo, true),
            Char('r') => self.ask(Action::Redo, false),
            Esc | Char('q') => return false,
            _ => {}
        }
        true
    }

    fn chosen(&self) -> Option<&Revision> {
        self.revisions.get(self.chosen)
    }

    fn step(&mut self, by: isize) {
        let last = self.revisions.len().saturating_sub(1);
        self.chosen = self.chosen.saturating_add_signed(by).min(last);
        self.pane = None;
    }

    fn scroll(&mut self, rows: isize, columns: isize) {
        self.fill_pane();
        if let Some(pane) = &mut self.pane {
            pane.row = pane.row.saturating_add_signed(rows);
            pane.column = pane.column.saturating_add_signed(columns);
        }
    }

    fn fill_pane(&mut self) {
        if self.pane.is_none() {
            self.pane = Some(Pane::of(self.details()));
        }
    }

    fn details(&self) -> Result<Page> {
        let mut page = Page::default();
        let Some(revision) = self.chosen() else { return Ok(page) };
        let changes = self.store.changes(revision.id)?;
        show::describe(&mut page, revision, &self.store.transcript(revision.id)?, &changes);
        for change in Change::joined(changes) {
            if page.len() > MOST_LINES {
                page.add(Tone::Warning, format!("`beehist diff {}` shows the rest", revision.id));
                break;
            }
            page.add(Tone::Plain, "");
            diff::add(&mut page, self.store, &change)?;
        }
        Ok(page)
    }

    /// Shows what would happen, and waits for a yes.
    fn ask(&mut self, action: Action, merge: bool) {
        let revision = self.chosen().map(|revision| revision.id);
        let caller = "beehist browser".to_owned();
        let request = Request { revision, paths: Vec::new(), merge, dry_run: true, caller };
        let plan = undo::carry_out(self.store, action, &request);
        self.asked = plan.is_ok().then_some((action, Request { dry_run: false, ..request }));
        self.pane = Some(Pane::of(plan.map(|report| undo::describe(&report, true))));
    }

    fn answer(&mut self, yes: bool) {
        self.pane = self.asked.take().filter(|_| yes).map(|(action, request)| {
            let report = undo::carry_out(self.store, action, &request);
            if let Some(chosen) = self.revisions.get_mut(self.chosen)
                && let Ok(now) = self.store.revision(chosen.id)
            {
                *chosen = now;
            }
            Pane::of(report.map(|report| undo::describe(&report, false)))
        });
    }
}
