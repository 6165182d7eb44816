//! What a slot and a cap cost under the watchdog, and how closely the cap holds.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::table::{Row, Target};
use super::trees::Tree;
use super::{Bench, Benchmark, interleaved, timed};
use crate::process::{Checked, command, find};
use crate::workspace::cache;

pub(super) const BENCHMARKS: &[Benchmark] = &[
    ("beekeeper/run/true", run_true),
    ("beekeeper/run/handover", handover),
    ("beekeeper/run/watchdog", watchdog),
    ("beekeeper/run/hog", overshoot),
    ("beekeeper/commands", commands),
];

/// The task by which this program is the hog.
pub const HOG_TASK: &str = "__hog";
const CAP_MIB: usize = 1024;

fn run(bench: &Bench, flags: &[&str]) -> Result<Command> {
    let mut run = bench.home.command(&bench.scratch, bench.built.program("beekeeper")?);
    run.arg("run").args(flags).arg("--");
    Ok(run)
}

/// A program of a Debian package, unpacked into the cache.
fn peer(package: &str, program: &str) -> Result<PathBuf> {
    let dir = cache("bee-bench")?.join(package);
    let path = dir.join("usr/bin").join(program);
    if !path.exists() {
        fs::create_dir_all(&dir)?;
        let unpack = format!("apt-get download {package} && dpkg-deb -x ./*.deb .");
        command("sh").args(["-c", &unpack]).current_dir(dir).read()?;
    }
    Ok(path)
}

fn time(command: &mut Command) -> Result<Vec<Duration>> {
    Ok(vec![timed(command)?])
}

fn run_true(bench: &Bench) -> Result<Vec<Row>> {
    let (sem, runlim, truth) = (peer("parallel", "sem")?, peer("runlim", "runlim")?, find("true")?);
    let other = |program: &PathBuf, args: &[&str]| {
        time(bench.home.command(&bench.scratch, program).args(args).arg(&truth))
    };
    let mut ours = || time(run(bench, &[])?.arg(&truth));
    let row = |ours, peer, target| {
        let work = "beekeeper: `run -- true`".to_owned();
        Row { work, unit: "ms", ours, peer: Some(peer), target }
    };
    let [fast, runlim] = interleaved(300, [&mut ours, &mut || other(&runlim, &["-s", "1024"])])?;
    let [slow, sem] = interleaved(15, [&mut ours, &mut || other(&sem, &["--will-cite", "--fg"])])?;
    Ok(vec![
        row(fast, ("runlim, which has no slots", runlim), Target::AtMost(5.0)),
        row(slow, ("GNU sem, which has no cap", sem), Target::Ratio(0.5)),
    ])
}

/// Every other command, over the records of a usual month and of ten.
fn commands(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (runs, records) in [(1000, 20), (10_000, 200)] {
        let state = bench.scratch.join(format!("beekeeper-{runs}"));
        let beekeeper = |words: &str| -> Result<Command> {
            let mut command = bench.home.command(&bench.scratch, bench.built.program("beekeeper")?);
            command.env("BEE_HOME", &state).env("CLAUDE_CONFIG_DIR", state.join("claude"));
            command.args(words.split(' '));
            Ok(command)
        };
        let say = |lines: &str| -> Result<Vec<Duration>> {
            let times = lines.split("; ").map(|words| Ok(time(&mut beekeeper(words)?)?[0]));
            Ok(vec![times.sum::<Result<_>>()?])
        };
        for number in 0..records {
            say(&format!("note add Why?; lease take lab-{number}; session start -- true"))?;
        }
        say("run -- true")?;
        let log = state.join("beekeeper/events.jsonl");
        let one = fs::read_to_string(&log)?;
        let copies = (0..runs).map(|number| one.replace(".scope", &format!("{number}.scope")));
        fs::write(log, copies.collect::<String>())?;

        let reading = ["log", "log --killed", "lease list", "note list", "session list"];
        let writing =
            ["lease take gpu; lease release gpu", "note add Why?", "session start -- true"];
        let stateless =
            ["status", "explain make", "-c true", "install claude; uninstall claude", "doctor"];
        let stateless = stateless.into_iter().filter(|_| runs == 1000);
        for lines in stateless.chain(reading).chain(writing) {
            let [ours] = interleaved(10, [&mut || say(lines)])?;
            let work = format!("beekeeper: `{lines}`, {runs} runs and {records} of each record");
            rows.push(Row { work, unit: "ms", ours, peer: None, target: Target::None });
        }
    }
    Ok(rows)
}

