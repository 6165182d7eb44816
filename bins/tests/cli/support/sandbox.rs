//! A private machine for one test: its own home, state, git settings and PATH.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use super::{Program, Repo, is_alive, wait_until};

/// The only programs of the real machine that a test reaches without asking. No agent, and
/// nothing that talks to the system bus, belongs here.
const SYSTEM_TOOLS: &str = "basename cat chmod cp cut dirname env expr git grep head ln ls mkdir \
    mv ps rm sed sh sleep sort tail touch tr uname wc yes";

const GIT_CONFIG: &str = "\
[user]
name = Test
email = test@example.com
[init]
defaultBranch = main
[protocol \"file\"]
allow = always
";

/// `await NAME` blocks until the test calls [`Sandbox::release`]. It gives up when the sandbox is
/// removed, so that a failed test leaves no process behind.
const AWAIT: &str = r#"
tries=6000
while [ -d "$OUT" ] && [ ! -e "$OUT/$1" ] && [ $((tries -= 1)) -gt 0 ]; do sleep 0.05; done
"#;

/// `hang NAME` writes its process id to `$OUT/NAME`, then blocks for the rest of the test.
const HANG: &str = r#"
echo $$ > "$OUT/$1.tmp" && mv "$OUT/$1.tmp" "$OUT/$1"
exec await never
"#;

/// A temporary folder and an environment that points only into it.
///
/// Scripts and the test talk through files in the folder `$OUT`.
pub struct Sandbox {
    root: PathBuf,
    _folder: tempfile::TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let sandbox = Self { root: folder.path().canonicalize().unwrap(), _folder: folder };
        for name in ["bin", "home", "out", "tmp", "run"] {
            fs::create_dir(sandbox.path(name)).unwrap();
        }
        for tool in SYSTEM_TOOLS.split_whitespace() {
            sandbox.admit(tool);
        }
        sandbox.write("home/.gitconfig", GIT_CONFIG);
        sandbox.stand_in("await", AWAIT);
        sandbox.stand_in("hang", HANG);
        sandbox
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Writes an executable shell script.
    pub fn script(&self, path: impl AsRef<Path>, body: &str) {
        let path = self.path(path);
        // It may be a link to a real tool, which must not be written through.
        fs::remove_file(&path).ok();
        self.write(&path, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Puts a shell script on the PATH as `name`.
    pub fn stand_in(&self, name: &str, body: &str) {
        self.script(Path::new("bin").join(name), body);
    }

    /// Puts a script in front of the real `tool`, which it can call as `"$real"`.
    pub fn wrap(&self, tool: &str, body: &str) {
        let real = installed(tool).unwrap();
        self.stand_in(tool, &format!("real='{}'\n{body}", real.display()));
    }

    /// Puts a tool of the real machine on the PATH, and tells whether there is one.
    pub fn admit(&self, tool: &str) -> bool {
        installed(tool).map(|real| symlink(real, self.path("bin").join(tool)).unwrap()).is_some()
    }

    /// A command that sees only this sandbox, started in its root.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Program {
        let mut command = Program::new(program.as_ref(), self.path("tmp"))
            .dir(&self.root)
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CEILING_DIRECTORIES", self.root.parent().unwrap())
            .env("LC_ALL", "C")
            .env("TZ", "UTC");
        for (name, folder) in [
            ("PATH", "bin"),
            ("HOME", "home"),
            ("BEE_HOME", "bee"),
            ("OUT", "out"),
            ("TMPDIR", "tmp"),
            ("XDG_CACHE_HOME", "xdg/cache"),
            ("XDG_CONFIG_HOME", "xdg/config"),
            ("XDG_DATA_HOME", "xdg/data"),
            ("XDG_STATE_HOME", "xdg/state"),
            ("XDG_RUNTIME_DIR", "run"),
        ] {
            command = command.env(name, self.path(folder));
        }
        command
    }

    /// A handle on the repository at `path`, which need not exist yet.
    pub fn repo(&self, path: impl AsRef<Path>) -> Repo<'_> {
        Repo::new(self, self.path(path))
    }

    /// What scripts have written to `$OUT/name`, if anything.
    pub fn out(&self, name: &str) -> Option<String> {
        let bytes = fs::read(self.path("out").join(name)).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Lets every `await NAME` go on.
    pub fn release(&self, name: &str) {
        self.write(Path::new("out").join(name), "");
    }

    /// Whether the process that ran `hang NAME` is still there.
    #[track_caller]
    pub fn still_hangs(&self, name: &str) -> bool {
        let pid = self.out(name).unwrap_or_else(|| panic!("`hang {name}` never ran"));
        is_alive(pid.trim().parse().unwrap())
    }

    /// Waits for the end of the process that ran `hang NAME`.
    #[track_caller]
    pub fn wait_for_end_of(&self, name: &str) {
        wait_until(&format!("`hang {name}` is ended"), || !self.still_hangs(name));
    }
}

fn installed(tool: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(tool))
        .find(|path| path.is_file())
}
