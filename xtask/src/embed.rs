//! Each library as an embedder gets it: packaged, linked alone outside the workspace, and run.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};

use crate::home::{Home, write};
use crate::process::{Checked, command};
use crate::workspace::Workspace;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const NEVER_LINKED: [&str; 3] = ["clap", "ratatui", "tokio"];

struct Library {
    package: &'static str,
    example: &'static str,
    /// Its arguments in the folder that [`lay_out`] fills.
    args: &'static [&'static str],
    /// Part of a line that it must print.
    prints: &'static str,
    /// What is not linked without the default features.
    optional: &'static [&'static str],
}

const LIBRARIES: [Library; 5] = [
    Library {
        package: "zzz-core",
        example: "embed",
        args: &["repo", "state"],
        prints: "Completed, with 2 commits",
        optional: &["gix"],
    },
    Library {
        package: "zzz-guard",
        example: "capped_run",
        args: &["expr 6 '*' 7"],
        prints: "42",
        optional: &["tree-sitter", "tree-sitter-bash"],
    },
    Library {
        package: "zzz-history",
        example: "embed",
        args: &[],
        prints: "teh title",
        optional: &["gix", "rayon"],
    },
    Library {
        package: "zzz-logtail",
        example: "poll",
        args: &["build.log", "bookmarks"],
        prints: "error: no such field",
        optional: &[],
    },
    Library {
        package: "zzz-watch",
        example: "embed",
        args: &["source"],
        prints: "It has been noted",
        optional: &[],
    },
];

pub fn run(workspace: &Workspace) -> Result<()> {
    let packages: String = LIBRARIES.iter().map(|it| format!(" -p {}", it.package)).collect();
    workspace.cargo(&format!("package --locked --allow-dirty --no-verify{packages}")).run()?;
    for library in &LIBRARIES {
        library.check_dependencies(workspace)?;
        let dir = tempfile::tempdir()?;
        let example = library.build_example(workspace, dir.path())?;
        library.run_example(&example, dir.path()).context(library.package)?;
        println!("ok    {}", library.package);
    }
    Ok(())
}

impl Library {
    fn check_dependencies(&self, workspace: &Workspace) -> Result<()> {
        let package = self.package;
        let siblings = LIBRARIES.iter().map(|it| it.package).filter(|other| *other != package);
        let banned: Vec<_> = siblings.chain(NEVER_LINKED).collect();
        for (features, banned) in
            [("--all-features", &banned[..]), ("--no-default-features", self.optional)]
        {
            for (name, _) in workspace.linked(&format!("-p {package} {features}"))? {
                ensure!(!banned.contains(&&*name), "{package} {features} links {name}");
            }
        }
        if !self.optional.is_empty() {
            let mut check =
                workspace.cargo(&format!("clippy --locked -p {package} --no-default-features"));
            check.args(["--", "-D", "warnings"]).run()?;
        }
        Ok(())
    }

    /// Builds a crate in `dir` whose `main.rs` is the example, against the unpacked package.
    fn build_example(&self, workspace: &Workspace, dir: &Path) -> Result<PathBuf> {
        let Self { package, example, .. } = self;
        let unpacked = format!("{package}-{VERSION}");
        let packed = workspace.target.join(format!("package/{unpacked}.crate"));
        // With new times, or cargo would take an earlier build for this one.
        command("tar").arg("-xmf").arg(packed).current_dir(dir).run()?;
        let manifest = format!(
            "[package]\nname = 'embedder'\nedition = '2024'\n\
             [[bin]]\nname = 'embedder'\npath = '{unpacked}/examples/{example}.rs'\n\
             [dependencies]\n{package}.path = '{unpacked}'\ntempfile = '3'\n\
             [profile.dev]\ndebug = false\n"
        );
        write(&dir.join("Cargo.toml"), &manifest)?;
        // The workspace's versions and builds, so that nothing is fetched and little is compiled.
        fs::copy(workspace.root.join("Cargo.lock"), dir.join("Cargo.lock"))?;
        let mut build = workspace.cargo("build --offline");
        build.current_dir(dir).env("CARGO_TARGET_DIR", &workspace.target).run()?;
        Ok(workspace.target.join("debug/embedder"))
    }

    fn run_example(&self, example: &Path, dir: &Path) -> Result<()> {
        let mut command = lay_out(dir)?.command(dir, example);
        command.args(self.args).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn()?;
        let (mut printed, mut stdin) = (String::new(), child.stdin.take());
        for line in BufReader::new(child.stdout.take().context("no stdout")?).lines() {
            printed += &(line? + "\n");
            // A watcher runs until its input ends.
            stdin.take_if(|_| printed.contains(self.prints));
        }
        let status = child.wait()?;
        let did_its_job = status.success() && printed.contains(self.prints);
        ensure!(
            did_its_job,
            "expected {:?}; it ended with {status} after:\n{printed}",
            self.prints
        );
        Ok(())
    }
}

fn lay_out(dir: &Path) -> Result<Home> {
    let home = Home::create(dir.join("home"))?;
    write(&dir.join("repo/TODO.md"), "- [ ] one\n- [ ] two\n")?;
    home.import(&dir.join("repo"))?;
    write(&dir.join("build.log"), "compiling\nerror: no such field\n")?;
    write(&dir.join("source/main.c"), "int x; // why ai?\n")?;
    Ok(home)
}
