//! Three programs in and out of settings as people write them.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;

use super::transaction::Direction::{Install, Uninstall};
use super::*;
use crate::hooks::Moment;

struct Home {
    dir: tempfile::TempDir,
    layout: Layout,
}

impl Home {
    fn new(agent: Agent) -> Self {
        let dir = tempfile::tempdir().unwrap();
        fs::create_dir(dir.path().join("home")).unwrap();
        let layout = Layout::new(agent, &dir.path().join("home"), None, &dir.path().join("state"));
        Self { dir, layout }
    }

    fn with(agent: Agent, settings: &str) -> Self {
        let home = Self::new(agent);
        fs::create_dir(&home.layout.dir).unwrap();
        fs::write(&home.layout.settings, settings).unwrap();
        home
    }

    fn setup(&self, program: &'static str) -> Setup {
        let timeout = Duration::from_secs(5);
        let args = if program == "one" { &["one"] } else { &["two"] };
        let hook = |moment| Hook { moment, tools: vec!["Bash"], args, timeout };
        let server = Some(Server { args: &["mcp"], read_only_tools: &["look", "list"] });
        let mut setup = Setup::new(program);
        match program {
            "one" if self.layout.agent == Agent::Gemini => {
                setup.lines = vec![(self.layout.dir.join("rc"), "export A=1".into())];
            }
            "one" => setup.env = vec![("PREFIX".into(), "/a \"b\"".into())],
            _ => setup.server = server,
        }
        if program != "three" {
            setup.hooks = vec![hook(Moment::BeforeTool), hook(Moment::AfterTool)];
        }
        setup
    }

    /// Whether anything changed.
    fn apply(&self, program: &'static str, direction: Direction) -> Result<bool> {
        let transaction = Transaction::prepare(&self.layout, &self.setup(program), direction)?;
        transaction.commit()?;
        Ok(transaction.changed().next().is_some())
    }

    fn text(&self) -> String {
        fs::read_to_string(&self.layout.settings).unwrap()
    }

    fn files(&self) -> BTreeMap<PathBuf, Option<String>> {
        fn visit(dir: &Path, found: &mut BTreeMap<PathBuf, Option<String>>) {
            for path in fs::read_dir(dir).into_iter().flatten().map(|e| e.unwrap().path()) {
                visit(&path, found);
                found.insert(path.clone(), fs::read_to_string(path).ok());
            }
        }
        let mut found = BTreeMap::new();
        visit(&self.dir.path().join("home"), &mut found);
        found
    }
}

const JSON: &[&str] = &[
    "",
    " \n",
    "{}",
    "\u{feff}{ }\r\n",
    "// nothing yet\n",
    "{\n  // nothing yet\n}\n",
    r#"{"env":{"PREFIX":"\u0061"},"hooks":{"PreToolUse":[ ]},"permissions":{"allow":["Read"]}}"#,
    "{\r\n\t\"a\": 1.50, /* , */\r\n\t\"hooks\": {\r\n\t},\r\n\t\"b\": \"é\" // last\r\n}",
    "{\n    \"env\": {}, \"env\": {\"A\": \"http://b\"},\n    \"permissions\": {\n        \
     \"allow\": [\n            \"mcp__two__look\"\n        ]\n    }\n}\n\n",
];

const TOML: &[&str] = &[
    "",
    "\n\n",
    "# nothing yet",
    "\u{feff}model = 'a'\r\n\r\n[mcp_servers.mine] # mine\r\ncommand = 'b'\r\n\r\n",
    "[mcp_servers]\n[shell_environment_policy.set]\n",
    "[shell_environment_policy]\nset = { A = 'b' }\n",
    "mcp_servers = {}\nshell_environment_policy = { inherit = 'all' }",
    "shell_environment_policy.set.A = 'b'\nmcp_servers.mine.command = 'c'\n",
    "[shell_environment_policy]\nset.A = 'b'\nexclude = [\n 'c',\n] # end\n[other]\nx = 1\n",
    "[shell_environment_policy.set]\nPREFIX = 'a' # mine\n",
];

#[test]
fn uninstalling_in_any_order_restores_every_byte() {
    let mut random = fastrand::Rng::with_seed(3);
    for agent in Agent::ALL {
        let texts = if agent == Agent::Codex { TOML } else { JSON };
        for text in texts.iter().map(Some).chain([None]) {
            let home = text.map_or_else(|| Home::new(agent), |text| Home::with(agent, text));
            let (before, mut programs) = (home.files(), ["one", "two", "three"]);
            for direction in [Install, Uninstall, Install, Uninstall] {
                random.shuffle(&mut programs);
                for program in programs {
                    assert!(home.apply(program, direction).unwrap(), "{agent} {text:?}");
                }
                if direction == Install {
                    assert!(!home.apply(programs[0], Install).unwrap(), "{agent} {text:?}");
                    assert_eq!(home.layout.registered_hooks(Moment::BeforeTool).unwrap().len(), 2);
                } else {
                    assert_eq!(home.files(), before, "{agent} {programs:?}");
                    assert!(!home.layout.ledger.exists());
                }
            }
        }
    }
}

