//! Starting a job: its folder, and its detached supervisor.

use std::ffi::{OsStr, OsString};
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use super::error::{Error, Result, failed};
use super::job::Job;
use super::record::{self, Progress, Record};
use super::store::{self, Store};

const MAX_NAME: usize = 200;

/// What to run.
#[derive(Debug, Clone)]
pub struct Spec {
    /// The program and its arguments. It inherits this process's environment, and has no input.
    pub command: Vec<OsString>,
    /// Where to run it.
    pub dir: PathBuf,
    /// A name to find it by.
    pub name: Option<String>,
    /// The most bytes that its log holds; see [`CappedWriter`](crate::CappedWriter).
    pub cap: u64,
}

impl Spec {
    /// The cap of a job that sets none: 256 MiB.
    pub const DEFAULT_CAP: u64 = 256 << 20;

    /// A job with no name.
    pub fn new(command: impl IntoIterator<Item: Into<OsString>>, dir: impl Into<PathBuf>) -> Self {
        let command = command.into_iter().map(Into::into).collect();
        Self { command, dir: dir.into(), name: None, cap: Self::DEFAULT_CAP }
    }

    fn check(&self) -> Result<()> {
        let is_name = |name: &String| {
            !name.trim().is_empty() && name.len() <= MAX_NAME && !name.contains(char::is_control)
        };
        if self.command.is_empty() {
            Err(Error::Invalid("there is no command to run"))
        } else if self.command.iter().any(|word| word.as_encoded_bytes().contains(&0)) {
            Err(Error::Invalid("a command cannot hold a NUL byte"))
        } else if !self.name.iter().all(is_name) {
            Err(Error::Invalid("a job's name is one line of 1 to 200 bytes"))
        } else {
            Ok(())
        }
    }
}

impl Store {
    /// Starts a job that outlives this process and is no child of it.
    ///
    /// `supervisor` is a program and its first arguments. Given a folder as one more, it must call
    /// [`supervise`](super::supervise).
    pub fn start(&self, spec: &Spec, supervisor: &[OsString]) -> Result<Job> {
        spec.check()?;
        let (program, args) =
            supervisor.split_first().ok_or(Error::Invalid("there is no supervisor to run"))?;
        let dir = spec.dir.canonicalize().map_err(failed("run a job in", &spec.dir))?;
        let record = Record {
            version: record::VERSION,
            name: spec.name.clone(),
            command: spec.command.iter().cloned().map(Into::into).collect(),
            dir: Some(dir.into_os_string().into()),
            started_ms: record::to_ms(SystemTime::now()),
            cap: spec.cap,
        };
        let (id, folder) = self.new_folder(spec.name.as_deref())?;
        let folder = std::path::absolute(&folder).map_err(failed("find", &folder))?;
        let mut builder = DirBuilder::new();
        builder.mode(0o700).recursive(true).create(&self.dir).map_err(failed("make", &self.dir))?;
        let draft = store::in_stage(&folder, store::STARTING);
        builder.recursive(false).create(&draft).map_err(failed("make", &folder))?;

        let filled =
            fill(&draft, &record).and_then(|lock| fs::rename(&draft, &folder).map(|()| lock));
        let lock = filled.map_err(failed("write to", &folder)).inspect_err(|_| {
            let _ = fs::remove_dir_all(&draft);
        })?;
        let mut command = command(program);
        // The lock passes on as stdin, so there is no moment at which nobody holds it.
        command.args(args).arg(&folder).stdin(lock).stdout(Stdio::null()).stderr(Stdio::null());
        detach(command).map_err(failed("start", program.as_ref())).inspect_err(|_| {
            let _ = fs::remove_dir_all(&folder);
        })?;
        Ok(Job::new(&id, &folder, record))
    }
}

/// Makes a job's files, and returns its lock, held.
fn fill(folder: &Path, record: &Record) -> io::Result<File> {
    let create =
        |name| File::options().write(true).create_new(true).mode(0o600).open(folder.join(name));
    // Unlike a rule for the whole store, this cannot hide a file of the user's from git.
    create(".gitignore")?.write_all(b"*\n")?;
    let lock = create(record::LOCK)?;
    lock.lock()?;
    create(record::LOG)?;
    Progress::default().write(&create(record::PROGRESS)?)?;
    create(record::RECORD)?.write_all(&serde_json::to_vec(record)?)?;
    Ok(lock)
}

#[expect(clippy::disallowed_methods, reason = "this is the one constructor")]
pub(super) fn command(program: &OsStr) -> Command {
    Command::new(program)
}

/// Starts a daemon: out of reach of what ends our session or our children, and holding none of
/// the pipes whose end our caller may wait for.
#[expect(unsafe_code, reason = "std has no way to fork twice")]
fn detach(mut command: Command) -> io::Result<()> {
    let open = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let inherited: Vec<i32> =
        open.filter_map(|fd| fd.file_name().to_str()?.parse().ok()).filter(|&fd| fd > 2).collect();
    // SAFETY: the closure makes only system calls that are safe after a fork, and does not allocate.
    unsafe {
        command.pre_exec(move || {
            match libc::fork() {
                0 => {}
                -1 => return Err(io::Error::last_os_error()),
                _ => libc::_exit(0),
            }
            for &fd in &inherited {
                libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC);
            }
            // Were it ignored, the system would discard the command's exit status.
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            Ok(rustix::process::setsid().map(drop)?)
        })
    };
    let _ = command.spawn()?.wait();
    Ok(())
}
