//! A guest's disk: Debian's systemd and D-Bus as they come, and as little else as will boot.
//!
//! No package's scripts are run, so there is no chroot and no need for root.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::{Context, Result};

use super::apt::Archive;
use crate::home::write;
use crate::process::{Checked, command, find};

pub const KERNEL_ARGUMENTS: &str = "root=/dev/nvme0n1 rw rootwait init=/usr/lib/systemd/systemd \
    console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests tsc=reliable no_timer_check \
    systemd.unit=cases.service systemd.default_standard_output=null";

const PACKAGES: &[&str] =
    &["base-files", "coreutils", "dash", "dbus", "dbus-user-session", "tar", "util-linux"];

/// The cases run in a system service, which like a login is outside the user's own manager: taking
/// a process from there into a scope needs the help of the system's manager, over the system bus.
const FILES: &[(&str, &str)] = &[
    (
        "etc/passwd",
        "root:x:0:0::/root:/bin/sh\nmessagebus:x:100:100::/:/bin/false\n\
         tester:x:1000:1000::/run/tester:/bin/sh\n",
    ),
    ("etc/group", "root:x:0:\nmessagebus:x:100:\ntester:x:1000:\n"),
    ("etc/machine-id", "0123456789abcdef0123456789abcdef\n"),
    (
        "etc/systemd/system/user@.service.d/no-login.conf",
        "[Service]\nPAMName=\nEnvironment=XDG_RUNTIME_DIR=/run/user/%i\n\
         RuntimeDirectory=user/%i\nRuntimeDirectoryMode=0700\n",
    ),
    (
        "etc/systemd/system/user-runtime-dir@.service.d/no-login.conf",
        "[Service]\nExecStart=\nExecStart=/bin/true\nExecStop=\n",
    ),
    (
        "etc/systemd/system/cases.service",
        "[Unit]
Wants=dbus.service user@1000.service
After=dbus.service user@1000.service
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate
[Service]
Type=oneshot
User=tester
RuntimeDirectory=tester
Environment=XDG_RUNTIME_DIR=/run/user/1000
ExecStart=+/bin/tar -xf /dev/nvme0n2 -C /usr/bin
ExecStart=/usr/bin/xtask __vm-cases
StandardOutput=file:/dev/ttyS1
IgnoreSIGPIPE=no
",
    ),
];

/// Links that the packages' scripts would have made.
const LINKS: &[(&str, &str)] = &[
    ("etc/systemd/system/sockets.target.wants/dbus.socket", "/lib/systemd/system/dbus.socket"),
    ("etc/systemd/user/sockets.target.wants/dbus.socket", "/lib/systemd/user/dbus.socket"),
    ("etc/systemd/system/systemd-journald.socket", "/dev/null"),
    ("etc/systemd/system/systemd-journald.service", "/dev/null"),
];

/// The name of a release's disk, which changes with the recipe.
pub fn name(release: &str) -> String {
    let mut recipe = DefaultHasher::new();
    (PACKAGES, FILES, LINKS).hash(&mut recipe);
    format!("{release}-{:08x}.img", recipe.finish() as u32)
}

pub fn build(archive: &Archive, disk: &Path) -> Result<()> {
    let root = disk.with_extension("root");
    for merged in ["bin", "sbin", "lib", "lib64"] {
        fs::create_dir_all(root.join("usr").join(merged))?;
        symlink(Path::new("usr").join(merged), root.join(merged))?;
    }
    archive.unpack(PACKAGES, &root)?;

    // Emulated, each generator and boot-time service costs a good part of a second.
    let systemd = root.join("usr/lib/systemd");
    for entry in fs::read_dir(&systemd)?.chain(fs::read_dir(systemd.join("system"))?) {
        let path = entry?.path();
        let name = path.to_string_lossy();
        if name.ends_with("-generators") || name.ends_with(".target.wants") {
            fs::remove_dir_all(&path)?;
        }
    }
    FILES.iter().try_for_each(|(path, text)| write(&root.join(path), text))?;
    for (link, target) in LINKS {
        let link = root.join(link);
        fs::create_dir_all(link.parent().context("a link has no folder")?)?;
        symlink(target, link)?;
    }
    let mke2fs = find("mke2fs").unwrap_or_else(|_| "/sbin/mke2fs".into());
    let options = ["-q", "-t", "ext4", "-O", "^has_journal", "-d"];
    command(mke2fs).args(options).args([&root, disk]).arg("512M").read().map(drop)
}

/// Debian 12's cloud kernel finds an NVMe disk with no initrd or module, so both guests use it.
pub fn kernel(bookworm: &Archive, to: &Path) -> Result<()> {
    let root = to.with_extension("root");
    bookworm.unpack_behind("linux-image-cloud-amd64", "./boot/vmlinuz-*", &root)?;
    let found = fs::read_dir(root.join("boot"))?.next().context("the package has no kernel")??;
    Ok(fs::rename(found.path(), to)?)
}
