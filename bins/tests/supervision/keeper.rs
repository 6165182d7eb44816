//! No process outlives its command, or its owner.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use bee::agent::Ending;
use bee::process::Keeper;
use rustix::process::{Pid, Signal, kill_process};

use crate::scene::{Scene, eventually, tests};

tests![
    the_keeper_is_transparent,
    every_kind_of_descendant_ends_with_the_command,
    a_command_that_is_cut_short_has_not_succeeded,
    kill_zero_spares_the_keeper,
    the_owners_death_ends_the_tree,
    nothing_starts_for_an_owner_that_is_gone,
    the_keepers_death_ends_the_tree,
    only_a_dead_owners_orphans_are_ended,
    a_sweep_ends_nested_runs_and_spares_its_ancestors,
    the_machine_stays_awake_only_while_the_owner_lives,
];

/// Children that are hard to end. `setsid` is used where the system has it.
const BROOD: &str = r#"
    sleeper plain &
    env -i PATH="$PATH" sleeper cleared &
    (trap '' TERM; exec sleeper deaf) &
    ($(command -v setsid) sleeper daemon &)
    sleeper stopped &
    await plain cleared deaf daemon stopped; kill -STOP $(cat stopped)
    echo $PPID > keeper; echo $$ > agent
"#;
const NAMES: [&str; 6] = ["plain", "cleared", "deaf", "daemon", "stopped", "agent"];

fn the_keeper_is_transparent(scene: &Scene) {
    let run = |argv: &[&str]| scene.kept(argv).output().unwrap();
    let output = run(&["sh", "-c", "echo out; echo err >&2; exit 7"]);
    assert_eq!(output.status.code(), Some(7));
    assert_eq!([output.stdout, output.stderr], [b"out\n", b"err\n"]);
    for signal in [2, 9, 11, 13, 15] {
        let status = run(&["sh", "-c", &format!("kill -{signal} $$")]).status;
        assert_eq!(status.signal(), Some(signal));
    }
    let missing = run(&["no-such-program"]);
    assert_eq!(missing.status.code(), Some(127));
    assert_eq!(missing.stderr, b"no-such-program: command not found\n");
}

fn every_kind_of_descendant_ends_with_the_command(scene: &Scene) {
    // This one takes a new pid all the time. The turn ends only when it has let go of stdout.
    scene.install("hop", "#!/bin/sh\ntrap '' TERM; sleep 0.01; hop &\n");
    let output = scene.kept(&["sh", "-c", &format!("hop; {BROOD}")]).output().unwrap();
    assert!(output.status.success());
    scene.assert_ended(&NAMES);
}

fn a_command_that_is_cut_short_has_not_succeeded(scene: &Scene) {
    // The cleaning up outlasts several rounds of signals.
    let line = "trap 'sleep 0.05 && touch cleaned; exit 0' TERM; sleeper child & wait";
    let mut keeper = scene.kept(&["sh", "-c", line]).spawn().unwrap();
    scene.pid("child");
    kill_process(Pid::from_child(&keeper), Signal::TERM).unwrap();
    assert_eq!(keeper.wait().unwrap().signal(), Some(15));
    assert!(scene.path("cleaned").exists());
    scene.assert_ended(&["child"]);
}

fn kill_zero_spares_the_keeper(scene: &Scene) {
    let ending = scene.sh("trap '' TERM; kill 0; echo alive");
    assert_eq!(ending, Ending::Finished("alive".to_owned()));
}

fn the_owners_death_ends_the_tree(scene: &Scene) {
    let mut owner = scene.owner("--owner", &format!("{BROOD} sleep 300"));
    scene.pid("agent");
    owner.kill().unwrap();
    owner.wait().unwrap();
    eventually("the keeper's exit", || !scene.is_alive("keeper"));
    scene.assert_ended(&NAMES);
}

fn nothing_starts_for_an_owner_that_is_gone(scene: &Scene) {
    let mut prefix = scene.keeper.prefix();
    prefix[0] = std::env::current_exe().unwrap().into();
    // With a shell in between, the keeper's parent is not its owner, as after an early death.
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#""$@"; exit $?"#, "sh"]).args(prefix);
    let output = shell.args(["echo", "started"]).output().unwrap();
    assert_eq!((output.status.code(), output.stdout), (Some(129), vec![]));
}

fn the_keepers_death_ends_the_tree(scene: &Scene) {
    let ending = scene.sh(&format!("{BROOD} kill -9 $PPID; sleep 300"));
    assert!(matches!(ending, Ending::Failed(cause) if cause.contains("signal 9")));
    scene.assert_ended(&NAMES);
}

fn only_a_dead_owners_orphans_are_ended(scene: &Scene) {
    let mut owner = scene.owner("--owner", &format!("{BROOD} sleep 300"));
    scene.pid("agent");
    assert_eq!(scene.keeper.end_orphans(), 0);

    // Stopped first, so that neither can clean up after the other.
    kill_process(Pid::from_child(&owner), Signal::STOP).unwrap();
    scene.signal("keeper", Signal::KILL);
    owner.kill().unwrap();
    owner.wait().unwrap();
    assert_eq!(Keeper::new("another tag").unwrap().end_orphans(), 0);
    assert!(scene.is_alive("deaf"));
    assert!(scene.keeper.end_orphans() > 0);
    scene.assert_ended(&NAMES);
}

fn a_sweep_ends_nested_runs_and_spares_its_ancestors(scene: &Scene) {
    let this = std::env::current_exe().unwrap();
    let line = format!(
        r#"this='{}'; echo $PPID > keeper
        "$this" --owner 'echo $PPID > inner_keeper; exec sleeper nested' "$PWD/." &
        await nested go; "$this" --sweep - "$HOME"; touch survived"#,
        this.display()
    );
    let mut owner = scene.owner("--owner", &line);
    scene.pid("nested");
    kill_process(Pid::from_child(&owner), Signal::STOP).unwrap();
    scene.signal("keeper", Signal::KILL);
    owner.kill().unwrap();
    owner.wait().unwrap();
    fs::write(scene.path("go"), "").unwrap();
    eventually("the sweep's parent", || scene.path("survived").exists());
    scene.assert_ended(&["nested", "inner_keeper"]);
}

fn the_machine_stays_awake_only_while_the_owner_lives(scene: &Scene) {
    // An older systemd, which does not know the flag.
    let stand_in = r#"#!/bin/sh
        [ "$1" = --no-ask-password ] && { echo "unrecognized option '$1'" >&2; exit 1; }
        echo "$@" > asked; exec sleeper inhibitor"#;
    scene.install("systemd-inhibit", stand_in);
    scene.install("caffeinate", stand_in);
    assert!(scene.owner("--awake", "await inhibitor").wait().unwrap().success());
    scene.assert_ended(&["inhibitor"]);
    let asked = fs::read_to_string(scene.path("asked")).unwrap();
    assert!(asked.contains("--why=a $reason") || asked.starts_with("-i"));

    fs::remove_file(scene.path("inhibitor")).unwrap();
    let mut owner = scene.owner("--awake", "sleep 300");
    assert!(scene.is_alive("inhibitor"));
    owner.kill().unwrap();
    owner.wait().unwrap();
    eventually("the release", || !scene.is_alive("inhibitor"));
}
