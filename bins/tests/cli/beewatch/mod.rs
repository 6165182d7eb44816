//! beewatch, with a shell script for its agent.

mod clearing;
mod commands;
mod held;
mod hostile;
mod once;
mod saves;

use std::cell::Cell;

use serde_json::Value;

use crate::support::{Program, Repo, Running, Sandbox};

/// Notes each request in `$OUT/ran`. The rest of the agent is the test's.
const AGENT: &str = r#"
cat > "$OUT/prompt"
case $BEEWATCH_TEXT in fence*) exit 0 ;; esac
echo "$BEEWATCH_FILE $BEEWATCH_TEXT" >> "$OUT/ran"
"#;

/// A repository with one commit, and an agent.
struct Hive {
    sandbox: Sandbox,
    fences: Cell<usize>,
}

impl Hive {
    fn new(agent: &str) -> Self {
        let hive = Self { sandbox: Sandbox::new(), fences: Cell::new(0) };
        hive.sandbox.stand_in("agent", &format!("{AGENT}{agent}"));
        hive.repo().commit("git init -q; echo 'x = 0' > a.py");
        hive
    }

    fn repo(&self) -> Repo<'_> {
        self.sandbox.repo("repo")
    }

    #[track_caller]
    fn sh(&self, script: &str) -> String {
        self.repo().sh(script)
    }

    fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        self.sandbox.write(format!("repo/{file}"), content);
    }

    #[track_caller]
    fn read(&self, file: &str) -> String {
        self.repo().read(file)
    }

    fn beewatch(&self, words: &str) -> Program {
        self.sandbox.program(env!("CARGO_BIN_EXE_beewatch")).dir(self.repo().path("")).words(words)
    }

    fn once(&self) -> Program {
        self.beewatch("--once --exec agent --settle 0")
    }

    /// Starts a watcher, and waits until it is ready.
    #[track_caller]
    fn watch(&self, flags: &str) -> Running {
        let mut watcher = self.beewatch("--json --exec agent").words(flags).spawn();
        watcher.wait_until("it is ready", |it| it.stdout().starts_with("{\"event\":\"ready\"}\n"));
        watcher
    }

    /// Has a marker of its own go through, by when the earlier ones that may run have run. It opens
    /// with its token, so it waits for at least as long as any of them.
    #[track_caller]
    fn fence(&self, watcher: &mut Running) {
        let text = format!("fence {}", self.fences.replace(self.fences.get() + 1));
        self.write("zz_fence.py", format!("# ai! {text}\n"));
        wait_for(watcher, "finished", &text, 1);
    }

    /// Each request so far, as its file and text.
    fn ran(&self) -> Vec<String> {
        self.sandbox.out("ran").unwrap_or_default().lines().map(str::to_owned).collect()
    }

    /// Each marker, as its file, text and status.
    #[track_caller]
    fn scan(&self) -> Vec<String> {
        let rows = json_lines(&self.beewatch("scan --json").run().exits(0).stdout);
        let show = |row: &Value| {
            assert_eq!(row["held"], row["status"] == "held");
            ["file", "text", "status"].map(|key| row[key].as_str().unwrap()).join(" ")
        };
        rows.iter().map(show).collect()
    }
}

/// Longer than a marker waits when another file has its words.
const SETTLE: &str = "--settle 300ms";

fn json_lines(text: &str) -> Vec<Value> {
    let whole = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    whole.map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Waits for `count` events of this name about the marker with this text.
#[track_caller]
fn wait_for(watcher: &mut Running, event: &str, text: &str, count: usize) {
    watcher.wait_until(&format!("{count} of `{text}` are {event}"), |watcher| {
        let events = json_lines(&watcher.stdout());
        events.iter().filter(|it| it["event"] == event && it["text"] == text).count() >= count
    });
}
