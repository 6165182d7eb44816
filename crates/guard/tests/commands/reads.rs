use std::cell::RefCell;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use guard::hook::{Hook, Policy, ToolCall};
use guard::policy::Reads;
use guard::reads::{BUDGET, Marker, mandatory_reads, repo_root};
use serde_json::json;

/// A folder that holds the repository `repo`.
struct Place {
    top: PathBuf,
    repo: PathBuf,
    _folder: tempfile::TempDir,
}

impl Place {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let place = Self { repo: top.join("repo"), top, _folder: folder };
        place.write(".git/config", "LEAK");
        files.iter().for_each(|(path, text)| place.write(path, text));
        place
    }

    fn write(&self, path: &str, text: impl AsRef<[u8]>) {
        let path = self.repo.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn link(&self, path: &str, target: &str) {
        symlink(target, self.repo.join(path)).unwrap();
    }

    fn reads(&self) -> String {
        mandatory_reads(&self.repo, BUDGET).unwrap()
    }

    fn shown(&self) -> Vec<String> {
        self.reads().lines().filter_map(|l| l.strip_prefix("## ")).map(str::to_owned).collect()
    }
}

#[test]
fn the_files_come_in_order_and_once() {
    let settings = json!({
        "env": {"KEY": "LEAK"},
        "permissions": {"deny": ["Bash(git push:*)"]},
        "hooks": {"Stop": [{"hooks": [
            {"type": "command", "command": "./check"},
            {"type": "http", "url": "LEAK", "headers": {"Authorization": "LEAK"}},
        ]}]},
    });
    let place = Place::with(&[
        ("CLAUDE.md", "\u{feff}See @docs/a.md.\r\nYou must read `docs/must.md` first.\r\n"),
        ("docs/a.md", "@../CLAUDE.md @a.md (@b.md)"),
        ("docs/b.md", "@my\\ c.md"),
        ("docs/my c.md", "@too-deep.md"),
        ("docs/too-deep.md", "x"),
        ("docs/must.md", "x"),
        (".claude/CLAUDE.md", "@settings.local.json"),
        (".claude/rules/z/y.MD", "x"),
        (".claude/rules/a.md", "x"),
        (".claude/rules/b.txt", "x"),
        (".claude/settings.json", &settings.to_string()),
    ]);
    place.link("AGENTS.md", "CLAUDE.md");
    place.link(".claude/rules/loop", ".");
    let expected = "CLAUDE.md|docs/a.md|docs/b.md|docs/my c.md|.claude/CLAUDE.md|\
        .claude/rules/a.md|.claude/rules/z/y.MD|.claude/settings.json|docs/must.md";
    assert_eq!(place.shown().join("|"), expected);
    let text = place.reads();
    assert!(text.contains("Stop: ./check") && text.contains("deny: Bash(git push:*)"), "{text}");
    assert!(!text.contains("LEAK") && !text.contains(['\r', '\u{feff}']), "{text}");
}

#[test]
fn only_a_demand_or_an_import_brings_a_file() {
    for (text, is_brought) in [
        ("Always read [the guide](docs/x.md#top) before you start.", true),
        ("Before any change, read\ndocs/x.md and the tests.", true),
        ("Required reading:\n\n- one\n- `docs/x.md`: the design", true),
        ("# Mandatory reading\n\nThe design is in docs/x.md.", true),
        ("- **@docs/x.md**", true),
        ("Required reading:\n- one\n\nAlso:\n- docs/x.md", false),
        ("# Mandatory reading\n# Other\ndocs/x.md", false),
        ("The design is in docs/x.md.", false),
        ("- deny: Read(docs/x.md), Bash(first)", false),
        ("You must not read docs/x.md", false),
        ("`@docs/x.md` and me@docs/x.md", false),
        ("````\n```\n@docs/x.md\n````", false),
    ] {
        let place = Place::with(&[("AGENTS.md", text), ("docs/x.md", "x")]);
        assert_eq!(place.shown().len() == 2, is_brought, "{text}");
    }
}

