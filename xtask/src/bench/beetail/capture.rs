//! Capturing a job's output, beside redirecting it to a file.

use std::fs;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::bench::table::{Row, Target};
use crate::bench::{Bench, interleaved};
use crate::home::write;
use crate::process::{Checked, quote};

const ROUNDS: usize = 5;

pub fn capture(bench: &Bench) -> Result<Vec<Row>> {
    let (beetail, plain) = (bench.built.program("beetail")?, bench.scratch.join("redirected"));
    let line = "Compiling the module of a made-up project, with a line of usual length";
    write(&bench.scratch.join("block"), &format!("{line}\n").repeat(140_000))?;
    let cases = [
        ("1 GB in blocks, past the cap", format!("yes {} | head -c 1000000000", quote(line))),
        ("200 MB from `cat`", format!("cat{}", " block".repeat(20))),
        (
            "300,000 single lines",
            format!("for n in {{1..300000}}; do echo $n {}; done", quote(line)),
        ),
    ];
    let command = |program| bench.home.command(&bench.scratch, program);
    let measure = |(name, job): (&str, String)| {
        let mut ours = || {
            let started = Instant::now();
            let id = command(beetail).args(["run", "-c", &job]).read()?;
            let end = command(beetail).args(["wait", &id]).read()?;
            let took = started.elapsed();
            ensure!(!end.contains("lacks"), "output was lost: {end}");
            command(beetail).args(["clean", "--days=0"]).read()?;
            Ok(vec![took])
        };
        let mut theirs = || {
            let started = Instant::now();
            let file = fs::File::create(&plain)?;
            command("bash".as_ref()).args(["-c", &job]).stdout(file).run()?;
            let took = started.elapsed();
            fs::remove_file(&plain)?;
            Ok(vec![took])
        };
        let [ours, theirs] = interleaved(ROUNDS, [&mut ours, &mut theirs])?;
        let (work, peer) = (format!("beetail: capture {name}"), Some(("`> file`", theirs)));
        Ok(Row { work, unit: "ms", ours, peer, target: Target::Ratio(1.5) })
    };
    cases.into_iter().map(measure).collect()
}