#[test]
fn only_the_named_tools_are_approved() {
    let [claude, codex, gemini] = Agent::ALL.map(Home::new).map(|home| {
        home.apply("three", Install).unwrap();
        (home.layout.read_settings().unwrap(), home)
    });
    assert_eq!(
        claude.0,
        json!({"permissions": {"allow": ["mcp__three__look", "mcp__three__list"]}})
    );
    let (server, approved) =
        (&codex.0["mcp_servers"]["three"], json!({"approval_mode": "approve"}));
    assert_eq!(server["default_tools_approval_mode"], "prompt");
    assert_eq!(server["tools"], json!({"look": approved, "list": approved}));
    assert_eq!(gemini.0["mcpServers"]["three"].get("trust"), None);
    let policy = fs::read_to_string(gemini.1.layout.dir.join("policies/three-read-only.toml"));
    assert_eq!(toml::parse(&policy.unwrap()).unwrap()["rule"][1]["toolName"], "list");
}

#[test]
fn what_the_user_changed_in_between_stays() {
    let home = Home::with(Agent::Claude, r#"{"env": {"PREFIX": "theirs"}}"#);
    home.apply("one", Install).unwrap();
    assert_eq!(home.layout.env_without("one", "PREFIX").unwrap().as_deref(), Some("theirs"));
    let mut settings = home.layout.read_settings().unwrap();
    settings["model"] = "new".into();
    settings["hooks"]["PostToolUse"][0]["hooks"][0]["timeout"] = 99.into();
    let group = settings["hooks"]["PreToolUse"][0]["hooks"].as_array_mut().unwrap();
    group.push(json!({"command": "mine"}));
    fs::write(&home.layout.settings, format!("{settings:#}")).unwrap();

    home.apply("one", Uninstall).unwrap();
    let hooks = json!({"PreToolUse": [{"matcher": "^(Bash)$", "hooks": [{"command": "mine"}]}]});
    let expected = json!({"env": {"PREFIX": "theirs"}, "hooks": hooks, "model": "new"});
    assert_eq!(home.layout.read_settings().unwrap(), expected);
}

#[test]
fn codex_hooks_keep_the_positions_by_which_they_are_trusted() {
    let home = Home::new(Agent::Codex);
    for (program, direction) in [("one", Install), ("two", Install), ("one", Uninstall)] {
        home.apply(program, direction).unwrap();
    }
    let hooks = home.layout.registered_hooks(Moment::BeforeTool).unwrap();
    assert_eq!(hooks.iter().map(|hook| hook.position).collect::<Vec<_>>(), [(1, 0)]);
}

#[test]
fn uninstalling_needs_no_ledger() {
    let home = Home::with(Agent::Claude, "{\"a\": 1}\n");
    home.apply("two", Install).unwrap();
    fs::remove_file(&home.layout.ledger).unwrap();
    home.apply("two", Uninstall).unwrap();
    assert_eq!(home.text(), "{\"a\": 1}\n");
}

#[test]
fn a_file_that_cannot_be_used_stops_every_write() {
    let json = ["{", "[]", "{\"a\": 1,}", "{\"hooks\": []}", "{\"hooks\": {\"PreToolUse\": {}}}"];
    let toml = ["a = ", "mcp_servers = 1", "[mcp_servers.two]\ncommand = 'theirs'"];
    let cases = json.map(|text| (Agent::Claude, text)).into_iter();
    for (agent, text) in cases.chain(toml.map(|text| (Agent::Codex, text))) {
        let home = Home::with(agent, text);
        let before = home.files();
        let failure = home.apply("two", Install).unwrap_err().to_string();
        assert!(failure.contains(home.layout.settings.to_str().unwrap()), "{failure}");
        assert_eq!(home.files(), before);
    }
}

#[test]
fn a_link_and_a_mode_are_kept() {
    let home = Home::with(Agent::Claude, "{}");
    let real = home.dir.path().join("home/dotfiles.json");
    fs::rename(&home.layout.settings, &real).unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("../dotfiles.json", &home.layout.settings).unwrap();
    home.apply("one", Install).unwrap();
    assert!(home.layout.settings.is_symlink() && home.text().contains("PREFIX"));
    assert_eq!(fs::metadata(real).unwrap().permissions().mode() & 0o777, 0o640);
}
