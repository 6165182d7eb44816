//! What runs inside a guest, as an ordinary user with a systemd of their own.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, getuid, kill_process};
use serde_json::Value;

use crate::home::write_script;
use crate::process::{Checked, command};

/// The task by which the guest starts this program.
pub const TASK: &str = "__vm-cases";
pub const ALL_PASSED: &str = "every case passed";

const HOG: &str = "head -c 100M /dev/zero | tail";
const OWN_SCOPE: &str = "/sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)";

type Case = (&'static str, fn() -> Result<()>);
const CASES: &[Case] = &[
    ("the scope has its limits, and the command is untouched", limits),
    ("a hog is killed, and its workers end", hog),
    ("a kill behind exit 0 is reported", hidden_kill),
    ("a missing command exits 127", missing),
    ("a nested run stays in the scope and the slot", nested),
    ("a daemon is reported, left alone and holds no slot", daemon),
    ("a build stays in its scope after its line", lingering),
    ("the build ends when all of beekeeper is killed", killed),
    ("the watchdog caps when the bus is out of reach", no_bus),
    ("the watchdog caps when the limit does not take", no_limit),
    ("doctor proves the scope", doctor),
];

pub fn run() -> Result<()> {
    // They expect a machine of their own, with their own systemd to ask.
    ensure!(Path::new("/etc/systemd/system/cases.service").exists(), "this is not the guest");
    ensure!(!getuid().is_root(), "the cases must not run as root");
    let version = command("busctl").arg("--version").read()?;
    println!("{}", version.lines().next().unwrap_or_default());
    let mut passed = true;
    for (name, case) in CASES {
        let started = Instant::now();
        let verdict = case().map_or_else(|e| format!("FAILED: {e:#}"), |()| "ok".to_owned());
        passed &= verdict == "ok";
        println!("{name} ({:.1?}): {verdict}", started.elapsed());
    }
    println!("{}", if passed { ALL_PASSED } else { "some failed" });
    // The guest is switched off as soon as this ends.
    let _ = rustix::termios::tcdrain(std::io::stdout());
    Ok(())
}

fn beekeeper(words: &str) -> Command {
    let mut beekeeper = command("beekeeper");
    beekeeper.args(words.split(' '));
    beekeeper
}

fn capped(script: &str) -> Command {
    let mut run = beekeeper("run --max 24m --wait 30 -- sh -c");
    run.arg(script);
    run
}

/// Runs it, and returns its stdout.
fn expect(command: &mut Command, code: i32, on_stderr: &[&str]) -> Result<String> {
    let output = command.output()?;
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    ensure!(
        output.status.code() == Some(code) && on_stderr.iter().all(|text| stderr.contains(text)),
        "expected exit {code} and {on_stderr:?}, got {}\n{stdout}{stderr}",
        output.status
    );
    Ok(stdout)
}

/// The last run of the log, which must have had this backend.
fn logged(backend: &str) -> Result<Value> {
    let run: Value = serde_json::from_str(&beekeeper("log -n 1 --json").read()?)?;
    ensure!(run["backend"] == backend, "expected the backend {backend}: {run}");
    Ok(run)
}

fn is_alive(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{}/stat", pid.trim())).is_ok_and(|s| !s.contains(") Z "))
}

fn kill(pid: &str) -> Result<()> {
    Ok(kill_process(Pid::from_raw(pid.trim().parse()?).context("no pid")?, Signal::KILL)?)
}

fn limits() -> Result<()> {
    let script = format!(
        r#"cd "{OWN_SCOPE}"; pwd; cat memory.max memory.swap.max; printf '[%s]' "$@"; exit 42"#
    );
    let mut run = beekeeper("run --max 0.25g --swap 16MiB -- sh -c");
    run.args([&script, "sh", "$HOME", "${X}$$", "%n", ""]).env("MEMCAP_TEST", "1");
    let said = expect(&mut run, 42, &[])?;
    let unit = logged("systemd")?["unit"].as_str().context("no unit")?.to_owned();
    let expected = format!("/memcap.slice/{unit}\n268435456\n16777216\n[$HOME][${{X}}$$][%n][]");
    ensure!(unit.starts_with("memcap-test-") && said.ends_with(&expected), "{unit}: {said}");
    Ok(())
}

