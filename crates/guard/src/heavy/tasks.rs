//! What the names that projects give their own tasks and scripts say about them.

use crate::shell::listed;

const HEAVY: &str = "build builds rebuild prebuild compile bundle assemble assembly package dist \
    test tests testing spec specs e2e unit integration itest coverage cov bench benchmark benchmarks \
    lint lints linter check checks typecheck typechecks types tsc verify validate ci vet clippy \
    analyze analyse all precommit jest vitest mocha cypress playwright pytest eslint stylelint mypy \
    phpunit phpstan webpack";

/// These never end by themselves.
const ENDLESS: &str = "watch serve start open preview";

/// Alone, these start something; in `server:test` they say what is tested.
const SERVICES: &str = "server ui repl console shell debugger";

const CHORES: &str = "clean distclean mrproper clobber help list ls version usage info status \
    fmt format prettier dev run up down stop restart logs ps ssh tags ctags menuconfig uninstall \
    tasks projects properties dependencies insight wrapper init env print show routes db migrate \
    migrations seed setup deps tidy";

/// The lower-case words of `test:unit`, `type-check` or `assembleDebug`.
fn words(name: &str) -> Vec<String> {
    // The path of a Gradle project says nothing about its task.
    let name = if name.starts_with(':') { name.rsplit(':').next().unwrap_or(name) } else { name };
    let mut spaced = String::with_capacity(name.len());
    let mut after_lower = false;
    for c in name.chars() {
        if after_lower && c.is_ascii_uppercase() {
            spaced.push(' ');
        }
        after_lower = c.is_ascii_lowercase();
        spaced.push(if c.is_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

fn has(words: &[String], list: &str) -> bool {
    words.iter().any(|word| listed(list, word))
}

/// Whether a task's name says that it builds, tests or lints, and then ends.
pub fn is_heavy(name: &str) -> bool {
    let words = words(name);
    let Some((first, rest)) = words.split_first() else { return false };
    // `build:preview` builds, where `e2e:open` and `test:ui` never end.
    let builds = listed("build compile lint typecheck", first);
    let is_endless = has(&words, "watch") || !builds && (has(&words, ENDLESS) || rest == ["ui"]);
    let is_chore = listed(CHORES, first) && first != "run" && words != ["dev", "build"];
    has(&words, HEAVY) && !is_endless && !is_chore
}

/// Whether a goal of a build tool is known not to build.
pub fn is_light(name: &str) -> bool {
    let words = words(name);
    !is_heavy(name) && [CHORES, ENDLESS, SERVICES].iter().any(|list| has(&words, list))
}

/// Whether an argument of `cargo run` or `go run` shows that the program is a server.
pub fn is_server(argument: &str) -> bool {
    has(&words(argument), "serve server runserver watch daemon")
}

/// Whether a script is named for nothing but building, testing or linting.
pub fn is_heavy_script(file: &str) -> bool {
    let (stem, is_shell) = match file.rsplit_once('.') {
        Some((stem, "sh" | "bash" | "zsh")) => (stem, true),
        Some((stem, "py" | "js" | "mjs" | "cjs" | "rb")) => (stem, false),
        Some(_) => return false,
        None => (file, true),
    };
    let words = words(stem);
    let named = listed("build runtests", stem)
        || words == ["run", "tests"]
        || ["_test", "_spec", ".test", ".spec"].iter().any(|end| stem.ends_with(end));
    named
        || is_shell
            && is_heavy(stem)
            && has(&words, "build test tests lint ci e2e compile typecheck")
}
