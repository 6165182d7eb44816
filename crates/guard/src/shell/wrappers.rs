//! Programs that start another one on this machine. Those that start it elsewhere, such as `ssh`,
//! `docker run` and `kubectl exec`, are commands of their own.

use super::Word;

/// How a wrapper is called. Lists have spaces between their entries.
#[derive(Default)]
pub struct Wrapper {
    /// The subcommands that start something, if it needs one. `>` leads to the next level.
    pub verbs: &'static str,
    /// Options that take a value.
    pub valued: &'static str,
    /// Options with which it starts nothing, or nothing that can be followed.
    pub idle: &'static str,
    /// Options whose value is the folder to start in.
    pub dir: &'static str,
    /// Options whose value starts the command, as in `python -m`.
    pub program: &'static str,
    /// Options whose value is a script.
    pub script: &'static str,
    /// How many operands of its own come first, unless `--` ends them.
    pub operands: usize,
    /// Whether `NAME=value` may come before the command.
    pub assigns: bool,
    /// Whether it may return while the command still runs.
    pub detaches: bool,
    pub rest: Rest,
}

/// What the words after a wrapper's own are.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Rest {
    #[default]
    Words,
    /// A command, for `env`.
    Env,
    /// A script after `-c`, else a file, else nothing: the script is the input.
    Shell,
    /// A script, once joined.
    Script,
    /// A script in the first word.
    FirstScript,
    /// A command that gets items from the input.
    Items,
    /// The template of GNU parallel.
    Jobs,
}

