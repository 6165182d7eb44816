//! What an embedder can do that the `zzz` program does not show.
#![expect(clippy::unwrap_used, clippy::disallowed_methods)]

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Once};
use std::time::Duration;

use jiff::{Timestamp, ToSpan};
use tempfile::TempDir;
use zzz_core::{
    Ending, Event, Host, Mode, Plan, PruneOptions, Reply, Repository, Run, Session, Status, Store,
    Turn,
};

struct Fixture {
    root: PathBuf,
    store: Store,
    _dir: TempDir,
}

impl Fixture {
    fn new() -> Self {
        static ISOLATE: Once = Once::new();
        #[expect(unsafe_code)]
        ISOLATE.call_once(|| {
            for name in ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "HOME", "XDG_CONFIG_HOME"] {
                // SAFETY: every test comes through here first, and waits until this is done.
                unsafe { std::env::set_var(name, "/dev/null") };
            }
        });
        let dir = TempDir::new().unwrap();
        let root = dir.path().join("repo");
        fs::create_dir(&root).unwrap();
        let fixture =
            Self { root, store: Store::new(dir.path().join("state")).unwrap(), _dir: dir };
        fixture.git("init -q -b main");
        fixture.git("config user.name Test");
        fixture.git("config user.email test@example.com");
        fixture.commit("base", "base");
        fixture
    }

    fn git(&self, words: &str) -> String {
        let output =
            Command::new("git").current_dir(&self.root).args(words.split(' ')).output().unwrap();
        assert!(output.status.success(), "git {words}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn commit(&self, name: &str, text: &str) {
        fs::write(self.root.join(name), text).unwrap();
        self.git("add -A");
        self.git(&format!("commit -qm {name}"));
    }

    fn start(&self, mode: Mode) -> Session {
        let plan = Plan { mode, ..Plan::new("work", &self.root) };
        Session::start(Host::new(self.store.clone()), plan).unwrap()
    }

    /// One failed iteration, then one that commits the file `work`.
    fn finished_run(&self, mode: Mode) -> Run {
        let mut agent =
            |turn: Turn<'_>| write(&turn, if turn.iter == 1 { "BLOCKED: no" } else { "DONE: yes" });
        self.start(mode).drive(&mut agent, &mut ())
    }
}

fn write(turn: &Turn<'_>, message: &str) -> Reply {
    fs::write(turn.dir.join("work"), turn.iter.to_string()).unwrap();
    Ending::Finished(message.to_owned()).into()
}

#[test]
fn a_note_reaches_the_next_prompt_and_a_stop_lets_the_iteration_finish() {
    let fixture = Fixture::new();
    let session = fixture.start(Mode::Branch);
    let (control, mut prompts) = (session.control(), Vec::new());
    let mut agent = |turn: Turn<'_>| {
        prompts.push(turn.prompt.to_owned());
        if turn.iter == 1 {
            control.note("mind the cache")
        } else {
            control.stop()
        }
        write(&turn, "step")
    };
    let run = session.drive(&mut agent, &mut ());
    assert_eq!((run.status, run.commits.len()), (Status::Aborted, 2));
    assert!(!prompts[0].contains("mind the cache") && prompts[1].contains("mind the cache"));
    assert!(fixture.store.notes(&run.id).unwrap().contains("Operator: mind the cache"));
}

#[test]
fn an_abort_saves_the_turn_that_it_cuts_short() {
    let fixture = Fixture::new();
    let mut agent = |turn: Turn<'_>| {
        write(&turn, "");
        turn.control.abort();
        Reply::from(Ending::Cancelled)
    };
    let run = fixture.start(Mode::Branch).drive(&mut agent, &mut ());
    assert_eq!((run.status, fixture.git("status --porcelain")), (Status::Aborted, String::new()));
    fixture.store.restore(&run, "1".parse().unwrap()).unwrap();
    assert_eq!(fs::read_to_string(fixture.root.join("work")).unwrap(), "1");
}

