//! The agents' event streams. An input is a byte that picks the CLI, its stdout, a NUL and its stderr.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use bee::agent::Kind::{self, Claude, Codex, Gemini, Opencode, Pi};
use bee::agent::Progress;

use crate::{Target, files, in_workspace};

pub const TARGET: Target = Target { name: "streams", check, seeds };

const KINDS: [Kind; 5] = [Claude, Codex, Gemini, Opencode, Pi];

fn seeds() -> Vec<Vec<u8>> {
    let captures = files(&in_workspace("bins/tests/fixtures/agents"));
    let seeds = captures.into_iter().filter_map(|(path, stdout)| {
        let folder = path.parent()?.file_name()?.to_str()?;
        let kind = KINDS.iter().position(|kind| folder.starts_with(&kind.to_string()))?;
        Some([vec![kind as u8], stdout].concat())
    });
    seeds.collect()
}

fn check(input: &[u8]) {
    let Some((&choice, output)) = input.split_first() else { return };
    let kind = KINDS[usize::from(choice) % KINDS.len()];
    let status = ExitStatus::from_raw(i32::from(choice / 5 % 2) << 8);
    let mut parts = output.splitn(2, |&byte| byte == 0);
    let (stdout, stderr) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());

    let read = |piece: usize| {
        let mut news = Vec::new();
        let report = kind.replay(stdout.chunks(piece), stderr, status, &mut |it| news.push(it));
        // A reset that is given as a wait depends on the clock, so only the kind of ending compares.
        (news, report.usage, std::mem::discriminant(&report.ending))
    };
    let whole = read(usize::MAX);
    assert_eq!(whole, read(7), "the result depends on how the pipe split the bytes");

    let (news, usage, _) = whole;
    assert!(usage.usd.is_finite() && usage.usd >= 0.0, "a cost of {}", usage.usd);
    for item in news {
        assert!(!matches!(&item, Progress::Tool(call) if call.contains('\n')), "{item:?}");
    }
}
