//! Every line is delivered once or named as skipped: random writes and readings against a model
//! that simply keeps every line.

use std::fs::{self, File};
use std::io::Write;
use std::ops::ControlFlow;

use fastrand::Rng;
use logtail::{Bookmark, CappedWriter, Change, Entry, Log, Position, Row, Span, View};

use crate::Scene;

/// The displayed lines of one file. The last is the unfinished one, and may be empty.
struct Model(Vec<String>);

impl Model {
    fn new() -> Self {
        Self(vec![String::new()])
    }

    /// Some more output, as its raw bytes.
    fn write(&mut self, rng: &mut Rng) -> Vec<u8> {
        let mut raw = String::new();
        let most = if rng.u8(..8) == 0 { 300 } else { 8 };
        for _ in 0..rng.usize(..most) {
            let line = self.0.last_mut().unwrap();
            let word = match rng.u8(..10) {
                0..5 => "same".to_owned(),
                5 if line.is_empty() => "w".repeat(rng.usize(1..300)),
                _ => format!("é{}", rng.u16(..)),
            };
            match rng.u8(..8) {
                0 => {
                    raw += &format!("\r{word}");
                    *line = word;
                }
                1 => {
                    raw += &format!("\x1b[1m{word}\x1b[0m");
                    *line += &word;
                }
                2 if line.is_empty() => {
                    raw += "\n";
                    self.0.push(String::new());
                }
                _ => {
                    raw += &word;
                    *line += &word;
                }
            }
            if rng.u8(..5) > 0 {
                raw += if rng.bool() { "\n" } else { "\r\n" };
                self.0.push(String::new());
            }
        }
        raw.into_bytes()
    }

    fn line(&self, number: u64) -> &str {
        &self.0[number as usize - 1]
    }

    fn whole(&self) -> u64 {
        self.0.len() as u64 - 1
    }

    fn total(&self) -> u64 {
        self.whole() + u64::from(!self.line(self.whole() + 1).is_empty())
    }

    /// Checks that `rows` tell the truth about the lines from `next` on, in order and with none
    /// left out, and returns the number after their last.
    fn check(&self, rows: &[Row], mut next: u64, log: &Log) -> u64 {
        for row in rows {
            match row {
                Row::Line(line) => {
                    assert_eq!(line.number, Some(next));
                    assert_ne!(line.repeats, 2);
                    (next..next + line.repeats).for_each(|n| assert_eq!(line.text, self.line(n)));
                    next += line.repeats;
                }
                &Row::Skipped { count, span: span @ Span::Lines { first, last } } => {
                    assert_eq!((first, count), (next, Some(last - first + 1)));
                    let fetched = log.lines(span, View::default()).unwrap().rows;
                    assert!(matches!(fetched[0], Row::Line(_)));
                    next = self.check(&fetched, first, log);
                    assert_eq!(next, last + 1);
                }
                Row::Dropped { lines: Some(lines) } => {
                    assert_eq!((*lines.start(), lines.end()), (next, log.dropped().unwrap().end()));
                    next = lines.end() + 1;
                }
                other => panic!("unexpected {other:?}"),
            }
        }
        next
    }
}

/// What one reader has been given of one file.
#[derive(Default, Clone)]
struct Given {
    whole: u64,
    unfinished: String,
}

impl Given {
    fn take(&mut self, rows: &[Row], model: &Model, log: &Log) {
        let is_known = !self.unfinished.is_empty() && self.unfinished == model.line(self.whole + 1);
        let is_dropped = log.dropped().is_some_and(|lines| lines.contains(&(self.whole + 1)));
        let first = self.whole + 1 + u64::from(is_known && !is_dropped);
        assert_eq!(model.check(rows, first, log), model.total() + 1);
        *self = Self { whole: model.whole(), unfinished: model.line(model.whole() + 1).to_owned() };
    }
}

#[test]
fn readers_of_a_log_that_is_rotated_get_every_line_once() {
    for seed in 0..40 {
        let (mut rng, scene, mut model) = (Rng::with_seed(seed), Scene::new(""), Model::new());
        let mut readers = vec![(Bookmark::default(), Given::default()); 2];
        for step in 0..40 {
            scene.append(model.write(&mut rng));
            let mut old = None;
            if step > 0 && rng.u8(..10) == 0 {
                let path = scene.beside(&format!("old-{step}"));
                fs::rename(&scene.path, &path).unwrap();
                old = Some((std::mem::replace(&mut model, Model::new()), Log::open(path).unwrap()));
                scene.append(model.write(&mut rng));
            }
            for (bookmark, given) in &mut readers {
                if step > 0 && old.is_none() && rng.bool() {
                    continue;
                }
                let tail = scene.log().tail(bookmark, rng.u64(1..400), View::default()).unwrap();
                assert!(tail.to_string().len() <= 8000);
                assert_eq!(tail.change == Change::Rotated, old.is_some(), "seed {seed}");
                if let Some((model, log)) = &old {
                    let rows = tail.rotated.first().map_or(&[][..], |old| &old.rows);
                    std::mem::take(given).take(rows, model, log);
                }
                given.take(&tail.rows, &model, &scene.log());
                assert_eq!(tail.total_lines, Some(model.total()));
            }
        }
    }
}

#[test]
fn readers_of_a_capped_log_get_every_line_once() {
    let mut drops = 0;
    for seed in 0..40 {
        let (mut rng, scene, mut model) = (Rng::with_seed(seed), Scene::new(""), Model::new());
        let cap = rng.u64(4096..12_000);
        let mut writer = CappedWriter::create(&scene.path, cap).unwrap();
        let (mut bookmark, mut given) = (Bookmark::default(), Given::default());
        let (mut position, mut followed) = (Position::default(), 0);
        for _ in 0..60 {
            writer.write_all(&model.write(&mut rng)).unwrap();
            assert!(File::open(&scene.path).unwrap().metadata().unwrap().len() <= cap);
            let log = scene.log();
            if rng.u8(..4) == 0 {
                let tail = log.tail(&mut bookmark, rng.u64(1..400), View::default()).unwrap();
                assert!(matches!(tail.change, Change::First | Change::Grew | Change::Unchanged));
                drops += tail.rows.iter().filter(|row| matches!(row, Row::Dropped { .. })).count();
                given.take(&tail.rows, &model, &log);
            }
            if rng.u8(..4) == 0 {
                let stopped = log.read_since(&mut position, |entry| {
                    let numbers = match entry {
                        Entry::Line { number, text } => {
                            assert_eq!(text, model.line(number));
                            number..=number
                        }
                        Entry::Dropped(lines) => lines,
                    };
                    assert_eq!(*numbers.start(), followed + 1);
                    followed = *numbers.end();
                    if rng.u8(..100) == 0 {
                        ControlFlow::Break(())
                    } else {
                        ControlFlow::Continue(())
                    }
                });
                assert!(stopped.unwrap().is_some() || followed == model.whole());
            }
        }
    }
    assert!(drops > 20, "only {drops} readings met a drop");
}
