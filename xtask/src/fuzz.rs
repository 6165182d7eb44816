//! Coverage-guided fuzzing of the targets in `fuzz/`, on the stable compiler.

use std::fs;

use anyhow::{Result, ensure};

use crate::process::{Checked, command};
use crate::workspace::{Workspace, host};

/// Each target, and the longest input that it is given.
const TARGETS: [(&str, usize); 4] =
    [("markers", 1024), ("commands", 1024), ("streams", 16384), ("logs", 8192)];

const INSTRUMENT: &str = "--cfg fuzzing -Cdebug-assertions -Coverflow-checks -Copt-level=2 \
    -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters \
    -Cllvm-args=-sanitizer-coverage-pc-table -Cllvm-args=-sanitizer-coverage-trace-compares";

/// Fuzzes each target for `seconds`. The corpus is kept, so that the next run goes deeper.
pub fn run(workspace: &Workspace, filter: &str, seconds: u32) -> Result<()> {
    let targets: Vec<_> = TARGETS.iter().filter(|(name, _)| name.contains(filter)).collect();
    ensure!(!targets.is_empty(), "no target has `{filter}` in its name");

    let (dir, host) = (workspace.target.join("fuzz"), host()?);
    // With a target named, build scripts are not instrumented.
    let build = format!("build --locked -p zzz-fuzz --features libfuzzer --target {host}");
    let mut build = workspace.cargo(&build);
    build.env("RUSTFLAGS", INSTRUMENT).env("CARGO_INCREMENTAL", "0");
    build.env("CARGO_TARGET_DIR", &dir).run()?;

    let mut failed = Vec::new();
    for (name, longest) in targets {
        let corpus = dir.join("corpus").join(name);
        let findings = workspace.root.join("fuzz/findings").join(name);
        fs::create_dir_all(&corpus)?;
        fs::create_dir_all(&findings)?;
        println!("== {name}");
        let mut fuzzer = command(dir.join(&host).join("debug/fuzz"));
        fuzzer.env("FUZZ_TARGET", name).env("FUZZ_CORPUS", &corpus).arg(&corpus);
        fuzzer.args(["-verbosity=0", "-print_funcs=0", "-print_final_stats=1", "-timeout=10"]);
        fuzzer.args([format!("-max_len={longest}"), format!("-max_total_time={seconds}")]);
        if !fuzzer.arg(format!("-artifact_prefix={}/", findings.display())).status()?.success() {
            failed.push(*name);
        }
    }
    ensure!(failed.is_empty(), "new files in fuzz/findings, for {}", failed.join(", "));
    Ok(())
}