fn hog() -> Result<()> {
    let mut run = capped(&format!("setsid sleep 600 >&- 2>&- & echo $!; {HOG}"));
    let worker = expect(&mut run, 137, &["the 24M cap killed", "(tail)", "peaked at 24 MiB"])?;
    ensure!(!is_alive(&worker), "the worker lives on");
    logged("systemd").map(drop)
}

fn hidden_kill() -> Result<()> {
    expect(&mut capped(&format!("{HOG} | cat")), 0, &["the 24M cap killed", "--max"])?;
    let run = logged("systemd")?;
    ensure!(run["outcome"]["victims"][0]["name"] == "tail", "no victim in {run}");
    Ok(())
}

fn missing() -> Result<()> {
    expect(&mut beekeeper("run --max 24m -- no-such-program"), 127, &["no-such-program"]).map(drop)
}

fn nested() -> Result<()> {
    let inner = "beekeeper run --slots 1 --wait 0 -- cat /proc/self/cgroup";
    let said = expect(&mut capped(&format!("cat /proc/self/cgroup; {inner}")), 0, &[])?;
    let (outer, inner) = said.trim().split_once('\n').context("expected two lines")?;
    ensure!(outer == inner && outer.contains("/memcap-"), "{said}");
    Ok(())
}

fn daemon() -> Result<()> {
    let daemon = expect(&mut capped("setsid sleep 600 >&- 2>&- & echo $!"), 0, &["left running"])?;
    expect(&mut beekeeper("run --max 24m --slots 1 --wait 0 -- true"), 0, &[])?;
    ensure!(is_alive(&daemon), "the daemon was ended");
    kill(&daemon)
}

fn lingering() -> Result<()> {
    let home = std::env::home_dir().context("HOME is not set")?;
    write_script(&home.join("make"), &format!("until [ -e ~/grow ]; do sleep 0.1; done; {HOG}"))?;
    expect(
        beekeeper("-c").arg("~/make >/dev/null 2>&1 & exit 3").env("MEMCAP_MAX", "24m"),
        3,
        &[],
    )?;
    expect(&mut beekeeper("run --max 24m --slots 1 --wait 0 -- true"), 75, &["make"])?;
    fs::write(home.join("grow"), "")?;
    expect(&mut beekeeper("run --max 24m --slots 1 --wait 60 -- true"), 0, &[])?;
    let killed = beekeeper("log --killed -n 1 --json").read()?;
    ensure!(killed.contains("~/make") && killed.contains("systemd"), "no kill in {killed}");
    Ok(())
}

fn killed() -> Result<()> {
    let mut run = capped("setsid sleep 600 & echo $PPID $!; wait");
    let mut front: Child = run.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let mut line = String::new();
    BufReader::new(front.stdout.take().context("no stdout")?).read_line(&mut line)?;
    let (warden, worker) = line.split_once(' ').context("the command did not start")?;
    // Stopped first, so that it cannot tidy up after the warden.
    kill_process(Pid::from_child(&front), Signal::STOP)?;
    kill(warden)?;
    front.kill()?;
    front.wait()?;
    let deadline = Instant::now() + Duration::from_secs(30);
    while is_alive(worker) {
        ensure!(Instant::now() < deadline, "the worker lives on");
        std::thread::sleep(Duration::from_millis(20));
    }
    expect(&mut beekeeper("run --max 24m --slots 1 --wait 30 -- true"), 0, &[]).map(drop)
}

fn no_bus() -> Result<()> {
    expect(capped(HOG).env_remove("XDG_RUNTIME_DIR"), 137, &["the 24M cap killed"])?;
    logged("watchdog").map(drop)
}

/// The scope is made, but without its cap, as by a systemd that has no memory controller.
fn no_limit() -> Result<()> {
    let bin = std::env::home_dir().context("HOME is not set")?.join("bin");
    let weaken = r#"for word; do
        shift; [ "$word" = MemoryMax ] && word=MemoryLow; set -- "$@" "$word"
    done; exec /usr/bin/busctl "$@""#;
    write_script(&bin.join("busctl"), weaken)?;
    let mut run = capped(HOG);
    run.env("PATH", format!("{}:/usr/bin", bin.display()));
    expect(&mut run, 137, &["did not take effect", "the 24M cap killed"])?;
    logged("watchdog").map(drop)
}

fn doctor() -> Result<()> {
    let said = String::from_utf8(beekeeper("doctor").output()?.stdout)?;
    ensure!(said.contains("a systemd scope stopped a test hog"), "{said}");
    Ok(())
}
