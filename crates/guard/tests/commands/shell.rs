use guard::shell::{Command, MAX_BYTES, Reading, Variable, Word, parse, quote};

/// A line as Claude Code hands it to its shell prefix.
pub fn in_preamble(command: &str) -> String {
    format!(
        "source /home/u/.claude/shell-snapshots/snapshot-bash-1.sh 2>/dev/null || true && \
         shopt -u extglob 2>/dev/null || true && eval {} < /dev/null && pwd -P >| /tmp/claude-1-cwd",
        quote(command)
    )
}

fn show(word: &Word) -> String {
    word.known().map_or_else(|| format!("?{}", word.text()), str::to_owned)
}

/// The one call of `k` in a line.
#[track_caller]
fn k(line: &str) -> Command {
    let mut calls: Vec<_> = parse(line).commands.into_iter().filter(|c| c.program == "k").collect();
    assert_eq!(calls.len(), 1, "{line}");
    calls.remove(0)
}

/// Each line's commands, with `,` between words and `?` before those that are unknown.
#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (line, expected) in cases {
        let words = |c: &Command| c.words.iter().map(show).collect::<Vec<_>>().join(",");
        let found: Vec<_> = parse(line).commands.iter().map(words).collect();
        assert_eq!(found.join(" ; "), *expected, "{line}");
    }
}

