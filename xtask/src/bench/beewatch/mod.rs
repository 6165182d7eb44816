//! Watching beside aider's `FileWatcher`, and scanning beside `rg -l`.

mod commands;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::beetail::ripgrep;
use super::table::{Row, Target};
use super::trees::Tree;
use super::{Bench, Benchmark, interleaved};
use crate::home::{read, write};
use crate::process::{Checked, command, find};
use crate::workspace::cache;

pub const BENCHMARKS: &[Benchmark] = &[
    ("beewatch/small/watch", |bench| watch(bench, Tree::Small)),
    ("beewatch/small/scan", |bench| scan(bench, Tree::Small)),
    ("beewatch/small/commands", commands::measure),
    ("beewatch/large/watch", |bench| watch(bench, Tree::Large)),
    ("beewatch/large/scan", |bench| scan(bench, Tree::Large)),
];

const AIDER: &str = "aider-chat==0.86.2";
/// What `aider.watch` imports, in the versions that aider pins.
const AIDER_NEEDS: &str = "watchfiles==1.1.1 pathspec==1.0.4 grep-ast==0.9.0 anyio==4.12.1 \
    idna==3.11 sniffio==1.3.1 typing-extensions==4.15.0 packaging==26.0 tree-sitter==0.25.2 \
    tree-sitter-language-pack==0.13.0 tree-sitter-c-sharp==0.23.1 tree-sitter-yaml==0.7.2 \
    tree-sitter-embedded-template==0.25.0";

/// Runs the class as aider does. It prints the seconds from its creation until its watches are in
/// place, which leaves out Python's start and the imports, and then signals each detection.
const DRIVER: &str = "\
import sys, time, types, watchfiles.main as events
from aider.watch import FileWatcher
native = events.RustNotify
def timed(*args):
    watches = native(*args)
    print(time.perf_counter() - began, flush=True)
    return watches
events.RustNotify = timed
class Watcher(FileWatcher):
    def handle_changes(self, changes):
        with open(sys.argv[1], 'w') as signal: signal.write('\\n')
io = types.SimpleNamespace(read_text=lambda path, silent: open(path).read())
began = time.perf_counter()
watcher = Watcher(types.SimpleNamespace(io=io, root=sys.argv[2]), gitignores=['.gitignore'])
watcher.start()
watcher.watcher_thread.join()
";

const PATIENCE: Duration = Duration::from_secs(60);
const IDLE: Duration = Duration::from_secs(3);
/// Between two saves. It is longer than aider gathers events for.
const PAUSE: Duration = Duration::from_millis(150);

/// A watcher, and the lines that it prints. Dropping it ends it.
struct Running {
    child: Child,
    lines: Receiver<String>,
}

impl Running {
    fn start(mut command: Command) -> Result<Self> {
        let mut child = command.stdout(Stdio::piped()).spawn()?;
        let lines = lines_of(child.stdout.take().context("no output")?);
        Ok(Self { child, lines })
    }

    fn line(&self) -> Result<String> {
        self.lines.recv_timeout(PATIENCE).context("the watcher has fallen silent")
    }

