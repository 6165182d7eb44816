//! Type-checks the workspace for macOS on any machine, by checking the standard library from source.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::Outcome;
use crate::home::write_script;
use crate::process::{Checked, command, find, quote};
use crate::workspace::{Workspace, cache, host};

const SOURCES: &str = "lib/rustlib/src/rust/library/Cargo.toml";

pub fn check(workspace: &Workspace) -> Result<Outcome> {
    let mut check = workspace.cargo(
        "check --locked --workspace -Zbuild-std=std,panic_abort --target aarch64-apple-darwin",
    );
    // Build scripts notice RUSTC_BOOTSTRAP: in the main folder it would make everything build again.
    check.env("RUSTC_BOOTSTRAP", "1").env("CARGO_TARGET_DIR", workspace.target.join("macos"));
    // Nothing is linked, so C code need not compile.
    check.env("CC_aarch64_apple_darwin", "true").env("AR_aarch64_apple_darwin", "true");

    let sysroot = PathBuf::from(rustc("--print=sysroot")?);
    if !sysroot.join(SOURCES).exists() {
        if find("micromamba").is_err() {
            let why = "needs `rustup component add rust-src`, or micromamba on PATH";
            return Ok(Outcome::Skipped(why.to_owned()));
        }
        check.env("RUSTC", rustc_with_sources(&sysroot)?);
    }
    check.run()?;
    Ok(Outcome::Passed)
}

/// A rustc whose sysroot is conda-forge's rust-src, so that the installed toolchain stays as it is.
fn rustc_with_sources(sysroot: &Path) -> Result<PathBuf> {
    let version = rustc("--version")?;
    let version = version.split(' ').nth(1).unwrap_or_default();
    let private = cache("bee-tools")?.join(format!("rust-src-{version}"));
    if !private.join(SOURCES).exists() {
        command("micromamba")
            .args(["create", "--quiet", "--yes", "--no-deps", "--channel=conda-forge", "--prefix"])
            .arg(&private)
            .arg(format!("rust-src={version}"))
            .run()?;
    }
    let host = format!("lib/rustlib/{}", host()?);
    if private.join(&host).is_symlink() {
        fs::remove_file(private.join(&host))?;
    }
    symlink(sysroot.join(&host), private.join(&host))?;

    let (wrapper, real) = (private.join("rustc"), quote(sysroot.join("bin/rustc")));
    write_script(&wrapper, &format!("exec {real} --sysroot {} \"$@\"", quote(&private)))?;
    Ok(wrapper)
}

fn rustc(question: &str) -> Result<String> {
    command("rustc").arg(question).read()
}
