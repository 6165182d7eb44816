use guard::heavy::{Pattern, Tools, Weight};
use guard::shell::parse;

#[derive(serde::Deserialize)]
pub struct Case {
    pub command: String,
    heavy: bool,
}

/// Model-labelled lines, about half of them traps.
pub fn cases() -> Vec<Case> {
    include_str!("cases.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn every_case_is_weighed_as_labelled() {
    let cases = cases();
    assert!(cases.len() > 300);
    let is_wrong = |case: &&Case| Tools::default().is_heavy(&parse(&case.command)) != case.heavy;
    let wrong: Vec<_> = cases.iter().filter(is_wrong).map(|c| (c.heavy, &c.command)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_case_is_found_again_in_claude_codes_line() {
    for case in cases() {
        let line = parse(&crate::shell::in_preamble(&case.command));
        assert_eq!(Tools::default().is_heavy(&line), case.heavy, "{}", case.command);
    }
}

#[test]
fn the_user_adds_and_exempts_commands() {
    let patterns = |texts: &[&str]| texts.iter().map(|text| text.parse().unwrap()).collect();
    let tools = Tools {
        heavy: patterns(&["./tools/regen.sh", "npm run gen:*", "uv run train.py", "acme"]),
        light: patterns(&["cargo check", "acme status"]),
    };
    for (line, heavy) in [
        ("cd tools && bash regen.sh --all", true),
        ("npm -s run gen:api", true),
        ("npm run general", false),
        ("python3 train.py", true),
        ("sudo acme deploy", true),
        ("acme status", false),
        ("echo acme", false),
        ("cargo +nightly check -p a", false),
        ("cargo check && cargo test", true),
    ] {
        assert_eq!(tools.is_heavy(&parse(line)), heavy, "{line}");
    }
    for bad in ["", "a && b", "# c"] {
        assert!(bad.parse::<Pattern>().is_err(), "{bad}");
    }
}

#[test]
fn a_command_with_its_own_cap_gets_no_second_one() {
    let line = parse("beekeeper run --max 20G -- sh -c 'cargo build'; make");
    let weights: Vec<_> = line.commands.iter().map(|c| Tools::default().weigh(c)).collect();
    assert_eq!(weights, [Weight::Capped, Weight::Heavy]);
}