fn handover(bench: &Bench) -> Result<Vec<Row>> {
    run(bench, &[])?.arg("true").read()?;
    let lock = File::open(bench.home.dir.join(".local/state/memcap/slots/1.lock"))?;
    let mut slowest = Duration::ZERO;
    for _ in 0..30 {
        lock.lock()?;
        let mut run = run(bench, &["--slots", "1"])?;
        let mut waiter = run.arg("echo").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let mut notice = BufReader::new(waiter.stderr.take().context("no stderr")?).lines();
        let mut output = BufReader::new(waiter.stdout.take().context("no stdout")?).lines();
        // Just after it has looked, which is the worst moment.
        notice.next().context("it did not wait")??;
        let released = Instant::now();
        lock.unlock()?;
        output.next().context("it did not run")??;
        slowest = slowest.max(released.elapsed());
        waiter.wait()?;
    }
    let work = "beekeeper: from a slot's release to the waiter's output, worst of 30".to_owned();
    let ours = slowest.as_secs_f64() * 1000.0;
    Ok(vec![Row { work, unit: "ms", ours, peer: None, target: Target::AtMost(50.0) }])
}

fn watchdog(bench: &Bench) -> Result<Vec<Row>> {
    let tree = bench.checkout(Tree::Small)?;
    // The script's parent is the watchdog, and the first number is a thread's nanoseconds on a CPU.
    let build = "find src -name '*.c' | xargs -P \"$(nproc)\" -n 1 cc -O2 -c -o /dev/null && \
        cut -d ' ' -f 1 /proc/$PPID/task/*/schedstat";
    let row = |cap: &str| {
        let started = Instant::now();
        let said =
            run(bench, &["--max", cap])?.args(["sh", "-c", build]).current_dir(&tree).read()?;
        let busy: f64 = said.lines().map(str::parse::<f64>).sum::<Result<_, _>>()?;
        let ours = busy / started.elapsed().as_nanos() as f64 * 100.0;
        let work = format!("beekeeper: the watchdog during a parallel C build, {cap} cap");
        Ok(Row { work, unit: "% of a core", ours, peer: None, target: Target::AtMost(1.0) })
    };
    ["40%", "1G"].into_iter().map(row).collect()
}

fn overshoot(bench: &Bench) -> Result<Vec<Row>> {
    let (cap, runlim) = (CAP_MIB.to_string(), peer("runlim", "runlim")?);
    let reached = |command: &mut Command| {
        let mib = command.arg(&bench.built.xtask).arg(HOG_TASK).output()?.stdout.len();
        ensure!(mib > CAP_MIB * 9 / 10, "the hog was stopped at {mib} MiB");
        Ok(mib as f64)
    };
    let (mut ours, mut theirs) = (0.0, 0.0);
    for _ in 0..7 {
        ours = reached(&mut run(bench, &["--max", &format!("{cap}M")])?)?.max(ours);
        theirs =
            reached(bench.home.command(&bench.scratch, &runlim).args(["-s", &cap]))?.max(theirs);
    }
    let work = "beekeeper: where a hog on every core stops under a 1024 MiB cap, worst of 7".into();
    let target = Target::AtMost((CAP_MIB + CAP_MIB / 10) as f64);
    Ok(vec![Row { work, unit: "MiB", ours, peer: Some(("runlim", theirs)), target }])
}

/// Takes memory as fast as it can, up to three times the cap, and writes a byte for each MiB.
pub fn hog() -> Result<()> {
    let threads = std::thread::available_parallelism()?.get();
    let fill = || {
        let mut memory = vec![0_u8; (3 * CAP_MIB / threads) << 20];
        for mib in memory.chunks_mut(1 << 20) {
            mib.iter_mut().step_by(4096).for_each(|byte| *byte = 1);
            black_box(mib);
            let mut stdout = std::io::stdout().lock();
            let _ = stdout.write_all(b".").and_then(|()| stdout.flush());
        }
        memory
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..threads).map(|_| scope.spawn(fill)).collect();
        drop(threads.into_iter().map(|thread| thread.join()).collect::<Vec<_>>());
    });
    Ok(())
}
