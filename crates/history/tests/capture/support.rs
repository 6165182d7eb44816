//! A workspace in which each step of a capture opens the store anew, as a hook's process does.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use history::capture::{Call, Captured, Limits, Recorder, Scope, Session};
use history::{Change, FileState, Policy, Request, RevisionId, Status, Store};
use tempfile::TempDir;

pub use crate::common::{open, shell};

/// Makes enough files for a snapshot to ask git which it holds.
pub const CROWD: &str = "mkdir crowd; for n in $(seq 40); do echo $n > crowd/$n; done";

pub struct Scene {
    pub home: TempDir,
    pub limits: Limits,
}

pub fn session(id: &str) -> Session {
    Session { id: id.into(), ..Session::default() }
}

pub fn command(line: &str) -> Call {
    Call { id: line.into(), description: line.into(), scope: Scope::Tree }
}

pub fn edit(path: impl AsRef<Path>) -> Call {
    let path = path.as_ref();
    Call {
        id: path.display().to_string(),
        description: "Edit".into(),
        scope: Scope::Paths(vec![path.into()]),
    }
}

pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_secs(60), "waited in vain");
        std::thread::sleep(Duration::from_millis(2));
    }
}

impl Scene {
    pub fn folder(script: &str) -> Self {
        let home = TempDir::new().unwrap();
        fs::create_dir(home.path().join("work")).unwrap();
        let config = "[user]\nname = test\nemail = test@example.invalid\n[maintenance]\nauto = false\n\
            [init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n";
        fs::write(home.path().join(".gitconfig"), config).unwrap();
        let scene = Self { home, limits: Limits::default() };
        scene.sh(script);
        scene
    }

    /// A repository whose first commit holds what `script` makes.
    pub fn repository(script: &str) -> Self {
        Self::folder(&format!("git init -q; {script}; git add -A; git commit -qm first"))
    }

    pub fn sh(&self, script: &str) -> String {
        let output = shell(self.home.path(), script).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.home.path().join("work").join(name)
    }

    pub fn store(&self) -> Store {
        open(self.home.path())
    }

    pub fn step<T>(&self, step: impl FnOnce(Recorder<'_>) -> history::Result<T>) -> T {
        step(Recorder::new(&self.store(), self.limits)).unwrap()
    }

    pub fn before(&self, who: &str, call: &Call) -> Captured {
        self.step(|recorder| recorder.before(&session(who), call))
    }

    pub fn after(&self, who: &str, call: &Call) -> Captured {
        self.step(|recorder| recorder.after(&session(who), call))
    }

    /// A turn of one call, which runs `script`.
    pub fn turn(&self, call: &Call, script: &str) -> Captured {
        self.step(|recorder| recorder.begin_turn(&session("agent"), script));
        self.before("agent", call);
        self.sh(script);
        self.after("agent", call)
    }

    /// The changes of a turn that runs `script` in a shell.
    pub fn run(&self, script: &str) -> Vec<String> {
        self.told(self.turn(&command(script), script).revision)
    }

    pub fn changes(&self, revision: Option<RevisionId>) -> Vec<Change> {
        revision.map(|revision| self.store().changes(revision).unwrap()).unwrap_or_default()
    }

    /// Each change as `path: before > after`.
    pub fn told(&self, revision: Option<RevisionId>) -> Vec<String> {
        let store = self.store();
        let state = |state: &FileState| match state {
            FileState::Absent => "-".to_owned(),
            FileState::Symlink { target } => format!("@{}", target.display()),
            FileState::Unrecoverable(loss) => format!("{loss:?}"),
            FileState::File { content, .. } => {
                let bytes = store.read(*content).unwrap();
                bytes.strip_suffix(b"\n").unwrap_or(&bytes).escape_ascii().to_string()
            }
        };
        let tell = |change: Change| {
            let private = if change.private { " private" } else { "" };
            let status = if change.status == Status::Superseded { " superseded" } else { "" };
            format!(
                "{}: {} > {}{private}{status}",
                change.path.display(),
                state(&change.before),
                state(&change.after)
            )
        };
        self.changes(revision).into_iter().map(tell).collect()
    }

    pub fn undo(&self) {
        let report = self.store().undo(&Request::default()).unwrap();
        assert!(report.is_complete(), "{report:?}");
    }

    pub fn collect_garbage(&self) {
        self.store().compact(&Policy::default()).unwrap();
    }

    /// Waits until what has been written so far is old enough for its stamp to be trusted.
    pub fn let_stamps_settle(&self) {
        let mark = tempfile::tempfile_in(&self.home).unwrap().metadata().unwrap();
        let margin = Duration::from_millis(if mark.ctime_nsec() == 0 { 2100 } else { 30 });
        wait_until(|| SystemTime::now() > mark.modified().unwrap() + margin);
    }

    /// Takes a snapshot whose stamps later ones trust.
    pub fn warm_up(&self) {
        self.let_stamps_settle();
        assert_eq!(self.run("true"), [""; 0]);
    }

    pub fn count(&self, table: &str) -> i64 {
        let db = rusqlite::Connection::open(self.home.path().join("store/history.db")).unwrap();
        db.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)).unwrap()
    }
}
