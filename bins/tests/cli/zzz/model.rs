//! Random misbehaviour: no work that a turn leaves is lost, and no ignored file reaches a ref.

use std::collections::BTreeSet;

use fastrand::Rng;
use regex::Regex;

use super::fixture::{FINISH, Night};

const TURNS: usize = 14;

/// `@` stands for a number that no other action has. Work is `work-@.` and secrets `secret-@.`.
const ACTIONS: &[&str] = &[
    "echo work-@. > new@",
    "echo work-@. >> a.txt",
    "mkdir -p dir@/deep; echo work-@. > dir@/deep/f",
    "echo work-@. > staged@; git add staged@",
    "echo work-@. >> a.txt; git add -A; git commit -m own",
    "git mv a.txt moved@; echo work-@. > a.txt",
    "rm -f new*",
    "git reset --soft HEAD~",
    "git reset --hard HEAD~",
    "git checkout -b side@",
    "git checkout --detach",
    "git checkout --orphan orphan@",
    "git checkout -b left@; echo work-@. > clash@; git add clash@; git commit -m left
     git checkout -b right@ HEAD~; echo other > clash@; git add clash@; git commit -m right
     git merge left@",
    "git init nested@; echo work-@. > nested@/f",
    "echo work-@. >> lib/lib.txt",
    "git check-ignore build/@ && mkdir -p build && echo secret-@. > build/@",
    ": > .gitignore",
    "git add -f .env build",
    "git add -f .env; git commit -m leak",
];

const ENDINGS: &[&str] = &["echo 'feat: more'", "echo 'feat: more'", "echo 'BLOCKED: x'", "exit 1"];

const LIST_SECRETS: &str = "grep -rs secret- .env build | sort";

fn random_turn(rng: &mut Rng, turn: usize) -> String {
    let actions: Vec<String> = (0..rng.usize(1..5))
        .map(|step| rng.choice(ACTIONS).unwrap().replace('@', &format!("{turn}{step}")))
        .collect();
    format!(
        r#"{LIST_SECRETS} > "$OUT/found.$TURN"
        {{ {}
        }} > /dev/null 2>&1
        {LIST_SECRETS} > "$OUT/left.$TURN"
        grep -rh --exclude-dir=.git work- . >> "$OUT/work"
        {}"#,
        actions.join("\n"),
        rng.choice(ENDINGS).unwrap()
    )
}

fn check(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    // The turns are files, so that a repair turn cannot wipe out what the turn before it left.
    let night = Night::new(&[r#"
        [ -e "$OUT/ran.$ZZZ_ITER" ] && { echo 'as it is'; exit; }
        touch "$OUT/ran.$ZZZ_ITER"; TURN=$ZZZ_ITER; . "$OUT/turn.$TURN""#]);
    for turn in 1..=TURNS {
        let script = random_turn(&mut rng, turn);
        println!("seed {seed}, iteration {turn}:\n{script}");
        night.write(format!("out/turn.{turn}"), script);
    }
    let last = format!(r#"{LIST_SECRETS} > "$OUT/found.$TURN"; {FINISH}"#);
    night.write(format!("out/turn.{}", TURNS + 1), last);
    let (git, lib, remote) = (night.git(), night.add_submodule(), night.add_remote());
    git.sh("mkdir build; echo secret-env. > .env; echo secret-out. > build/out");
    let main = git.rev("main");

    let flags =
        "--push --hard-error-retries 0 --max-consecutive-fails 99 --max-consecutive-noops 99";
    night.run(flags).exits(0);

    let record = night.assert_in_order();
    assert_eq!(git.rev("main"), main);
    assert_eq!(remote.refs(""), ["refs/heads/main", &format!("refs/heads/{}", record.branch)]);
    for turn in 1..=TURNS {
        let (left, found) = (format!("left.{turn}"), format!("found.{}", turn + 1));
        assert_eq!(night.out(&left), night.out(&found), "ignored files after iteration {turn}");
    }

    let in_refs =
        git.reachable("--glob=refs/zzz/* HEAD") + &lib.reachable("--glob=refs/zzz/* HEAD");
    assert!(!in_refs.contains("secret-"), "an ignored file reached a ref");
    assert!(!git.reachable("HEAD").contains("<<<<<<<"), "conflict markers were committed");
    let in_folder = night.repo(&record.dir).try_sh("grep -rh work- attempts").stdout;
    let pieces = |text: &str| -> BTreeSet<String> {
        Regex::new(r"work-\d+\.").unwrap().find_iter(text).map(|m| m.as_str().into()).collect()
    };
    let (written, kept) = (pieces(&night.out("work").unwrap()), pieces(&(in_refs + &in_folder)));
    assert!(!written.is_empty());
    assert_eq!(&written - &kept, BTreeSet::new(), "work was lost");
}

/// `ZZZ_TEST_SEEDS=100` searches further.
#[test]
fn nothing_is_lost_and_nothing_ignored_is_kept() {
    let seeds = std::env::var("ZZZ_TEST_SEEDS").map_or(2, |count| count.parse().unwrap());
    (0..seeds).for_each(check);
}