    fn cpu_time(&self) -> Result<Duration> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.child.id()))?.flatten();
        let stats = threads.filter_map(|thread| read(&thread.path().join("schedstat")).ok());
        let nanos: Vec<u64> =
            stats.filter_map(|stat| stat.split(' ').next()?.parse().ok()).collect();
        ensure!(!nanos.is_empty(), "this kernel does not tell threads' CPU time");
        Ok(Duration::from_nanos(nanos.iter().sum()))
    }

    fn cpu_ms_during(&self, time: Duration) -> Result<f64> {
        let before = self.cpu_time()?;
        std::thread::sleep(time);
        Ok(self.cpu_time()?.saturating_sub(before).as_secs_f64() * 1000.0)
    }

    fn peak_mib(&self) -> Result<f64> {
        let status = read(format!("/proc/{}/status", self.child.id()).as_ref())?;
        let peak = status.split("VmHWM:").nth(1).and_then(|rest| rest.split_whitespace().next());
        Ok(peak.context("no VmHWM")?.parse::<f64>()? / 1024.0)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn lines_of(source: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, lines) = channel();
    std::thread::spawn(move || {
        BufReader::new(source).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    lines
}

fn watch(bench: &Bench, tree: Tree) -> Result<Vec<Row>> {
    let (packages, pipe) = (install_aider()?, bench.scratch.join("detected"));
    let _ = fs::remove_file(&pipe);
    command("mkfifo").arg(&pipe).run()?;
    let detections = lines_of(File::options().read(true).write(true).open(&pipe)?);
    let mut rows = Vec::new();
    let dir = bench.checkout(tree)?;
    let ours = || -> Result<_> {
        let mut beewatch = bench.home.command(&dir, bench.built.program("beewatch")?);
        beewatch.args(["--json", "--exec", r#"echo > "$PIPE""#]).env("PIPE", &pipe);
        let (began, watcher) = (Instant::now(), Running::start(beewatch)?);
        ensure!(watcher.line()? == r#"{"event":"ready"}"#, "beewatch did not get ready");
        Ok((began.elapsed(), watcher))
    };
    let theirs = || -> Result<_> {
        let mut python = bench.home.command(&dir, find("python3")?);
        python.args(["-c", DRIVER]).args([&pipe, &dir]).env("PYTHONPATH", &packages);
        let watcher = Running::start(python)?;
        Ok((Duration::from_secs_f64(watcher.line()?.parse()?), watcher))
    };
    let ready = interleaved(9, [&mut || Ok(vec![ours()?.0]), &mut || Ok(vec![theirs()?.0])])?;

    let file = first_source(&dir.join(tree.source_folder()))?;
    let observe = |watcher: Running| -> Result<_> {
        // Until the search for existing markers is over.
        let is_calm = |_: &u32| watcher.cpu_ms_during(PAUSE * 2).is_ok_and(|ms| ms < 10.0);
        (0..200).find(is_calm).context("the watcher never came to rest")?;
        let [latency] = interleaved(20, [&mut || save(&file, &detections)])?;
        Ok([latency, watcher.cpu_ms_during(IDLE)?, watcher.peak_mib()?])
    };
    let (mine, peer) = (observe(ours()?.1)?, observe(theirs()?.1)?);
    let on_large = |target| if matches!(tree, Tree::Large) { target } else { Target::None };
    for (work, unit, [ours, peer], target) in [
        ("ready", "ms", ready, on_large(Target::Ratio(0.33))),
        ("from a save to the handler", "ms", [mine[0], peer[0]], Target::AtMost(25.0)),
        ("CPU time in 3 s of idling", "ms", [mine[1], peer[1]], Target::AtMost(0.0)),
        ("peak memory", "MiB", [mine[2], peer[2]], Target::AtMost(40.0)),
    ] {
        let work = format!("beewatch: {work}, {}", tree.name());
        rows.push(Row { work, unit, ours, peer: Some(("aider", peer)), target });
    }
    Ok(rows)
}

/// Saves a marker in a tracked file, times its detection, and puts the file back.
fn save(file: &Path, detections: &Receiver<String>) -> Result<Vec<Duration>> {
    let original = read(file)?;
    let marked = format!("{original}// tidy part {} ai!\n", fastrand::u32(..));
    detections.try_iter().for_each(drop);
    let began = Instant::now();
    fs::write(file, marked)?;
    detections.recv_timeout(PATIENCE).context("a marker was not detected")?;
    let took = began.elapsed();
    std::thread::sleep(PAUSE);
    fs::write(file, original)?;
    std::thread::sleep(PAUSE);
    Ok(vec![took])
}

fn first_source(folder: &Path) -> Result<PathBuf> {
    let files = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    files.filter(|file| file.extension().is_some_and(|end| end == "c")).min().context("no C file")
}

fn scan(bench: &Bench, tree: Tree) -> Result<Vec<Row>> {
    let (beewatch, rg, dir) = (bench.built.program("beewatch")?, ripgrep()?, bench.checkout(tree)?);
    let file = first_source(&dir.join(tree.source_folder()))?;
    let name = file.strip_prefix(&dir)?.to_string_lossy();
    let (rounds, target) = match tree {
        Tree::Large => (7, Target::Ratio(1.2)),
        _ => (41, Target::None),
    };
    let mut rows = Vec::new();
    for (has_marker, work) in [(false, "no marker"), (true, "one marker")] {
        if has_marker {
            write(&file, &(read(&file)? + "// tidy this ai!\n"))?;
        }
        let time = |program: &Path, args: &[&str]| {
            let began = Instant::now();
            let output = bench.home.command(&dir, program).args(args).output()?;
            let took = began.elapsed();
            // rg exits with 1 when it finds nothing.
            let has_worked =
                matches!(output.status.code(), Some(0 | 1)) && output.stderr.is_empty();
            let has_found = String::from_utf8_lossy(&output.stdout).contains(&*name);
            ensure!(has_worked && has_found == has_marker, "{}: {output:?}", program.display());
            Ok(vec![took])
        };
        let [ours, peer] = interleaved(
            rounds,
            [&mut || time(beewatch, &["scan"]), &mut || time(&rg, &["-li", "ai[!?]", "."])],
        )?;
        let work = format!("beewatch: scan, {work}, {}", tree.name());
        rows.push(Row { work, unit: "ms", ours, peer: Some(("`rg -l`", peer)), target });
    }
    Ok(rows)
}

fn install_aider() -> Result<PathBuf> {
    let dir = cache("bee-bench")?.join(AIDER.replace("==", "-"));
    if !dir.exists() {
        let work = tempfile::tempdir_in(cache("bee-bench")?)?;
        let packages = work.path().join("packages");
        command(find("python3")?)
            .args(["-m", "pip", "install", "--quiet", "--no-deps", "--only-binary=:all:", AIDER])
            .args(AIDER_NEEDS.split_whitespace())
            .arg("--target")
            .arg(&packages)
            .read()?;
        fs::rename(packages, &dir)?;
    }
    Ok(dir)
}
