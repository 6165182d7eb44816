//! Runs written by the Go original, by an earlier or a newer zzz, or damaged.

use serde_json::{Value, json};

use super::fixture::{FINISH, Night, WORK};
use crate::support::assert_mentions;

const ID: &str = "20260518-a1b2c3d4";

/// Stores an unfinished run as the Go original writes it, with `fields` laid over it.
fn store_go_run(night: &Night, fields: Value) {
    let mut meta = json!({
        "id": ID,
        "objective": "port the parser",
        "branch": format!("zzz/{ID}"),
        "mode": "branch",
        "repo_root": night.path("repo"),
        "started_at": "2026-05-18T23:04:05.123456789+02:00",
        "ended_at": "0001-01-01T00:00:00Z",
        "status": "running",
        "iter_count": 0,
        "tokens": {"input": 0, "output": 0, "usd": 0},
        "commits": null,
    });
    meta.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    night.write(format!("bee/zzz/runs/{ID}/meta.json"), meta.to_string());
    night.write(format!("bee/zzz/runs/{ID}/prompt.txt"), "port the parser");
}

#[test]
fn a_go_run_that_never_finished_an_iteration_is_listed_and_resumed() {
    let night = Night::new(&[FINISH]);
    night.git().sh(&format!("git checkout -qb zzz/{ID}"));
    store_go_run(&night, json!({}));

    night.zzz("list").run().exits(0).says(&[ID, "port the parser"]);
    night.zzz("resume --agent-cmd agent").run().exits(0);
    night.assert_iterations(&["committed"]);
    assert_mentions(&night.prompt(1), &["port the parser"]);
}

#[test]
fn a_go_run_keeps_its_commits_notes_and_totals() {
    let night = Night::new(&[FINISH]);
    let git = night.git();
    git.commit(&format!("git checkout -qb zzz/{ID}; echo lexer > lexer.txt"));
    let short = git.sh("git rev-parse --short HEAD");
    let tokens = json!({"input": 1200, "output": 340, "usd": 0.25});
    store_go_run(
        &night,
        json!({"status": "aborted", "ended_at": "2026-05-19T01:00:00+02:00", "iter_count": 1,
            "commits": [short], "tokens": tokens}),
    );
    let event = json!({"iter": 1, "phase": "committed", "time": "2026-05-18T23:10:00.5+02:00",
        "tokens": tokens, "commit": short});
    night.write(format!("bee/zzz/runs/{ID}/events.jsonl"), format!("{event}\n"));
    night.write(
        format!("bee/zzz/runs/{ID}/notes.md"),
        "## iter 1 — feat: add the lexer\n_2026-05-18T23:10:00+02:00_\n\nNext: the grammar.\n\n",
    );
    night.zzz("resume --agent-cmd agent").arg(ID).run().exits(0);

    let record = night.record();
    assert_eq!(record.phases(), ["committed"; 2]);
    assert_eq!(record.meta["tokens"], tokens);
    assert_eq!(record.commits().len(), 2);
    assert!(git.rev("HEAD~").starts_with(&short));
    assert_mentions(&night.prompt(1), &["Next: the grammar."]);
}

#[test]
fn a_newer_format_is_refused_by_name_and_left_as_it_is() {
    let night = Night::new(&[WORK]);
    night.run("--max-iterations 1").exits(0);
    let mut record = night.record();
    assert!(record.meta["version"].is_u64(), "{}", record.meta);
    record.meta["version"] = json!(999);
    record.meta["status"] = json!({"a shape": "from the future"});
    night.write(record.dir.join("meta.json"), record.meta.to_string());

    night.zzz("resume --max-iterations 2").arg(&record.id).run().exits(2).says(&["999", "newer"]);
    assert_eq!(night.record().meta, record.meta);
    assert_eq!(night.turns(), 1);
}

