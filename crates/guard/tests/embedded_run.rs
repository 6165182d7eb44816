//! Runs inside a program that has other children and threads, and has opted in to nothing.

#![cfg(test)]
#![expect(clippy::disallowed_methods, reason = "an embedder makes its own commands")]

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use guard::run::{self, Blocker, Control, Error, Event, Options, Outcome};

const HOG: &str = "head -c 1000000000 /dev/zero | tail";

fn options(slots: &Path) -> Options {
    Options { max: "64M".parse().ok(), ..Options::new(slots, "test") }
}

fn sh(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

fn run(options: Options, command: Command, control: &Control) -> Result<Outcome, Error> {
    run::run(options, command, control, &mut |_: Event| {})
}

#[test]
fn an_orphan_is_capped_and_other_children_are_neither_signalled_nor_reaped() {
    let slots = tempfile::tempdir().unwrap();
    let mut ended = sh("exit 5").spawn().unwrap();
    let mut waiting = sh("cat; exit 6").stdin(Stdio::piped()).spawn().unwrap();

    let script = format!("(sh -c '{HOG}' &) | cat");
    let outcome = run(options(slots.path()), sh(&script), &Control::default()).unwrap();
    assert_eq!((outcome.victims[0].name.as_str(), outcome.left.len()), ("tail", 0));

    assert_eq!([ended.wait(), waiting.wait()].map(|end| end.unwrap().code()), [Some(5), Some(6)]);
    #[cfg(target_os = "linux")]
    assert_eq!(rustix::process::child_subreaper().unwrap(), None);
}

#[test]
fn runs_of_one_process_take_a_slot_each_and_are_cancelled_one_by_one() {
    let slots = tempfile::tempdir().unwrap();
    let mut options = options(slots.path());
    std::thread::scope(|threads| {
        let running = [(); 2].map(|()| {
            let (reader, writer) = std::io::pipe().unwrap();
            let mut command = sh("(sleep 100 &); echo started; sleep 100");
            command.stdout(writer);
            let (options, control) = (options.clone(), Control::default());
            let handle = control.clone();
            let thread = threads.spawn(move || run(options, command, &control));
            let mut lines = BufReader::new(reader).lines();
            assert_eq!(lines.next().unwrap().unwrap(), "started");
            (handle, thread, lines)
        });
        options.wait = Duration::ZERO;
        let third = run(options.clone(), sh(":"), &Control::default());
        assert!(matches!(third, Err(Error::Busy(Blocker::Slots))), "{third:?}");

        let started = std::time::Instant::now();
        for (control, thread, mut output) in running {
            assert!(!thread.is_finished());
            control.cancel();
            assert_eq!(thread.join().unwrap().unwrap().code, 143);
            assert!(output.next().is_none());
        }
        assert!(started.elapsed().as_secs() < 90, "an orphan held the pipe until its own end");
    });
    assert!(options.slots.status().slots.iter().all(|slot| !slot.held));
}

#[test]
fn a_run_lingers_for_its_jobs_until_they_rest() {
    let slots = tempfile::tempdir().unwrap();
    let lingering = |period| Options { linger: Some(period), ..options(slots.path()) };
    let (reader, writer) = std::io::pipe().unwrap();
    let job = |script: &str| {
        let mut command = sh(&format!("exec 3<&0; {{ read -r _ <&3; {script}; }} & exit 3"));
        command.stdin(reader.try_clone().unwrap());
        command
    };
    let mut release = |event: Event| {
        if matches!(event, Event::Lingering(3)) {
            writeln!(&writer).unwrap();
        }
    };
    let hog =
        run::run(lingering(Duration::from_mins(5)), job(HOG), &Control::default(), &mut release);
    assert_eq!(hog.map(|hog| (hog.code, hog.hit_cap())).unwrap(), (3, true));

    let daemon = run(lingering(Duration::from_millis(50)), job(":"), &Control::default()).unwrap();
    assert_eq!((daemon.code, daemon.left.len()), (3, 1));
}