/// How `program` wraps, if it does.
#[rustfmt::skip]
pub fn wrapper(program: &str, arguments: &[Word]) -> Option<Wrapper> {
    let has = |verb| arguments.iter().any(|word| word.text() == verb);
    let plain = |valued| Wrapper { valued, ..Wrapper::default() };
    let verb = |verbs, valued| Wrapper { verbs, ..plain(valued) };
    let after = |operands, valued| Wrapper { operands, ..plain(valued) };
    let until_separator = |verbs| Wrapper { operands: usize::MAX, ..verb(verbs, "") };
    Some(match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        // The shell and the system
        "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" | "mksh" | "fish" => Wrapper { rest: Rest::Shell, ..plain("-o -O --rcfile --init-file") },
        _ if matches!(program, "source" | ".") => Wrapper { rest: Rest::Shell, ..plain("") },
        "eval" => Wrapper { rest: Rest::Script, ..plain("") },
        "trap" => Wrapper { rest: Rest::FirstScript, idle: "-l -p", ..plain("") },
        "command" => Wrapper { idle: "-v -V", ..plain("") },
        "exec" => plain("-a"),
        "setsid" | "coproc" => Wrapper { detaches: true, ..plain("") },
        "builtin" | "nohup" | "noglob" | "nocorrect" | "busybox" | "unbuffer" | "chronic" => plain(""),
        "fakeroot" | "eatmydata" | "arch" | "dbus-run-session" | "distcc" | "emcmake" | "emmake" => plain(""),
        "ccache" | "sccache" => Wrapper { idle: "-s -z -C -M", ..plain("") },
        "time" | "gtime" => Wrapper { assigns: true, ..plain("-f -o --format --output") },
        "env" | "genv" | "cross-env" => Wrapper { rest: Rest::Env, assigns: true, dir: "-C --chdir", program: "-S --split-string", ..plain("-u --unset -C --chdir -S --split-string") },
        "sudo" | "doas" | "pkexec" => Wrapper { assigns: true, dir: "-D --chdir", idle: "-l -e -v -V --list", ..plain("-u -g -h -p -C -D -R -T -U --user --group --host --prompt --chdir") },
        "su" | "runuser" | "sg" | "script" | "nix-shell" => Wrapper { script: "-c --command --run", ..after(usize::MAX, "-c --command --run -u -s -g") },
        "timeout" | "gtimeout" => after(1, "-s -k --signal --kill-after"),
        "repeat" | "gosu" | "su-exec" | "chroot" => after(1, ""),
        "taskset" | "chrt" => Wrapper { idle: "-p", ..after(1, "") },
        "flock" => Wrapper { script: "-c --command", ..after(1, "-c --command -w -E --timeout --wait --conflict-exit-code") },
        "nice" => plain("-n --adjustment"),
        "ionice" => Wrapper { idle: "-p", ..plain("-c -n --class --classdata") },
        "stdbuf" => plain("-i -o -e"),
        "caffeinate" => plain("-t -w"),
        "cpulimit" => plain("-l --limit"),
        "prlimit" | "unshare" | "numactl" | "systemd-inhibit" | "valgrind" | "bear" | "scan-build" | "proxychains" => plain("-N -m --output"),
        "systemd-run" => plain("-p -u -E --property --unit --slice --setenv --description"),
        "strace" | "ltrace" => plain("-o -e -p -s -u -E -P"),
        "perf" => verb("stat record", "-e -o -r -F -p"),
        "xvfb-run" => plain("-s -n -e -f --server-args --server-num"),
        "xcrun" => Wrapper { idle: "-f --find", ..plain("--sdk -sdk --toolchain") },
        "hyperfine" => Wrapper { rest: Rest::FirstScript, ..plain("-w -r -m -M -p -s -c -n --warmup --runs --min-runs --max-runs --prepare --setup --cleanup --export-json --export-markdown") },
        "xargs" | "gxargs" => Wrapper { rest: Rest::Items, ..plain("-I -J -n -P -L -d -E -s -a --max-args --max-procs --delimiter --arg-file") },
        "parallel" | "sem" => Wrapper { rest: Rest::Jobs, idle: "--dry-run", ..plain("-j -P -n -N -a --jobs --halt --joblog --timeout --colsep --id") },
        "git" if has("bisect") => Wrapper { dir: "-C", ..verb("bisect>run", "-C -c") },
        "git" if has("submodule") => Wrapper { dir: "-C", rest: Rest::Script, ..verb("submodule>foreach", "-C -c") },
        "git" if has("rebase") => Wrapper { dir: "-C", script: "-x --exec", operands: usize::MAX, ..verb("rebase", "-C -c -x --exec") },
        "beekeeper" if arguments.first().is_some_and(|word| word.text() == "-c") => Wrapper { script: "-c", ..plain("-c") },
        "beekeeper" => Wrapper { dir: "-C", ..verb("run", "-C --max --swap --wait --slots --label") },
        "beetail" => Wrapper { dir: "-C", script: "-c", detaches: true, ..verb("run", "-C -c --name --jobs-dir --max-log --shell") },
        "beehist" => Wrapper { dir: "-C", ..verb("run", "-C -m --message --max-file --max-ignored-file --max-copied-files --max-copied-size") },
        "memcap" => plain("--max --swap --wait --slots"),
        // Those that repeat their command
        "watch" => Wrapper { rest: Rest::Script, ..plain("-n --interval") },
        "watchexec" => Wrapper { rest: Rest::Script, ..plain("-e -w -i -f -d -s --exts --watch --ignore --filter --debounce --signal") },
        "entr" => Wrapper { rest: Rest::Script, ..plain("") },
        // Environments and version managers
        "direnv" => Wrapper { operands: 1, ..verb("exec", "") },
        "rustup" => Wrapper { operands: 1, ..verb("run", "") },
        "nvm" => Wrapper { operands: 1, ..verb("exec", "") },
        "mise" | "rtx" => until_separator("exec x"),
        "aws-vault" => until_separator("exec"),
        "op" | "doppler" | "infisical" | "dotenvx" => until_separator("run"),
        "dotenv" | "env-cmd" => plain("-e -f -v"),
        "asdf" | "rbenv" | "pyenv" | "nodenv" | "fnm" | "opam" | "bundle" | "bundler" | "carton" | "stack" | "cabal" | "composer" => verb("exec", "--using --switch"),
        "volta" | "devbox" => verb("run", "--node --npm --yarn"),
        "nix" => Wrapper { program: "-c --command", operands: usize::MAX, ..verb("develop shell", "-c --command") },
        "conda" | "mamba" | "micromamba" => Wrapper { dir: "--cwd", ..verb("run", "-n -p --name --prefix --cwd") },
        // Python
        "uv" | "uvx" => Wrapper {
            dir: "--directory",
            ..verb(if program == "uvx" { "" } else if arguments.first().is_some_and(|word| word.text() == "tool") { "tool>run" } else { "run" }, "-p -w --python --with --with-requirements --with-editable --from --project --directory --package --extra --group --only-group --no-group --env-file --index")
        },
        "poetry" | "pipenv" | "pdm" | "rye" | "pixi" | "pipx" | "hatch" => verb("run", "-C -P -e --directory --project --environment --spec --python --manifest-path"),
        "python" | "pypy" | "py" => Wrapper { program: "-m", idle: "-c -V -h", ..plain("-c -m -W -X") },
        // JavaScript
        "npx" | "pnpx" | "bunx" => Wrapper { script: "-c --call", ..plain("-p -c -w --package --call --workspace --prefix") },
        "npm" => Wrapper { script: "-c --call", dir: "--prefix", ..verb("exec x", "-c -w --package --call --workspace --prefix") },
        "pnpm" => Wrapper { dir: "-C --dir", ..verb("exec dlx", "-C -F --dir --filter --package") },
        "yarn" => Wrapper { dir: "--cwd", ..verb("exec dlx", "-p --cwd --package") },
        "corepack" => plain(""),
        "bun" => verb("x", "-p --package"),
        _ if matches!(program, "nyc" | "c8") => plain("-r -x -n -o --reporter --exclude --include"),
        "node" => Wrapper { idle: "-e -p -c -v --eval --print --check --test --run --watch", ..plain("-e -p -r --require --import --loader") },
        // Other interpreters
        "php" => Wrapper { idle: "-r -l -S -v", ..plain("-d -c -r -S") },
        "ruby" => Wrapper { idle: "-e -c -v", ..plain("-e -I -r") },
        _ => return None,
    })
}
