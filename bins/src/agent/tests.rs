//! The adapters, on streams captured from the real CLIs.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use jiff::Timestamp;
use serde_json::json;

use super::Kind::{Claude, Codex, Gemini, Opencode, Pi};
use super::pipes::Source;
use super::run::{Exit, Phase, Reader};
use super::stream::Stream;
use super::*;

struct Replay {
    usage: Usage,
    ending: Ending,
    progress: Vec<Progress>,
    /// The phase before the process ended.
    phase: Phase,
}

fn capture(kind: Kind, case: &str) -> String {
    let version = match kind {
        Claude => "2.1.358",
        Codex => "0.177.4",
        Gemini => "0.72.0",
        Opencode => "1.19.5",
        Pi => "0.74.2",
    };
    let root = env!("CARGO_MANIFEST_DIR");
    let path = format!("{root}/tests/fixtures/agents/{kind}-{version}/{case}.jsonl");
    std::fs::read_to_string(path).unwrap()
}

fn code(code: i32) -> Exit {
    Exit::Itself(ExitStatus::from_raw(code << 8))
}

fn timeout() -> Exit {
    Exit::TimedOut("too slow".to_owned())
}

/// Feeds the output in small pieces, which split lines and characters.
fn replay(kind: Kind, stdout: impl AsRef<[u8]>, stderr: &str, exit: Exit) -> Replay {
    let mut progress = Vec::new();
    let mut note = |news| progress.push(news);
    let mut stream = Stream::new(kind, kind.adapter(), &mut note);
    for piece in stdout.as_ref().chunks(61) {
        stream.read(Source::Stdout, piece);
    }
    stream.read(Source::Stderr, stderr.as_bytes());
    let phase = stream.phase();
    let Report { usage, ending } = stream.report(exit);
    Replay { usage, ending, progress, phase }
}

fn play(kind: Kind, case: &str, exit: Exit) -> Replay {
    replay(kind, capture(kind, case), "", exit)
}

#[track_caller]
fn assert_ends(replay: &Replay, variant: &str, words: &str) {
    let ending = format!("{:?}", replay.ending);
    assert!(ending.starts_with(variant) && ending.contains(words), "{ending}");
}