#[test]
fn a_usage_limit_is_waited_out_by_the_hosts_clock() {
    let fixture = Fixture::new();
    let seconds = Arc::new(AtomicI64::new(1_900_000_000));
    let clock = Arc::clone(&seconds);
    let now = move || Timestamp::from_second(clock.load(Ordering::SeqCst)).unwrap();
    let reset = now() + 5.hours();
    let host = Host { clock: Arc::new(now.clone()), ..Host::new(fixture.store.clone()) };
    let mut agent = |turn: Turn<'_>| match now() < reset {
        true => Ending::UsageLimit { resets_at: Some(reset), message: "limit".to_owned() }.into(),
        false => write(&turn, "DONE: yes"),
    };
    let mut waits = Vec::new();
    let mut ui = |event: &Event<'_>| {
        if let Event::Waiting { until, .. } = event {
            waits.push(*until);
            seconds.store(until.as_second(), Ordering::SeqCst);
        }
    };
    let run =
        Session::start(host, Plan::new("work", &fixture.root)).unwrap().drive(&mut agent, &mut ui);
    assert_eq!((run.status, run.iter_count, waits), (Status::Completed, 1, vec![reset]));
}

#[test]
fn a_branch_is_rebased_and_fast_forwarded() {
    let fixture = Fixture::new();
    let run = fixture.finished_run(Mode::Worktree);
    fixture.commit("later", "later");
    let main = Repository::discover(&fixture.root).unwrap();
    let worktree = Repository::discover(&run.repo_root).unwrap();
    assert!(!main.fetch("origin").unwrap());
    assert!(main.fast_forward("main", &run.branch).is_err());
    worktree.rebase("main").unwrap();
    main.fast_forward("main", &run.branch).unwrap();
    assert_eq!(fixture.git("ls-files"), "base\nlater\nwork");

    fixture.git("branch behind HEAD~2");
    main.fast_forward("behind", &run.branch).unwrap();
    assert_eq!(fixture.git("rev-parse behind"), fixture.git("rev-parse main"));
    fixture.git("remote add origin .");
    assert!(main.fetch("origin").unwrap());
    assert_eq!(fixture.git("rev-parse origin/main"), fixture.git("rev-parse main"));
}

#[test]
fn a_conflicting_rebase_can_be_aborted() {
    let fixture = Fixture::new();
    let run = fixture.finished_run(Mode::Worktree);
    fixture.commit("work", "something else");
    let worktree = Repository::discover(&run.repo_root).unwrap();
    assert!(worktree.rebase("main").unwrap_err().to_string().contains("work"));
    assert!(worktree.is_rebasing().unwrap());
    worktree.abort_rebase().unwrap();
    assert!(worktree.is_clean().unwrap());
    assert_eq!(fixture.git(&format!("rev-parse {}", run.branch)), run.commits[0]);
}

#[test]
fn pruning_spares_live_runs_dirty_worktrees_and_branches() {
    let fixture = Fixture::new();
    let [old, dirty] = [(); 2].map(|()| fixture.finished_run(Mode::Worktree));
    fs::write(dirty.repo_root.join("mine"), "").unwrap();
    let live = fixture.start(Mode::Branch);
    let options = PruneOptions { keep_newest: None, ..PruneOptions::default() };
    let later = Timestamp::now() + Duration::from_secs(30 * 24 * 60 * 60);

    let planned =
        fixture.store.prune(&PruneOptions { dry_run: true, ..options.clone() }, later).unwrap();
    assert_eq!(fixture.store.list().unwrap().runs.len(), 3);
    let pruned = fixture.store.prune(&options, later).unwrap();
    assert_eq!((&planned.removed, &pruned.removed), (&vec![old.id.clone()], &vec![old.id.clone()]));
    assert_eq!((pruned.errors.len(), pruned.reaped.len()), (1, 0));
    assert!(!old.repo_root.exists() && dirty.repo_root.join("mine").exists());
    assert_eq!(
        fixture.git("for-each-ref --format=%(refname) refs/zzz"),
        format!("refs/zzz/{}/1.1", dirty.id)
    );
    assert_eq!(fixture.git(&format!("rev-parse {}", old.branch)), old.commits[0]);

    let id = live.run().id.clone();
    drop(live);
    assert_eq!(fixture.store.prune(&options, later).unwrap().reaped, [id]);
}
