//! The real zzz loop in a scratch repository, with a scripted agent in place of a model.

use std::fs;
use std::io;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::home::{Home, only_zzz_run, read, write};
use crate::process::{Checked, quote};
use crate::workspace::{Built, Workspace};

/// The hidden task that plays the agent.
pub const AGENT_TASK: &str = "__demo-agent";

const OBJECTIVE: &str = "give text.sh upper, lower and slug functions, each with a test";

const CHECK: &str = r#"# Runs every file in tests/.
. ./text.sh
expect() { [ "$1" = "$2" ] || { echo "expected '$2', got '$1'"; exit 1; }; }
for file in tests/*.sh; do . "./$file"; done
"#;

/// What the agent does in one iteration.
struct Turn {
    function: &'static str,
    body: &'static str,
    /// An argument, and the result that the test expects.
    test: (&'static str, &'static str),
    reply: &'static str,
}

const SCRIPT: [Turn; 4] = [
    Turn {
        function: "upper",
        body: "tr a-z A-Z",
        test: ("night", "NIGHT"),
        reply: "feat: add upper\n\nBuilt on tr. Next: slug.",
    },
    // Fails its test, and its repair turns change nothing.
    Turn {
        function: "slug",
        body: "tr ' ' -",
        test: ("Good Night", "good-night"),
        reply: "feat: add slug\n\nReplaces spaces with dashes.",
    },
    Turn {
        function: "lower",
        body: "tr A-Z a-z",
        test: ("NIGHT", "night"),
        reply: "feat: add lower\n\nThe last attempt at slug kept capitals, so this comes first.",
    },
    Turn {
        function: "slug",
        body: r#"lower "$(cat)" | tr ' ' -"#,
        test: ("Good Night", "good-night"),
        reply: "feat: add slug on top of lower\n\nDONE: all three functions have a passing test",
    },
];

pub fn run(workspace: &Workspace, built: &Built) -> Result<()> {
    let dir = workspace.target.join("demo");
    if dir.exists() {
        fs::remove_dir_all(&dir)?;
    }
    let (mut home, repo) = (Home::create(dir.join("home"))?, dir.join("repo"));
    for name in ["TERM", "NO_COLOR"] {
        if let Some(value) = std::env::var_os(name) {
            home.set(name, value);
        }
    }
    write(&repo.join("check.sh"), CHECK)?;
    write(&repo.join("text.sh"), "# Text helpers.\n")?;
    home.import(&repo)?;

    println!("This is the real zzz, but the agent is scripted: no model is called.");
    println!("Its second iteration breaks the check on purpose.\n");
    println!("$ zzz --check 'sh check.sh' --agent-cmd SCRIPTED '{OBJECTIVE}'");
    let agent = format!("{} {AGENT_TASK}", quote(&built.xtask));
    home.command(&repo, built.program("zzz")?)
        .args(["--check", "sh check.sh", "--agent-cmd", &agent, OBJECTIVE])
        .run()?;

    let show = |title: &str, args: &[&str]| -> Result<String> {
        let output = home.git(&repo, args)?;
        println!("\n{title}\n$ git {}\n{output}", args.join(" "));
        Ok(output)
    };
    let commits = show("One commit for each good iteration:", &["log", "--oneline", "main.."])?;
    ensure!(commits.lines().count() == 3, "the demo should make three commits");

    let saved = home.git(&repo, &["for-each-ref", "--format=%(refname)", "refs/zzz/*/2.1"])?;
    ensure!(!saved.is_empty(), "the failed iteration was not saved");
    let title = "The failed one was rolled back, but saved first:";
    show(title, &["diff", "--stat", &format!("{saved}^"), &saved])?;

    let notes = only_zzz_run(&home)?.join("notes.md");
    println!(
        "\nThe notes, through which each iteration informs the next:\n$ cat {}",
        notes.display()
    );
    println!("{}\n\nThe repository is in {}", read(&notes)?.trim(), repo.display());
    Ok(())
}

/// One turn of the scripted agent, in the current folder.
pub fn agent() -> Result<()> {
    io::copy(&mut io::stdin(), &mut io::sink())?;
    let iteration: usize = std::env::var("ZZZ_ITER").context("ZZZ_ITER is not set")?.parse()?;
    let turn = SCRIPT.get(iteration.wrapping_sub(1)).context("the script has ended")?;
    let Turn { function, body, test: (input, expected), reply } = turn;

    let library = read(Path::new("text.sh"))?;
    let definition = format!("{function}() {{ echo \"$1\" | {body}; }}\n");
    if !library.contains(&definition) {
        write(Path::new("text.sh"), &(library + &definition))?;
    }
    let test = format!("expect \"$({function} '{input}')\" '{expected}'\n");
    write(Path::new(&format!("tests/{function}.sh")), &test)?;
    println!("{reply}");
    Ok(())
}
