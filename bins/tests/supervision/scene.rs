//! A scratch folder, and ways to run commands in it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use bee::agent::{Access, Agent, Ending, Turn};
use bee::process::{Keeper, StayAwake};
use rustix::process::{Pid, Signal, kill_process, test_kill_process};

pub type Test = (&'static str, fn(&Scene));

macro_rules! tests {
    ($($name:ident),* $(,)?) => {
        pub const TESTS: &[crate::scene::Test] = &[$((stringify!($name), $name)),*];
    };
}
pub(crate) use tests;

/// `sleeper NAME` writes its pid to NAME and sleeps until it is ended.
const SLEEPER: &str = "#!/bin/sh\necho $$ > $1.tmp; mv $1.tmp $1; exec sleep 300\n";
/// `await NAME...` waits for those sleepers.
const AWAIT: &str = "#!/bin/sh\nfor name; do until [ -e $name ]; do sleep 0.01; done; done\n";

pub struct Scene {
    folder: tempfile::TempDir,
    pub keeper: Keeper,
    env: [(&'static str, std::ffi::OsString); 2],
}

impl Scene {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let dir = folder.path().to_str().unwrap();
        let scene = Self {
            keeper: Keeper::new(dir).unwrap(),
            env: [("PATH", format!("{dir}:/usr/bin:/bin").into()), ("HOME", dir.into())],
            folder,
        };
        scene.install("sleeper", SLEEPER);
        scene.install("await", AWAIT);
        scene
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Written by another process: a file that a thread of ours holds open cannot be executed.
    pub fn install(&self, name: &str, script: &str) {
        let mut write = Command::new("/bin/sh");
        write.args(["-c", r#"printf %s "$1" > "$0""#]).arg(self.path(name)).arg(script);
        assert!(write.status().unwrap().success());
        fs::set_permissions(self.path(name), Permissions::from_mode(0o755)).unwrap();
    }

    pub fn turn(&self) -> Turn<'_> {
        Turn { env: &self.env, ..turn(self.folder.path(), &self.keeper) }
    }

    pub fn sh(&self, line: &str) -> Ending {
        sh(line, &self.turn())
    }

    pub fn kept(&self, argv: &[&str]) -> Command {
        let prefix = self.keeper.prefix();
        let mut command = Command::new(&prefix[0]);
        command.args(&prefix[1..]).args(argv);
        command.current_dir(&self.folder).envs(self.env.clone());
        command
    }

    /// Starts another program, with this scene's tag, that runs `line` as its agent.
    pub fn owner(&self, role: &str, line: &str) -> Child {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args([role, line]).arg(self.folder.path()).stdin(Stdio::null());
        command.current_dir(&self.folder).envs(self.env.clone());
        command.env("GIT_DIR", "elsewhere").spawn().unwrap()
    }

    pub fn pid(&self, name: &str) -> Pid {
        let read = || fs::read_to_string(self.path(name)).ok()?.trim().parse().ok();
        eventually(name, || read().is_some());
        Pid::from_raw(read().unwrap()).unwrap()
    }

    pub fn signal(&self, name: &str, signal: Signal) {
        kill_process(self.pid(name), signal).unwrap();
    }

    pub fn is_alive(&self, name: &str) -> bool {
        let pid = self.pid(name);
        // An orphan stays a zombie where pid 1 does not reap.
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
        !stat.contains(") Z ") && test_kill_process(pid).is_ok()
    }

    pub fn assert_ended(&self, names: &[&str]) {
        for name in names {
            assert!(!self.is_alive(name), "{name} survived");
        }
    }
}

fn turn<'a>(dir: &'a Path, keeper: &'a Keeper) -> Turn<'a> {
    Turn {
        prompt: "the prompt",
        dir,
        env: &[],
        access: Access::Full,
        timeout: Some(Duration::from_secs(120)),
        idle_timeout: None,
        keeper,
        cancelled: &|| false,
    }
}

pub fn sh(line: &str, turn: &Turn<'_>) -> Ending {
    Agent::Shell(line.to_owned()).run(turn, &mut drop).ending
}

pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed().as_secs() < 60, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// The other side of [`Scene::owner`].
pub fn act_as_owner() {
    let args: Vec<_> = std::env::args().collect();
    let [_, role, line, tag] = &args[..] else { return };
    let awake = match role.as_str() {
        "--owner" => None,
        "--sweep" => std::process::exit(Keeper::new(tag).unwrap().end_orphans() as i32),
        "--awake" => Some(StayAwake::start("a $reason")),
        _ => return,
    };
    let keeper = Keeper::new(tag).unwrap();
    let ending = sh(line, &turn(Path::new(tag), &keeper));
    drop(awake);
    std::process::exit(i32::from(!matches!(ending, Ending::Finished(_))));
}