#[test]
fn a_damaged_run_is_named_and_hides_no_other() {
    let night = Night::new(&[FINISH]);
    night.write("bee/zzz/runs/20260101-deadbeef/meta.json", "{\"id\": ");
    store_go_run(&night, json!({}));
    night.zzz("list").run().says(&[ID, "20260101-deadbeef"]);
    night.zzz("resume 20260101-deadbeef").run().exits(2).says(&["meta.json"]);
    night.run("").exits(0);
}

#[test]
fn the_list_is_newest_first() {
    let night = Night::new(&[FINISH]);
    store_go_run(&night, json!({"started_at": jiff::Timestamp::now()}));
    night.run("").exits(0);
    let listed = night.zzz("list --json").run().exits(0).stdout;
    let values =
        serde_json::Deserializer::from_str(&listed).into_iter::<Value>().map(Result::unwrap);
    let runs: Vec<Value> = values.flat_map(|v| v.as_array().cloned().unwrap_or(vec![v])).collect();
    assert_eq!(runs.len(), 2);
    assert_eq!(runs[0]["status"], "completed");
    assert_eq!(runs[1]["id"], ID);
    assert_eq!(night.zzz("list --json -n 1").run().exits(0).stdout.lines().count(), 1);
}

#[test]
fn no_older_run_is_taken_for_a_damaged_one() {
    let night = Night::new(&[FINISH]);
    night.run("").exits(0);
    let id = night.record().id;
    night.write("bee/zzz/runs/20200101-deadbeef/meta.json", "{");
    assert_eq!(night.zzz("show").run().exits(0).stderr, "");

    night.write("bee/zzz/runs/29990101-deadbeef/meta.json", "{");
    night.zzz("show").run().exits(0).says(&[&id, "29990101-deadbeef"]);
    for command in ["land", "resume", "note hello"] {
        night.zzz(command).run().exits(2).says(&["29990101-deadbeef", "name the run"]);
    }
    night.zzz("land").arg(&id).run().exits(0);
}

/// The fixture is a real run with tasks and a metric, left with a note and a killed landing.
#[test]
fn a_run_of_format_1_is_shown_landed_restored_from_and_resumed() {
    const ID: &str = "20270104-91dd47f5";
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/zzz/v1");
    let night = Night::new(&["echo 4 > score; echo 'DONE: reached'"]);
    let git = night.git();
    git.sh(&format!(
        r#"git switch -q --detach; git fetch -qf '{fixture}/repo.bundle' 'refs/*:refs/*' HEAD
        git switch -q --detach "$(git bundle list-heads '{fixture}/repo.bundle' HEAD | cut -c-40)"
        echo SECRET > .env; mkdir -p "$BEE_HOME/zzz/runs"; cd "$BEE_HOME/zzz/runs"
        cp -R '{fixture}/{ID}' .; sed "s|/night/repo|$OLDPWD|" '{fixture}/{ID}/meta.json' > {ID}/meta.json"#
    ));

    let stored = night.record();
    let shown: Value = night.zzz("show --json").run().exits(0).stdout.parse().unwrap();
    assert_eq!(shown["iterations"], json!(stored.events));
    for (field, value) in stored.meta.as_object().unwrap() {
        assert_eq!(&shown[field], value, "{field}");
    }
    night.zzz("show").run().says(&["3, from 1", "$1.25", "no database", "mind the cache"]);
    night.zzz("attach --plain").run().exits(0).says(&["iter 2: rolled back"]);

    night.zzz("land").run().exits(0).says(&["cut off", "2 commits"]);
    night.restore("4").exits(0);
    assert_eq!(git.read("draft.txt"), "draft\r\n");
    git.sh("rm draft.txt");

    night.zzz("resume --max-iterations 6 --agent-cmd agent --max-cost none").run().exits(0);
    assert_eq!(night.record().meta["scores"]["best"], 4.0);
    assert_mentions(&night.prompt(1), &["mind the cache", "docs: write it up"]);
    assert!(!git.reachable("--all").contains("SECRET"));
}
