//! A repository, a scripted agent, and the record that a run leaves.

use std::fs;
use std::ops::Deref;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Output, Program, Repo, Running, Sandbox};

pub const ZZZ: &str = env!("CARGO_BIN_EXE_zzz");
pub const OBJECTIVE: &str = "raise test coverage";

/// A turn that adds a file.
pub const WORK: &str = r#"echo "work $TURN" > "file$TURN.txt"; echo "feat: add file $TURN""#;
/// A turn that adds a file and ends the run.
pub const FINISH: &str = "echo last > last.txt; echo 'DONE: all covered'";
/// A turn that adds a file and gives up.
pub const BLOCK: &str = "echo draft > draft.txt; echo 'BLOCKED: no database'";
/// A turn that adds a file, then stays at work for good.
pub const HANG: &str = "echo draft > draft.txt; hang agent";

/// A sandbox with a repository in `repo`, whose `main` holds `a.txt` and a `.gitignore`.
pub struct Night(Sandbox);

impl Deref for Night {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Night {
    /// The agent runs one of `turns` per call, and then repeats the last.
    pub fn new(turns: &[&str]) -> Self {
        Self::with_init("", turns).unwrap()
    }

    /// `None` if this git does not know the flags for `git init`.
    pub fn with_init(flags: &str, turns: &[&str]) -> Option<Self> {
        let night = Self(Sandbox::new());
        if night.git().try_sh(&format!("git init -q {flags}")).code != Some(0) {
            return None;
        }
        night.git().commit(r"echo one > a.txt; printf '.env\nbuild/\n' > .gitignore");
        night.install_agent("agent", turns);
        Some(night)
    }

    /// Puts the scripted agent on the PATH as `name`. Turns count from 1, in `$TURN`.
    pub fn install_agent(&self, name: &str, turns: &[&str]) {
        let mut script = String::from(
            r#"echo >> "$OUT/turns"; TURN=$(($(wc -l < "$OUT/turns")))
            printf '%s\n' "$@" > "$OUT/args"
            cat > "$OUT/prompt.$TURN"
            case $TURN in
            "#,
        );
        for (turn, body) in (1..).zip(turns) {
            let pattern = if turn == turns.len() { "*".to_owned() } else { turn.to_string() };
            script += &format!("{pattern})\n{body}\n;;\n");
        }
        self.stand_in(name, &(script + "esac"));
    }

    pub fn git(&self) -> Repo<'_> {
        self.repo("repo")
    }

