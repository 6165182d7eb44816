//! The commands that end by themselves, on a usual amount of work and on ten times and more.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::bench::table::{Row, Target};
use crate::bench::trees::Tree;
use crate::bench::{Bench, interleaved};
use crate::home::{read, write};
use crate::process::Checked;

const ROUNDS: usize = 5;

pub fn measure(bench: &Bench) -> Result<Vec<Row>> {
    let dir = bench.checkout(Tree::Small)?;
    let file = dir.join("src/marked.c");
    let state = bench.scratch.join("beewatch-commands");
    // The time of a command, which must print `expected` this many times.
    let time = |words: &str, expected: &str, count: usize| {
        let mut beewatch = bench.home.command(&dir, bench.built.program("beewatch")?);
        beewatch.args(words.split(' ')).env("BEE_HOME", &state);
        let (began, output) = (Instant::now(), beewatch.read()?);
        let took = began.elapsed();
        ensure!(output.matches(expected).count() == count, "`{words}` printed: {output}");
        Ok(took)
    };
    let mut rows = Vec::new();
    let mut row = |work: String, sample: &mut dyn FnMut() -> Result<Duration>| -> Result<()> {
        let [ours] = interleaved(ROUNDS, [&mut || Ok(vec![sample()?])])?;
        let work = format!("beewatch: {work}");
        rows.push(Row { work, unit: "ms", ours, peer: None, target: Target::None });
        Ok(())
    };

    for (markers, lines) in [(1, 500), (10, 500), (100, 500), (1, 50_000)] {
        row(format!("`--once`, per marker, {markers} in {lines} lines"), &mut || {
            plant(&file, markers, lines)?;
            let took = time("--once --exec true", "[done", markers)?;
            ensure!(!read(&file)?.contains("ai!"), "a marker was not cleared");
            Ok(took / markers as u32)
        })?;
    }

    let log = state.join("beewatch/log.jsonl");
    let last = read(&log)?.lines().next_back().unwrap_or_default().to_owned();
    for requests in [1000, 10_000] {
        let answer = format!(r#""answer":"{}""#, "Done as asked. ".repeat(40));
        let last = last.replace(r#""answer":"""#, &answer);
        let request = |n| last.replace("tidy", &format!("tidy {n}")) + "\n";
        write(&log, &(0..requests).map(request).collect::<String>())?;
        row(format!("`log -n 10` of {requests} requests"), &mut || time("log -n 10", "[done", 10))?;
    }

    for held in [10, 100] {
        plant(&file, held, 500)?;
        bench.home.git(&dir, &["add", "src/marked.c"])?;
        row(format!("`release` of {held} markers"), &mut || {
            std::fs::remove_dir_all(&state)?;
            time("release src/marked.c", "(ai!)", held)
        })?;
    }
    Ok(rows)
}

fn plant(file: &Path, markers: usize, lines: usize) -> Result<()> {
    let line = |n| {
        let marker = if n < markers { format!(" // tidy part {n} ai!") } else { String::new() };
        format!("int value_{n}(void) {{ return {n}; }}{marker}\n")
    };
    write(file, &(0..lines).map(line).collect::<String>())
}