#[test]
fn quotes_are_removed_and_unknown_words_marked() {
    check(&[
        (r#"k 'a b' "c\"d" e\ f $'g\x41\n' "" x'y'"z""#, "k,a b,c\"d,e f,gA\n,,xyz"),
        (r#"k --context "$CTX" --n=${N}x '$A' \$B"#, "k,--context,?$CTX,?--n=${N}x,$A,$B"),
        ("k a\\\nb \\\n c", "k,ab,c"),
        ("k 日本 \"é $A\" {𱡀 a#b # c", "k,日本,?é $A,{𱡀,a#b"),
        ("k {a,b} {} ~/x *.rs", "k,?{a,b},{},~/x,*.rs"),
        ("k $(date) `id -u`", "date ; id,-u ; k,?$(…),?$(…)"),
        ("k >out a 2>&1 b <in &>>log c", "k,a,b,c"),
        (r#"A="x y"; k $A "$A" ${A:-z} ${A%y}"#, "k,x,y,x y,x,y,?${A%y}"),
        ("A=1 k $A", "k,?$A"),
        ("A=1; sh -c 'k $A'", "k,?1"),
        ("if a; then C=x; else C=y; fi; k $C", "a ; k,?y"),
        ("C=x; read C; k $C", "read,C ; k,?$C"),
        (r#"sh -c "k '$C'""#, "k,?$C"),
    ]);
}

#[test]
fn wrappers_are_seen_through() {
    for wrapped in [
        "sudo -Eu root env -u A B=1 timeout -s INT 5 nice -n5 /bin/k a",
        "time -p command exec nohup k a",
        "uv run --with x python -m k a",
        "npx -y k@2 a",
        "pnpm -C web exec k a",
        "bash -euo pipefail -c 'zsh -lc \"k a\"'",
        "eval k '\"a\"'",
        "sh -c 'k \"$1\"' _ a",
        "bash <<-EOF\n\tk a\n\tEOF",
        "printf 'k a\\n' | sudo sh -s",
        "sh -c \"$(cat <<'E'\nk a\nE\n)\"",
        "beekeeper run --max 1G -- k a",
        "env -S 'k a'",
        "su -c 'k a' root",
        "mise exec node@20 -- k a",
        "f() { shift; \"$@\"; }; f x k a",
        "trap 'k a' EXIT",
        "[[ -n $(k a) ]]",
        "echo ${X:-$(k a)}",
    ] {
        assert_eq!(k(wrapped).arguments(), [Word::Known("a".into())], "{wrapped}");
    }
    assert_eq!(k("sudo xargs sh -c k").wrappers, ["sudo", "xargs", "sh"]);
    check(&[
        ("xargs -n1 k a", "k,a,?$(…)"),
        ("xargs -I% k --context % a", "k,--context,?$(…),a"),
        (r"find . -exec k {} \;", "find,.,-exec,k,{},; ; k,?$(…)"),
        ("for c in a b; do k $c; done", "k,a ; k,b"),
        ("for c in *.x; do k $c; done", "k,?$c"),
        ("f() { f; k; }; f", "f ; k"),
        ("command -v k; ssh h k", "command,-v,k ; ssh,h,k"),
        ("eval \"$(a)\"", "a ; ?$(…)"),
    ]);
}

#[test]
fn variables_follow_the_shells_scopes() {
    for (line, expected) in [
        ("V=a k", "exported a"),
        ("env V=a k", "exported a"),
        ("export V=a; V+=b; k", "exported ab"),
        ("V=a; export V; bash -c k", "exported a"),
        ("cd x && export V=$HOME/a && k", "exported ?$HOME/a"),
        ("eval 'export V=a'; k", "exported a"),
        ("a && export V=a && k", "exported a"),
        ("a && export V=a; k", "exported ?a"),
        ("a || export V=a && k", "exported ?a"),
        ("V=a; k", "assigned a"),
        ("export V=a; unset V; k", "unset"),
        ("V=a env -u V k", "unset"),
        ("env -i k", "unset"),
        ("V=a b; k", "inherited"),
        ("(export V=a); export V=b | c; sh -c 'export V=c'; export V=d & k", "inherited"),
    ] {
        let found = match k(line).variable("V") {
            Some(Variable::Exported(word)) => format!("exported {}", show(word)),
            Some(Variable::Assigned(word)) => format!("assigned {}", show(word)),
            Some(Variable::Unset) => "unset".into(),
            None => "inherited".into(),
        };
        assert_eq!(found, expected, "{line}");
    }
}

#[test]
fn the_folder_follows_cd() {
    for (line, expected) in [
        ("cd a && cd b/ ; cd ../c || exit; k", Some("a/b/../c")),
        ("cd a; cd /b; env -C c k", Some("/b/c")),
        ("{ cd 'a b'; }; k", Some("a b")),
        ("cd; k", Some("~")),
        ("cd \"$D\" && cd a && k", Some("?$D/a")),
        ("if a; then cd b; fi; k", Some("?b")),
        ("(cd a); echo $(cd b); k; cd c", None),
    ] {
        assert_eq!(k(line).dir.as_ref().map(show).as_deref(), expected, "{line}");
    }
}

#[test]
fn background_jobs_are_marked() {
    for line in ["k &", "k && a &", "(a; k) & b", "k | a &", "sh -c 'k &'", "k &!", "k <<E &\na\nE"]
    {
        assert!(k(line).background, "{line}");
    }
    for line in ["a & k", "k &>log", "k 2>&1 |& a", "k '&'"] {
        assert!(!k(line).background, "{line}");
    }
}

#[test]
fn claude_codes_line_is_read_like_the_command_in_it() {
    let line = in_preamble("cd a && export V='x y' && k \"it's\"");
    assert_eq!(k(&line).arguments(), [Word::Known("it's".into())]);
    assert_eq!(k(&line).dir, Some(Word::Known("a".into())));
    assert_eq!(parse(&line).reading, Reading::Whole);
}

#[test]
fn broken_lines_and_zsh_still_show_their_commands() {
    for line in [
        "k a; fi",
        "if b; then k a",
        "b && && k a",
        "b ); k a",
        "k a\necho \"unfinished",
        "for f (x) k a",
        "repeat 3 k a",
        "ls **/*(.om[1]) && k a",
        "echo ${(j:,:)list}; k a",
        "b\r\nk a\r\n",
        "cat <<A <<B\nit's\nA\n\"\nB\nk 'a'",
    ] {
        assert_eq!(k(line).arguments(), [Word::Known("a".into())], "{line}");
    }
    assert_eq!(parse("if b; then k a").reading, Reading::Recovered);
}

#[test]
fn long_real_lines_are_read_whole() {
    let file = format!("cat > f <<'EOF'\n{}EOF\nk", "make (all) `of` it's\n".repeat(20_000));
    for line in [file, "echo 'a b' && ".repeat(2000) + "k"] {
        let line = parse(&line);
        assert_eq!(line.reading, Reading::Whole);
        assert_eq!(line.commands.last().unwrap().program, "k");
    }
}

#[test]
fn the_parser_gives_up_on_endless_lines() {
    let nested = |open: &str, close: &str| open.repeat(500) + "k" + &close.repeat(500);
    let doubling: String = (0..30).map(|n| format!("f{n}() {{ f{0}; f{0}; }}; ", n + 1)).collect();
    for (line, reading) in [
        (nested("( ", " )"), Reading::TooDeep),
        (nested("$(", ")"), Reading::TooDeep),
        (nested("if a; then ", "; fi"), Reading::TooDeep),
        (nested("sudo ", ""), Reading::TooDeep),
        ("a='eval $a'; eval $a".into(), Reading::TooDeep),
        ("a".repeat(MAX_BYTES + 1), Reading::TooLarge),
        ("a=x;".to_owned() + &"a=$a$a;".repeat(60), Reading::TooLarge),
    ] {
        assert_eq!(parse(&line).reading, reading, "{line:.40}");
    }
    assert!(parse(&(doubling + "f0")).reading.gave_up());
}