fn resets_at(replay: &Replay) -> Timestamp {
    match &replay.ending {
        Ending::UsageLimit { resets_at, .. } => resets_at.unwrap(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_success_gives_the_final_message_progress_and_full_usage() {
    for (kind, input, output, usd) in [
        (Claude, 3450, 30, 0.001_575),
        (Codex, 6600, 60, 0.0),
        (Gemini, 3300, 30, 0.0),
        (Opencode, 3450, 30, 0.002_812_5),
        (Pi, 3300, 30, 0.002_25),
    ] {
        let done = play(kind, "success", code(0));
        assert_eq!(done.ending, Ending::Finished("All done.".to_owned()));
        assert_eq!((done.usage.input, done.usage.output), (input, output), "{kind}");
        assert!((done.usage.usd - usd).abs() < 1e-9, "{kind}");
        assert_eq!(done.phase, Phase::Concluded, "{kind}");
        assert_eq!(done.progress[0], Progress::Text("Writing it.".to_owned()));
        assert_eq!(done.progress.last(), Some(&Progress::Usage(done.usage)));
        let wrote =
            |news: &Progress| matches!(news, Progress::Tool(line) if line.ends_with("hello.txt"));
        assert!(done.progress.iter().any(wrote), "{kind}");
        let agent = Agent::Cli { kind, model: None, args: Vec::new() };
        assert_eq!(agent.reports_cost(), usd > 0.0);
    }
}

#[test]
fn each_captured_case_ends_as_it_should() {
    for (kind, case, exit, variant, words) in [
        (Claude, "401", code(1), "Fatal", "credentials"),
        (Claude, "no_key", code(1), "Fatal", "credentials"),
        (Claude, "no_credit", code(1), "Fatal", "no credit"),
        (Claude, "429", code(1), "UsageLimit", "None"),
        (Claude, "429_then_success", code(0), "Finished", "All done."),
        (Claude, "subscription_warning", code(0), "Finished", "All done."),
        (Claude, "529", code(1), "Failed", "529"),
        (Claude, "max_turns", code(1), "Failed", "maximum number"),
        (Claude, "prompt_too_long", code(1), "Failed", "too long"),
        (Claude, "sigterm", code(143), "Failed", "no result"),
        (Codex, "401", code(1), "Fatal", "codex login"),
        (Codex, "429_quota", code(1), "Fatal", "no credit"),
        (Codex, "429_in_stream", code(0), "Finished", "All done."),
        (Codex, "mcp", code(0), "Finished", "All done."),
        (Codex, "429_usage_limit", code(1), "UsageLimit", "Some"),
        (Codex, "429_usage_limit_weekly", code(1), "UsageLimit", "Some(2027-01-0"),
        (Codex, "429_long_retry_after", timeout(), "UsageLimit", "None"),
        (Codex, "500", code(1), "Failed", "high demand"),
        (Codex, "no_server", timeout(), "TimedOut", "waiting for network"),
        (Gemini, "401", code(145), "Fatal", "credentials"),
        (Gemini, "429_daily_quota", code(173), "UsageLimit", "daily quota"),
        (Gemini, "503", code(247), "Failed", "503"),
        (Opencode, "401", code(1), "Fatal", "credentials"),
        (Opencode, "429", code(1), "UsageLimit", "Some"),
        (Opencode, "529", code(1), "Failed", "529"),
        (Pi, "401", code(0), "Fatal", "credentials"),
        (Pi, "429", code(0), "UsageLimit", "429"),
        (Pi, "529", code(0), "Failed", "529"),
    ] {
        println!("{kind} {case}");
        assert_ends(&play(kind, case, exit), variant, words);
    }
}

#[test]
fn a_failed_turn_keeps_its_usage_and_reset_time() {
    let limited = play(Claude, "429_subscription", code(1));
    assert_eq!(resets_at(&limited).as_second(), 1_798_913_449);
    assert_eq!(limited.usage.input, 1150);
    assert_eq!(play(Claude, "sigterm", timeout()).usage.input, 3450);
    assert_eq!(play(Gemini, "429_daily_quota", code(173)).usage.input, 1100);
    let wait = resets_at(&play(Gemini, "429_long_retry_after", code(173)));
    assert!((3500..=3600).contains(&Timestamp::now().duration_until(wait).as_secs()));
}

#[test]
fn only_a_retry_that_cannot_help_soon_stops_the_cli() {
    for (kind, case, lines, phase) in [
        (Claude, "401_default_retries", 2, Phase::Hopeless),
        (Claude, "429_retry_after_60", 2, Phase::Hopeless),
        (Claude, "429_then_success", 2, Phase::Working),
        (Codex, "401", 3, Phase::Hopeless),
        (Codex, "429_in_stream", 3, Phase::Working),
        (Pi, "429", 8, Phase::Working),
    ] {
        let start: String = capture(kind, case).split_inclusive('\n').take(lines).collect();
        assert_eq!(replay(kind, start, "", timeout()).phase, phase, "{kind} {case}");
    }
}

#[test]
fn a_subscription_may_renew_its_token_once() {
    let stream = capture(Claude, "401_default_retries").replace("ANTHROPIC_API_KEY", "none");
    let start = |lines| stream.split_inclusive('\n').take(lines).collect::<String>();
    assert_eq!(replay(Claude, start(2), "", timeout()).phase, Phase::Working);
    assert_eq!(replay(Claude, start(3), "", timeout()).phase, Phase::Hopeless);
}

#[test]
fn paid_overage_is_fatal_even_if_the_turn_goes_on_to_succeed() {
    let stream =
        capture(Claude, "subscription_warning").replace("Overage\":false", "Overage\":true");
    let paid = replay(Claude, stream, "", code(0));
    assert_eq!(paid.phase, Phase::Hopeless);
    assert_ends(&paid, "Fatal", "overage");
}

#[test]
fn a_quoted_limit_is_no_limit() {
    let quote = "401 Unauthorized. Claude AI usage limit reached|1798913449";
    for kind in [Claude, Codex, Gemini, Opencode, Pi] {
        let stream = capture(kind, "success").replace("All done.", quote);
        let done = replay(kind, &stream, quote, code(0));
        assert_eq!(done.ending, Ending::Finished(quote.to_owned()));
        let cut = &stream[..stream.find(quote).unwrap()];
        assert_ends(&replay(kind, cut, quote, code(1)), "Failed", "no result");
    }
}

#[test]
fn exit_zero_without_a_result_is_a_failure() {
    for kind in [Claude, Codex, Gemini, Opencode, Pi] {
        assert_ends(&replay(kind, "{\"type\": \n[]\n", "", code(0)), "Failed", "no result");
    }
}

#[test]
fn a_result_stands_when_the_cli_has_to_be_stopped() {
    for kind in [Claude, Codex, Gemini, Opencode, Pi] {
        assert_ends(&play(kind, "success", timeout()), "Finished", "All done.");
    }
}

#[test]
fn a_refusal_to_start_is_fatal() {
    for (kind, stderr, exit, words) in [
        (Codex, "error: unexpected argument '--full-auto' found", 2, "--agent-arg"),
        (Claude, "error: unknown option '--x'", 1, "'--x'"),
        (Gemini, "\x1b[31mnot running in a trusted directory\x1b[0m", 55, ": not running"),
        (Pi, "pi: command not found", 127, "PATH"),
    ] {
        assert_ends(&replay(kind, "", stderr, code(exit)), "Fatal", words);
    }
}

#[test]
fn an_unknown_model_is_fatal_but_a_passing_404_is_not() {
    let failure = json!({"type": "result", "status": "error", "error": {"message": "no"}});
    let stderr = "Error when talking to Gemini API ModelNotFoundError: no\n";
    assert_ends(&replay(Gemini, failure.to_string(), stderr, code(1)), "Fatal", "--model");
    let retry = json!({"type": "error", "message": "Reconnecting... (unexpected status 404)"});
    let stream = format!("{retry}\n{}", capture(Codex, "success"));
    assert_ends(&replay(Codex, stream, "", code(0)), "Finished", "All done.");
    let late = capture(Gemini, "429_daily_quota").replace("exhausted your daily quota", "404");
    assert_ends(&replay(Gemini, late, "", code(148)), "Failed", "404");
}

#[test]
fn a_silent_wait_that_only_the_log_explains_is_a_limit() {
    let sdk = "[log_bcde33] post http://localhost/v1 failed with status 429 in 54ms - retrying\n";
    assert_ends(&replay(Pi, "", sdk, timeout()), "UsageLimit", "429");
    let log = "timestamp=0 level=ERROR message=\"stream error\" small=false \
        error.error=\"AI_APICallError: This request would exceed your rate limit\"\n";
    assert_ends(&replay(Opencode, "", log, timeout()), "UsageLimit", "rate limit");
}

#[test]
fn damaged_output_does_not_hide_the_result() {
    let mut stream = b"\xff\xfe{\n{\"type\":\"assistant\",\"message\":7}\n".to_vec();
    stream.extend(vec![b'{'; 5_000_000]);
    stream
        .extend(b"\r\n{\"type\":\"result\",\"result\":\"\xff \\ud83d \\ud83d\\ude00 \\\\ud83d\"}");
    let message = "\u{fffd} \u{fffd} \u{1f600} \\ud83d".to_owned();
    assert_eq!(replay(Claude, stream, "", code(0)).ending, Ending::Finished(message));
}

#[test]
fn an_error_report_is_capped() {
    let event = json!({"type": "turn.failed", "error": {"message": "e".repeat(100_000)}});
    let failed = replay(Codex, event.to_string(), &"noise\n".repeat(100_000), code(1));
    assert!(matches!(failed.ending, Ending::Failed(text) if text.len() < 5000));
}

#[test]
fn the_users_flags_replace_ours() {
    let argv = |kind: Kind, user: &str| {
        let user: Vec<_> = user.split_whitespace().map(str::to_owned).collect();
        let launch = kind.adapter().launch(Access::Full);
        launch.argv(kind, Some("ours"), &user).unwrap().0.join(" ")
    };
    assert!(argv(Codex, "").ends_with("-s workspace-write --skip-git-repo-check --model ours -"));
    let codex = argv(Codex, "--sandbox=read-only -m theirs");
    assert!(codex.ends_with("\"never\" --skip-git-repo-check --sandbox=read-only -m theirs -"));
    assert!(argv(Claude, "").contains("dontAsk"));
    assert!(!argv(Claude, "--permission-mode plan").contains("dontAsk"));
    assert!(!argv(Gemini, "-y").contains("--approval-mode"));
}

#[test]
fn a_tool_call_names_the_files_of_its_folder_by_relative_paths() {
    let shown = |call: &str| Progress::Tool(call.into()).relative_to("/src/app".as_ref());
    assert_eq!(shown("Write /src/app/lib/a.rs"), Progress::Tool("Write lib/a.rs".into()));
    for outside in ["Read /src/apple/a.rs", "Read /old/src/app/a.rs"] {
        assert_eq!(shown(outside), Progress::Tool(outside.into()));
    }
}
