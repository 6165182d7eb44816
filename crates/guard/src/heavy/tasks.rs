//! What the names that projects give their own tasks and scripts say about them.

use crate::shell::listed;

const HEAVY: &str = "build builds rebuild prebuild compile bundle assemble assembly package dist \
    test tests testing spec specs e2e unit integration itest coverage cov bench benchmark benchmarks \
    lint lints linter check checks typecheck typechecks types tsc verify validate ci vet clippy \
    analyze analyse all precommit jest vitest mocha cypress playwright pytest eslint stylelint mypy \
    phpunit phpstan webpack";

/// These never end by themselves.
const ENDLESS: &str = "watch serve server start ui open preview repl console shell debugger";

const CHORES: &str = "clean distclean mrproper clobber help list ls version usage info status \
    fmt format prettier dev run up down stop restart logs ps ssh tags ctags menuconfig uninstall \
    tasks projects properties dependencies insight wrapper init env print show routes db migrate \
    migrations seed setup deps tidy";

/// The lower-case words of `test:unit`, `type-check` or `:app:assembleDebug`.
fn words(name: &str) -> Vec<String> {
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
    // `build:server` builds a server, and `test:watch` never ends.
    let builds = listed("build compile lint typecheck", first);
    let is_endless =
        has(&words, "watch") || !builds && has(&words, ENDLESS) && !has(rest, "server");
    let is_chore = listed(CHORES, first) && first != "run";
    has(&words, HEAVY) && !is_endless && !is_chore
}

/// Whether a goal of a build tool is known not to build.
pub fn is_light(name: &str) -> bool {
    let words = words(name);
    !is_heavy(name) && (has(&words, CHORES) || has(&words, ENDLESS))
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
    let named = listed("build runtests", stem) || words == ["run", "tests"];
    named
        || is_shell
            && is_heavy(stem)
            && has(&words, "build test tests lint ci e2e compile typecheck")
}