#[test]
fn nothing_secret_or_outside_gets_in() {
    let secrets = ".env .ENV.prod a/.netrc .npmrc .git-credentials id_ed25519 tls.KEY a.sops.yaml \
        CLAUDE.local.md Secrets/plan.md api-token.txt kubeconfig ../outside.md ../repo-2/a.md";
    let place = Place::with(&[
        ("key.txt", "-----BEGIN OPENSSH PRIVATE KEY-----\nLEAK"),
        ("binary", "LEAK\0"),
        ("shared.json", r#"{"env": {"KEY": "LEAK"}}"#),
        (".claude/rules/empty.md", "\n"),
    ]);
    let mut names: Vec<_> = secrets.split(' ').map(str::to_owned).collect();
    for (n, secret) in secrets.split(' ').enumerate() {
        place.write(secret, "LEAK");
        place.link(&format!("link{n}.md"), secret);
        place.link(&format!(".claude/rules/{n}.md"), &format!("../../{secret}"));
        names.extend([format!("link{n}.md"), place.repo.join(secret).display().to_string()]);
    }
    place.link("AGENTS.md", "../outside.md");
    place.link("up", "..");
    place.link(".claude/rules/up", "../../..");
    place.link(".claude/settings.json", "../shared.json");
    fs::hard_link(place.repo.join(".env"), place.repo.join("hard.md")).unwrap();
    let others = ".git/config up/outside.md key.txt binary shared.json hard.md";
    names.extend(others.split(' ').map(str::to_owned));
    let lines = names.iter().map(|name| format!("@{name}\nYou must read {name}.\n"));
    place.write("CLAUDE.md", lines.collect::<String>());

    assert_eq!(place.shown(), ["CLAUDE.md"]);
    assert!(!place.reads().contains("LEAK"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_fifo_is_no_instruction() {
    let place = Place::with(&[]);
    let mode = rustix::fs::Mode::RWXU;
    rustix::fs::mkfifoat(rustix::fs::CWD, place.repo.join("CLAUDE.md"), mode).unwrap();
    assert_eq!(mandatory_reads(&place.repo, BUDGET), None);
}

#[test]
fn every_budget_holds_and_what_is_left_out_is_named() {
    let place =
        Place::with(&[("CLAUDE.md", &"規則です\n".repeat(5000)), ("AGENTS.md", &"a".repeat(300))]);
    let text = place.reads();
    assert!(text.len() > 9000 && text.ends_with(": CLAUDE.md, AGENTS.md"), "{text}");
    for n in 0..150 {
        place.write(&format!(".claude/rules/rule-{n}.md"), "é".repeat(100));
    }
    assert!(place.reads().ends_with("and more"));
    for budget in (0..1200).step_by(97).chain([BUDGET]) {
        assert!(mandatory_reads(&place.repo, budget).unwrap_or_default().len() <= budget);
    }
}

#[test]
fn a_path_belongs_to_the_nearest_repository() {
    let place = Place::with(&[("tree/.git", "gitdir: elsewhere"), ("src/a", "")]);
    symlink("repo/src", place.top.join("short")).unwrap();
    let root = |path: &str| repo_root(&place.top.join(path));
    for path in ["repo", "repo/new/deep/file", "short/a", "short/new", "repo/tree/new/../../b"] {
        assert_eq!(root(path).as_ref(), Some(&place.repo), "{path}");
    }
    assert_eq!(root("repo/tree/a"), Some(place.repo.join("tree")));
    assert_eq!(root("repo/../a"), repo_root(&place.top));
}

#[test]
fn one_call_is_first_and_old_markers_go() {
    let place = Place::with(&[]);
    let (marker, now) = (Marker { dir: place.top.join("reads") }, SystemTime::now());
    let first = |session, repo, now| marker.first(session, Path::new(repo), now);
    let firsts = std::thread::scope(|scope| {
        let racers: Vec<_> = (0..8).map(|_| scope.spawn(|| first("s", "/a", now))).collect();
        racers.into_iter().filter_map(|racer| racer.join().unwrap().then_some(())).count()
    });
    assert_eq!(firsts, 1);
    assert!(first("s", "/b", now) && first("t", "/a", now + Duration::from_hours(6 * 24)));
    assert!(!first("s", "/a", now) && !first("", "/a", now) && !first("../s", "/a", now));
    assert!(first("u", "/a", now + Duration::from_hours(8 * 24)));
    assert_eq!(fs::read_dir(&marker.dir).unwrap().count(), 1);
    assert!(!Marker { dir: place.repo.join(".git/config") }.first("s", &place.repo, now));
}

#[test]
fn a_commit_in_another_repository_is_a_write() {
    let place =
        Place::with(&[("AGENTS.md", "rule"), ("../own/.git/x", ""), ("../own/AGENTS.md", "x")]);
    let asked = RefCell::new(Vec::new());
    let first = |_: &str, repo: &Path| {
        asked.borrow_mut().push(repo.to_owned());
        true
    };
    let reads = Reads { project: None, home: Some(place.top.clone()), first };
    for (line, is_write) in [
        ("cd ../repo && git add . && git commit -m x", true),
        ("git -c a=b -C .. -C repo --no-pager commit", true),
        ("sudo bash -c 'cd ~/repo; git commit; git commit'", true),
        (r#"git -C "$HOME/repo" commit"#, true),
        ("git --git-dir=../repo/.git commit", true),
        ("git commit -C HEAD -m 'cd ../repo'", false),
        ("(cd ../repo; git log --grep commit); git commit", false),
        ("echo git -C ../repo commit", false),
        (r#"git -C "$WHERE" commit"#, false),
    ] {
        let call = ToolCall { cwd: place.top.join("own"), ..ToolCall::shell(line) };
        let decision = reads.judge(&call, Some(&guard::shell::parse(line)));
        assert_eq!(decision.context, is_write.then(|| place.reads()), "{line}");
        assert_eq!(asked.take(), Vec::from_iter(is_write.then(|| place.repo.clone())), "{line}");
    }
}

#[test]
fn an_embedders_edit_carries_the_instructions() {
    let place = Place::with(&[("AGENTS.md", "Keep it short.")]);
    let reads = Reads { project: Some("/".into()), home: None, first: |_: &str, _: &Path| true };
    let hook = Hook { policies: vec![Box::new(reads)], ..Hook::default() };
    let answer = |tool, key: &str| {
        let event = json!({"tool_name": tool, "tool_input": {key: "repo/a"}, "cwd": place.top});
        hook.answer(event.to_string().as_bytes(), None)
    };
    assert!(answer("MultiEdit", "file_path").unwrap().contains("Keep it short."));
    assert!(answer("NotebookEdit", "notebook_path").is_some());
    assert_eq!(answer("Read", "file_path"), None);
}
