//! A scope of the user's systemd around a command.
//!
//! The command is held between fork and exec while systemd takes it in, and goes on once the limit
//! has been read back. So its arguments never pass through systemd, which versions expand
//! differently, and a scope that fails costs nothing: the watchdog takes over.

use std::fs;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::Backend;
use crate::os;

const PATIENCE: Duration = Duration::from_secs(15);
/// Keeps the scope's counters from vanishing with the command. Unless it is dismissed by a second
/// line, its supervisor has died, and it ends the scope.
const ANCHOR: &str = r#"read -r scope && [ -n "$scope" ] || exit
read -r dismissed || echo 1 > "$scope/cgroup.kill""#;

/// What a run would try first, and why that is not systemd.
pub fn backend(runtime_dir: Option<&Path>) -> (Backend, Option<&'static str>) {
    let reachable = runtime_dir.is_some_and(|dir| dir.join("bus").exists());
    let scopes = reachable.then(os::user_scopes).unwrap_or(Err("no user systemd can be reached"));
    match scopes {
        Ok(()) => (Backend::Systemd, None),
        Err(why) if os::own_pid().is_some() => (Backend::Watchdog, Some(why)),
        Err(_) => (Backend::None, Some("the process table cannot be read")),
    }
}

pub(super) struct Request<'a> {
    pub runtime_dir: &'a Path,
    pub unit: &'a str,
    pub cap: u64,
    pub swap: u64,
}

pub(super) struct Scope {
    dir: PathBuf,
    anchor: Child,
}

impl Scope {
    /// Starts the command, in a scope if that can be done.
    pub fn spawn(mut command: Command, request: &Request) -> io::Result<(Child, io::Result<Self>)> {
        let (ours, theirs) = UnixStream::pair()?;
        let report_and_wait = move || {
            (&theirs).write_all(&std::process::id().to_ne_bytes())?;
            (&theirs).read_exact(&mut [0])
        };
        // SAFETY: the closure makes three system calls, and neither allocates nor locks.
        #[expect(unsafe_code)]
        unsafe {
            command.pre_exec(report_and_wait)
        };
        let over = AtomicBool::new(false);
        std::thread::scope(|threads| {
            let enclosing = std::thread::Builder::new().spawn_scoped(threads, || {
                let mut pid = [0; 4];
                (&ours).read_exact(&mut pid)?;
                let scope = Self::enclose(u32::from_ne_bytes(pid), request, &over);
                (&ours).write_all(&[0]).and(scope)
            })?;
            let child = command.spawn();
            over.store(true, Ordering::Relaxed);
            let _ = ours.shutdown(Shutdown::Both);
            let scope = enclosing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            Ok((child?, scope))
        })
    }

    fn enclose(pid: u32, request: &Request, over: &AtomicBool) -> io::Result<Self> {
        let anchor = os::helper("/bin/sh").args(["-c", ANCHOR]).stdin(Stdio::piped()).spawn()?;
        let mut scope = Self { dir: PathBuf::new(), anchor };
        let pids = [pid, scope.anchor.id()];
        let deadline = Instant::now() + PATIENCE;
        let hopeless = || Instant::now() > deadline || over.load(Ordering::Relaxed);
        // Without the policy one kill stops the whole scope; older versions lack both.
        start_unit(request, pids, Some("continue"), &hopeless).or_else(|error| {
            if hopeless() { Err(error) } else { start_unit(request, pids, None, &hopeless) }
        })?;
        let entered = |pid| os::unified_cgroup(pid).filter(|dir| dir.ends_with(request.unit));
        let dir = poll(&hopeless, || Ok(entered(pids[0]).and(entered(pids[1]))))?;

        let holds = |file, wanted: u64| {
            // The kernel rounds down to whole pages.
            number(&dir.join(file)).is_some_and(|limit| (limit..limit + 65_536).contains(&wanted))
        };
        let swap_is_counted = dir.join("memory.swap.max").exists();
        if !holds("memory.max", request.cap)
            || (swap_is_counted && !holds("memory.swap.max", request.swap))
        {
            return Err(io::Error::other("the limit did not take effect"));
        }
        scope.tell(&dir.to_string_lossy())?;
        scope.dir = dir;
        Ok(scope)
    }

    fn tell(&mut self, line: &str) -> io::Result<()> {
        let anchor = self.anchor.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        anchor.write_all(format!("{line}\n").as_bytes())
    }

    pub fn anchor(&self) -> u32 {
        self.anchor.id()
    }

    /// How many processes the kernel has killed in it for lack of memory.
    pub fn kills(&self) -> u64 {
        let events = fs::read_to_string(self.dir.join("memory.events")).unwrap_or_default();
        events.lines().find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok()).unwrap_or(0)
    }

    /// The most that it has held, cached files included. Linux counts this since 5.19.
    pub fn peak(&self) -> Option<u64> {
        number(&self.dir.join("memory.peak"))
    }

    /// Kills all that is in it, whoever owns it.
    pub fn kill(&self) {
        let _ = fs::write(self.dir.join("cgroup.kill"), "1");
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        let _ = self.tell("");
        let _ = self.anchor.wait();
    }
}

fn start_unit(
    request: &Request,
    [command, anchor]: [u32; 2],
    oom_policy: Option<&str>,
    hopeless: &dyn Fn() -> bool,
) -> io::Result<()> {
    let mut properties = vec![
        format!("PIDs au 2 {command} {anchor}"),
        "Slice s memcap.slice".to_owned(),
        "CollectMode s inactive-or-failed".to_owned(),
        format!("MemoryMax t {}", request.cap),
        format!("MemorySwapMax t {}", request.swap),
    ];
    properties.extend(oom_policy.map(|policy| format!("OOMPolicy s {policy}")));
    let call = format!(
        "--user call org.freedesktop.systemd1 /org/freedesktop/systemd1 \
         org.freedesktop.systemd1.Manager StartTransientUnit ssa(sv)a(sa(sv)) {} fail {} {} 0",
        request.unit,
        properties.len(),
        properties.join(" ")
    );
    let mut busctl = os::helper("busctl");
    busctl.args(call.split(' ')).stderr(Stdio::piped());
    busctl.env("XDG_RUNTIME_DIR", request.runtime_dir).env_remove("DBUS_SESSION_BUS_ADDRESS");
    let mut busctl = busctl.spawn().map_err(|e| io::Error::other(format!("busctl: {e}")))?;
    let ended = poll(hopeless, || busctl.try_wait());
    let _ = busctl.kill();
    let said = busctl.wait_with_output()?.stderr;
    let refused = || io::Error::other(String::from_utf8_lossy(&said).trim().to_owned());
    ended?.success().then_some(()).ok_or_else(refused)
}

fn poll<T>(
    hopeless: &dyn Fn() -> bool,
    mut attempt: impl FnMut() -> io::Result<Option<T>>,
) -> io::Result<T> {
    let start = Instant::now();
    loop {
        match attempt()? {
            Some(found) => return Ok(found),
            None if hopeless() => return Err(io::Error::other("systemd did not answer in time")),
            None => std::thread::sleep(Duration::from_micros(500) + start.elapsed() / 16),
        }
    }
}

fn number(file: &Path) -> Option<u64> {
    fs::read_to_string(file).ok()?.trim().parse().ok()
}