    /// Adds a bare `origin` that has `main`.
    pub fn add_remote(&self) -> Repo<'_> {
        let remote = self.repo("remote.git");
        remote.sh("git init -q --bare");
        self.git().sh("git remote add origin ../remote.git; git push -qu origin main");
        remote
    }

    /// Adds a submodule `lib` that holds `lib.txt`.
    pub fn add_submodule(&self) -> Repo<'_> {
        self.repo("upstream").commit("git init -q; echo lib > lib.txt; echo .env > .gitignore");
        self.git().commit("git submodule -q add ../upstream lib");
        self.repo("repo/lib")
    }

    /// `zzz` with just these arguments, in the repository.
    pub fn zzz(&self, words: &str) -> Program {
        self.program(ZZZ).dir(self.path("repo")).words(words)
    }

    /// A new run with the scripted agent.
    pub fn start(&self, flags: &str) -> Program {
        self.zzz("--agent-cmd agent").env("ZZZ_RETRY_BACKOFF", "1ms").arg(OBJECTIVE).words(flags)
    }

    /// A new run from a shell script, which starts it as `"$@"`.
    pub fn start_from_shell(&self, script: &str) -> Program {
        let sh = self.program("sh").args(["-c", script, "sh", ZZZ]);
        sh.words("-C repo --agent-cmd agent").arg(OBJECTIVE)
    }

    #[track_caller]
    pub fn run(&self, flags: &str) -> Output {
        self.start(flags).run()
    }

    /// Starts `program`, and returns once a script has written `$OUT/name`.
    #[track_caller]
    pub fn spawn_until(&self, program: Program, name: &str) -> Running {
        let mut running = program.spawn();
        running.wait_until(&format!("{name} is reached"), |_| self.out(name).is_some());
        running
    }

    #[track_caller]
    pub fn restore(&self, attempt: &str) -> Output {
        self.zzz(&format!("restore {} {attempt}", self.record().id)).run()
    }

    /// How often the agent was called.
    pub fn turns(&self) -> usize {
        self.out("turns").map_or(0, |turns| turns.len())
    }

    #[track_caller]
    pub fn prompt(&self, turn: usize) -> String {
        self.out(&format!("prompt.{turn}")).unwrap_or_else(|| panic!("there was no turn {turn}"))
    }

    pub fn run_dirs(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.path("bee/zzz/runs")).into_iter().flatten();
        entries.map(|entry| entry.unwrap().path()).collect()
    }

    /// What is stored of the only run.
    #[track_caller]
    pub fn record(&self) -> Record {
        let [dir] = <[PathBuf; 1]>::try_from(self.run_dirs()).expect("exactly one run");
        let read = |name| fs::read_to_string(dir.join(name)).unwrap_or_default();
        let meta: Value = serde_json::from_str(&read("meta.json")).unwrap();
        Record {
            id: meta["id"].as_str().unwrap().to_owned(),
            branch: meta["branch"].as_str().unwrap().to_owned(),
            notes: read("notes.md"),
            events: json_lines(&read("events.jsonl")),
            meta,
            dir,
        }
    }

    /// The contents of everything that the saved attempts hold.
    pub fn saved(&self) -> String {
        self.git().reachable("--glob=refs/zzz/*")
    }

    /// Asserts that the iterations ended as `phases`, and that the run is in good order.
    #[track_caller]
    pub fn assert_iterations(&self, phases: &[&str]) -> Record {
        let record = self.record();
        assert_eq!(record.phases(), phases, "notes:\n{}", record.notes);
        self.assert_in_order()
    }

    /// Asserts that meta.json, the events, the notes and the branch agree, and that the work tree
    /// is clean and on that branch.
    #[track_caller]
    pub fn assert_in_order(&self) -> Record {
        let record = self.record();
        let tree = self.repo(record.meta["worktree"].as_str().unwrap_or("repo"));
        assert_eq!(tree.branch(), record.branch);
        tree.assert_clean();

        let iterations: Vec<u64> = (1..=record.meta["iter_count"].as_u64().unwrap()).collect();
        let logged: Vec<u64> = record.events.iter().map(|e| e["iter"].as_u64().unwrap()).collect();
        assert_eq!(logged, iterations, "events.jsonl against meta.json");
        let headings = record.notes.lines().filter_map(|line| line.strip_prefix("## iter "));
        let noted: Vec<u64> =
            headings.map(|rest| rest.split(' ').next().unwrap().parse().unwrap()).collect();
        assert_eq!(noted, iterations, "notes.md against meta.json");

        let on_branch = tree.lines("git log --reverse --format=%H --grep='^zzz-iter: '");
        assert_eq!(record.commits(), on_branch, "meta.json against the branch");
        let committed = record.events.iter().filter(|event| event["phase"] == "committed");
        let logged: Vec<&str> = committed.map(|event| event["commit"].as_str().unwrap()).collect();
        assert_eq!(logged, on_branch, "events.jsonl against the branch");
        if record.meta["mode"] != "current" {
            assert_eq!(tree.lines("git rev-list --reverse main..HEAD"), on_branch, "stray commits");
        }
        record
    }
}

/// The files in a run's folder.
pub struct Record {
    pub id: String,
    pub branch: String,
    pub dir: PathBuf,
    pub meta: Value,
    pub notes: String,
    pub events: Vec<Value>,
}

impl Record {
    pub fn phases(&self) -> Vec<&str> {
        self.events.iter().map(|event| event["phase"].as_str().unwrap()).collect()
    }

    pub fn commits(&self) -> Vec<&str> {
        let commits = self.meta["commits"].as_array().into_iter().flatten();
        commits.map(|commit| commit.as_str().unwrap()).collect()
    }

    /// The ref of a saved attempt, such as `1.1`.
    pub fn attempt(&self, name: &str) -> String {
        format!("refs/zzz/{}/{name}", self.id)
    }
}

#[track_caller]
pub fn json_lines(text: &str) -> Vec<Value> {
    let parse = |line| serde_json::from_str(line).unwrap_or_else(|e| panic!("{e}: {line}"));
    text.lines().map(parse).collect()
}
