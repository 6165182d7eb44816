//! beekeeper's systemd backend, tested as an ordinary user in QEMU guests.
//!
//! The guests are emulated and have no network, so this machine needs no privilege, and its own
//! cgroups are never touched. This program is copied into each, and runs [`cases`] there.

mod apt;
pub mod cases;
mod image;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use self::apt::Archive;
use crate::Outcome;
use crate::process::{Checked, command, find};
use crate::workspace::{Built, cache};

/// Debian releases, and the systemd of each.
const GUESTS: [(&str, &str); 2] = [("bookworm", "252"), ("trixie", "257")];
const TIME_LIMIT: Duration = Duration::from_secs(240);
const QEMU: &str = "qemu-system-x86_64";

pub fn run(built: &Built) -> Result<Outcome> {
    if !cfg!(all(target_os = "linux", target_arch = "x86_64")) || find("apt-get").is_err() {
        return Ok(Outcome::Skipped("the guests are built on Debian for x86-64".to_owned()));
    }
    let cache = cache("bee-vm")?;
    let scratch = tempfile::Builder::new().prefix("run-").tempdir_in(&cache)?;
    let scratch = scratch.path();
    let started = Instant::now();
    let archives = GUESTS.map(|(release, _)| Archive::new(release, scratch));

    // Each guest's thread builds what it lacks, and boots once the shared parts are there.
    let machine = std::sync::OnceLock::new();
    let results = std::thread::scope(|threads| {
        let guests = archives.iter().zip(GUESTS).map(|(archive, (release, systemd))| {
            let (cache, machine) = (&cache, &machine);
            threads.spawn(move || {
                let disk = cached(cache, &image::name(release), |to| image::build(archive, to))?;
                let machine: &Option<Machine> = machine.wait();
                let machine = machine.as_ref().context("there is no machine to boot")?;
                let ready = started.elapsed();
                let said = machine.boot(&disk, systemd, &scratch.join(systemd))?;
                Ok(format!("{said}ready to boot in {ready:.0?}, done in {:.0?}", started.elapsed()))
            })
        });
        let guests: Vec<_> = guests.collect();
        let made = Machine::prepare(built, &cache, scratch, &archives[0]);
        let _ = machine.set(made.as_ref().ok().cloned());
        let ended =
            guests.into_iter().map(|guest| guest.join().expect("a guest's thread panicked"));
        made.map(|_| ended.collect::<Vec<Result<String>>>())
    })?;

    let mut failed = Vec::new();
    for ((_, systemd), result) in GUESTS.into_iter().zip(results) {
        failed.extend(result.is_err().then_some(systemd));
        println!("-- systemd {systemd}\n{}", result.unwrap_or_else(|error| format!("{error:#}")));
    }
    ensure!(failed.is_empty(), "failed on systemd {}", failed.join(" and "));
    Ok(Outcome::Passed)
}

/// The cache's entry `name`. It is made beside its place, so one that is there is whole.
fn cached(cache: &Path, name: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let entry = cache.join(name);
    if !entry.exists() {
        eprintln!("building {}, once", entry.display());
        let work = tempfile::Builder::new().prefix("new-").tempdir_in(cache)?;
        make(&work.path().join(name))?;
        fs::rename(work.path().join(name), &entry)?;
    }
    Ok(entry)
}

/// What the guests share.
#[derive(Clone)]
struct Machine {
    /// Where QEMU is unpacked, unless it is installed.
    qemu: Option<PathBuf>,
    kernel: PathBuf,
    /// The programs under test, as a tar file that the guest sees as a disk.
    programs: PathBuf,
}

impl Machine {
    fn prepare(built: &Built, cache: &Path, scratch: &Path, oldest: &Archive) -> Result<Self> {
        let programs = scratch.join("programs.tar");
        let mut tar = command("tar");
        tar.args(["--transform=s,.*/,,", "-cPf"]).arg(&programs);
        tar.arg(built.program("beekeeper")?).arg(&built.xtask).read()?;
        // Unpacked rather than installed, since apt would remove a newer qemu-utils to make room.
        let unpack = |to: &Path| oldest.unpack_beside_host(&["qemu-system-x86"], to);
        let qemu = find(QEMU).is_err().then(|| cached(cache, "qemu", unpack)).transpose()?;
        let kernel = cached(cache, "vmlinuz", |to| image::kernel(oldest, to))?;
        Ok(Self { qemu, kernel, programs })
    }

    fn emulator(&self) -> Command {
        let Some(root) = &self.qemu else { return command(QEMU) };
        let libraries = ["usr/lib/x86_64-linux-gnu", "lib/x86_64-linux-gnu"].map(|l| root.join(l));
        let mut qemu = command(root.join("usr/bin").join(QEMU));
        qemu.env("LD_LIBRARY_PATH", std::env::join_paths(&libraries).unwrap_or_default());
        qemu.env("QEMU_MODULE_DIR", libraries[0].join("qemu"));
        for firmware in ["usr/share/qemu", "usr/share/seabios"] {
            qemu.arg("-L").arg(root.join(firmware));
        }
        qemu
    }

    /// Boots a throwaway copy of `disk`, and returns what the cases printed if all passed.
    fn boot(&self, disk: &Path, systemd: &str, dir: &Path) -> Result<String> {
        fs::create_dir(dir)?;
        let drive = |id: &str, file: &Path| {
            let file = file.to_string_lossy().replace(',', ",,");
            ["-drive".to_owned(), format!("id={id},if=none,format=raw,snapshot=on,file={file}")]
        };
        let mut qemu = self.emulator();
        qemu.current_dir(dir).env("TMPDIR", dir);
        qemu.args("-accel tcg -machine q35 -m 768 -nodefaults -display none -no-reboot".split(' '));
        qemu.args("-serial file:console -serial file:results -device nvme,serial=bee".split(' '));
        qemu.args(drive("root", disk)).args(["-device", "nvme-ns,drive=root,nsid=1"]);
        qemu.args(drive("programs", &self.programs));
        qemu.args(["-device", "nvme-ns,drive=programs,nsid=2", "-kernel"]).arg(&self.kernel);
        qemu.args(["-append", image::KERNEL_ARGUMENTS]);

        let mut guest = qemu.spawn().context("cannot start QEMU")?;
        let deadline = Instant::now() + TIME_LIMIT;
        while guest.try_wait()?.is_none() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(100));
        }
        guest.kill()?;
        guest.wait()?;
        let read = |name| {
            String::from_utf8_lossy(&fs::read(dir.join(name)).unwrap_or_default()).replace('\r', "")
        };
        let said = read("results");
        ensure!(
            said.starts_with(&format!("systemd {systemd} ")) && said.contains(cases::ALL_PASSED),
            "{said}\nthe guest's console:\n{}",
            read("console")
        );
        Ok(said)
    }
}
