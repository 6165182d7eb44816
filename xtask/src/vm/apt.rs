//! Debian packages of any release, fetched and unpacked without installing anything.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow};

use crate::home::write;
use crate::process::{Checked, command};

/// Keeps apt to the folder `@`, and from the hooks that act on this machine after an update.
const SETTINGS: &str = r#"
Dir::Etc { sourcelist "@/sources.list"; sourceparts "/dev/null"; };
Dir::State { lists "@/lists"; status "/dev/null"; };
Dir::Cache "@";
Debug::NoLocking "true";
Acquire::Languages "none";
#clear Acquire::IndexTargets::deb::DEP-11;
#clear APT::Update;
"#;

/// One release on the mirror that this machine's apt uses, with lists of its own.
pub struct Archive {
    release: &'static str,
    dir: PathBuf,
    updated: OnceLock<Result<(), String>>,
}

impl Archive {
    pub fn new(release: &'static str, scratch: &Path) -> Self {
        Self { release, dir: scratch.join(release), updated: OnceLock::new() }
    }

    /// Unpacks `packages` and all that they need into `root`.
    pub fn unpack(&self, packages: &[&str], root: &Path) -> Result<()> {
        self.unpack_missing(packages, "/dev/null", root)
    }

    /// The same, without what this machine has installed.
    pub fn unpack_beside_host(&self, packages: &[&str], root: &Path) -> Result<()> {
        self.unpack_missing(packages, "/var/lib/dpkg/status", root)
    }

    fn unpack_missing(&self, packages: &[&str], installed: &str, root: &Path) -> Result<()> {
        let debs = tempfile::tempdir_in(self.updated()?)?;
        fs::create_dir(debs.path().join("partial"))?;
        let mut apt = self.apt("apt-get");
        apt.arg(format!("-oDir::State::status={installed}"));
        apt.arg(format!("-oDir::Cache::archives={}", debs.path().display()));
        apt.args(["install", "-qq", "--download-only", "--no-install-recommends"]);
        apt.args(packages).read()?;
        debs_in(debs.path())?.try_for_each(|deb| extract(&deb, root, &[]))
    }

    /// Unpacks the files that match `pattern` from the one package that `meta` stands for.
    pub fn unpack_behind(&self, meta: &str, pattern: &str, root: &Path) -> Result<()> {
        let debs = tempfile::tempdir_in(self.updated()?)?;
        let needs = self.apt("apt-cache").args(["depends", meta]).read()?;
        let package = needs.lines().find_map(|line| line.trim().strip_prefix("Depends: "));
        let package = package.with_context(|| format!("{meta} depends on nothing"))?;
        self.apt("apt-get").current_dir(&debs).args(["download", "-qq", package]).read()?;
        debs_in(debs.path())?.try_for_each(|deb| extract(&deb, root, &["--wildcards", pattern]))
    }

    fn updated(&self) -> Result<&Path> {
        let updated = self.updated.get_or_init(|| self.update().map_err(|e| format!("{e:#}")));
        updated.clone().map(|()| self.dir.as_path()).map_err(|error| anyhow!(error))
    }

    fn update(&self) -> Result<()> {
        let format = ["indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)"];
        let sources = command("apt-get").args(format).read()?;
        let mirror = sources.lines().find_map(|line| line.strip_prefix("bookworm "));
        let mirror = mirror.context("apt has no source for Debian 12, which this task runs on")?;
        write(&self.dir.join("sources.list"), &format!("deb {mirror} {} main\n", self.release))?;
        write(&self.dir.join("apt.conf"), &SETTINGS.replace('@', &self.dir.to_string_lossy()))?;
        fs::create_dir_all(self.dir.join("lists/partial"))?;
        self.apt("apt-get").args(["update", "-qq", "--error-on=any"]).read().map(drop)
    }

    fn apt(&self, program: &str) -> Command {
        let mut apt = command(program);
        apt.env("LC_ALL", "C").arg("-c").arg(self.dir.join("apt.conf"));
        apt
    }
}

fn debs_in(dir: &Path) -> Result<impl Iterator<Item = PathBuf>> {
    let files = fs::read_dir(dir)?.flatten().map(|entry| entry.path());
    Ok(files.filter(|path| path.extension().is_some_and(|extension| extension == "deb")))
}

/// Through tar, because dpkg-deb would replace a link such as `/bin` with a folder.
fn extract(deb: &Path, root: &Path, only: &[&str]) -> Result<()> {
    fs::create_dir_all(root)?;
    let mut dpkg =
        command("dpkg-deb").arg("--fsys-tarfile").arg(deb).stdout(Stdio::piped()).spawn()?;
    let mut tar = command("tar");
    tar.stdin(dpkg.stdout.take().context("dpkg-deb has no output")?).current_dir(root);
    tar.args(["-x", "--keep-directory-symlink"]);
    tar.args(["doc", "locale", "man"].map(|unused| format!("--exclude=./usr/share/{unused}")));
    let extracted = tar.args(only).read();
    drop(tar);
    dpkg.wait()?;
    extracted.map(drop)
}
