//! The shell reader and the classifier. An input is a command line.

use guard::heavy::Tools;
use guard::shell::{parse, quote};

use crate::{Target, json_lines};

pub const TARGET: Target = Target { name: "commands", check, seeds };

fn seeds() -> Vec<Vec<u8>> {
    let cases = json_lines("crates/guard/tests/commands/cases.jsonl");
    cases.iter().filter_map(|case| Some(case["command"].as_str()?.into())).collect()
}

fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    // No shell can be given one.
    if text.contains('\0') {
        return;
    }
    let tools = Tools::default();
    tools.is_heavy(&parse(&text));

    let built_first = parse(&format!("make -j8\n{text}"));
    assert!(tools.is_heavy(&built_first), "what follows a build hid it: {built_first:#?}");

    let quoted = parse(&format!("echo {}", quote(&text)));
    if !quoted.reading.gave_up() {
        let [echo] = &quoted.commands[..] else { panic!("quoted text ran: {quoted:#?}") };
        let arguments: Vec<_> = echo.arguments().iter().map(|word| word.known()).collect();
        assert_eq!(arguments, [Some(&*text)], "quoted text changed");
    }
}
