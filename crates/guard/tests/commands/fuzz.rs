use std::os::unix::fs::PermissionsExt;

use fastrand::Rng;
use guard::heavy::Tools;
use guard::shell::{Word, parse, quote};

fn pick<'a>(rng: &mut Rng, from: &[&'a str]) -> &'a str {
    from[rng.usize(..from.len())]
}

#[test]
fn damaged_lines_always_get_an_answer() {
    let pieces = "' \" ` \\ $ $( ${ $(( ( ) { } [[ ]] << <<E <<< \n ; ;; & | # = é 𱡀 \0 \r - -- \
        do done case esac for if eval sh -c xargs $'\\u $@";
    let pieces: Vec<_> = pieces.split(' ').chain([" "]).collect();
    let cases = crate::heavy::cases();
    let mut rng = Rng::with_seed(1);
    for _ in 0..4000 {
        let mut text = cases[rng.usize(..cases.len())].command.clone();
        for _ in 0..rng.usize(1..8) {
            let start = text.floor_char_boundary(rng.usize(..=text.len()));
            let end = text.floor_char_boundary(start + rng.usize(..3));
            text.replace_range(start..end, pick(&mut rng, &pieces));
        }
        let read = std::panic::catch_unwind(|| {
            let line = parse(&text);
            Tools::default().is_heavy(&line);
            line
        });
        let line = read.unwrap_or_else(|_| panic!("{text:?}"));
        assert!(!line.reading.gave_up(), "{text:?}");
        assert!(line.commands.iter().all(|command| !command.words.is_empty()), "{text:?}");
    }
}

fn word(rng: &mut Rng) -> String {
    let parts = [
        "a",
        "-x",
        "é",
        "=",
        "1",
        "/",
        "\\ ",
        "\\;",
        "\\'",
        "'b c'",
        "'$(probe no)'",
        "'\"'",
        "''",
        "\"d; probe no\"",
        "\"\\$V\"",
        "\"it's\"",
        "\"x\ny\"",
        "$V.",
        "\"$V\"",
        "${V}",
        "\" $V \"",
        "a#",
        "\\\na",
    ];
    (0..rng.usize(1..4)).map(|_| pick(rng, &parts)).collect()
}

/// A script in which every `probe` runs exactly once, in order.
fn script(rng: &mut Rng, depth: usize) -> String {
    if depth == 0 {
        let words: Vec<_> = (0..rng.usize(..4)).map(|_| word(rng)).collect();
        let redirection = pick(rng, &["", "", "2>&1 ", ">/dev/null ", "</dev/null "]);
        return format!(
            "{}probe {redirection}{}",
            pick(rng, &["", "env A=1 ", "B=2 "]),
            words.join(" ")
        );
    }
    let inner = script(rng, depth - 1);
    match rng.usize(..13) {
        0 => format!("{inner} && {}", script(rng, depth - 1)),
        1 => format!("{inner}; {}", script(rng, depth - 1)),
        2 => format!("{inner} # it's; probe no\n{}", script(rng, depth - 1)),
        3 => format!("( {inner} )"),
        4 => format!("{{ {inner}; }} 2>&1"),
        5 => format!("if true; then {inner}; fi"),
        6 => format!("for i in 1 2; do {inner}; done"),
        7 => format!("case a in a|b) {inner} ;; esac"),
        8 => format!("sh -c {}", quote(&inner)),
        9 => format!("eval {}", quote(&inner)),
        10 => format!("true \"$( {inner} )\""),
        11 => format!("{{ sh <<'E{depth}'\n{inner}\nE{depth}\n}}"),
        _ => format!("{{ cat <<E{depth} >/dev/null\nprobe no; it's\nE{depth}\n{inner}; }}"),
    }
}

#[test]
#[expect(clippy::disallowed_methods, reason = "the shell is the oracle")]
fn the_commands_are_those_that_a_real_shell_runs() {
    let folder = tempfile::tempdir().unwrap();
    let (probe, log) = (folder.path().join("probe"), folder.path().join("log"));
    let record = "#!/bin/sh\nfor a; do printf '<%s>' \"$a\"; done >>log; echo >>log\n";
    std::fs::write(&probe, record).unwrap();
    std::fs::set_permissions(&probe, std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut rng = Rng::with_seed(2);
    for _ in 0..200 {
        let text = format!("export V='v w'; {}", script(&mut rng, 3));
        std::fs::write(&log, "").unwrap();
        let mut shell = std::process::Command::new("/bin/sh");
        shell.args(["-c", &text]).current_dir(&folder).env_clear();
        let path = format!("{}:/usr/bin:/bin", folder.path().display());
        assert!(shell.env("PATH", path).output().unwrap().status.success(), "{text}");

        let show = |word: &Word| format!("<{}>", word.known().unwrap_or("unknown"));
        let probes = parse(&text).commands.into_iter().filter(|c| c.program == "probe");
        let found: String =
            probes.map(|c| c.arguments().iter().map(show).collect::<String>() + "\n").collect();
        assert_eq!(found, std::fs::read_to_string(&log).unwrap(), "{text}");
    }
}
