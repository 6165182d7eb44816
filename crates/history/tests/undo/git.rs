//! Committed work is never undone, and work that git destroyed is.

use history::{Effect, NewChange, Outcome, Reason, Request, Status};

use crate::support::*;

fn numbered() -> Scene {
    Scene::repository("seq 12 > f; echo other > other")
}

#[test]
fn committed_changes_of_every_kind_are_refused_and_superseded() {
    let edit = "echo b > edited; echo c > created; rm deleted; chmod +x mode; ln -sfn b link; printf '\\0b' > binary";
    let commit = "git add -A; git commit -qm agent";
    for (agent, user) in [(edit.to_owned(), commit), (format!("{edit}; {commit}"), "true")] {
        let scene = Scene::repository(
            "echo a | tee edited deleted mode; ln -s a link; printf '\\0a' > binary",
        );
        let revision =
            scene.agent(&["binary", "created", "deleted", "edited", "link", "mode"], &agent);
        scene.sh(user);

        assert_eq!(scene.undo_merging(), [COMMITTED; 6]);
        assert_eq!(scene.statuses(revision), [Status::Superseded; 6]);
        assert_eq!(scene.sh("git status --porcelain"), "");
        assert_eq!(outcomes(scene.store.undo(&of(revision)).unwrap()), [COMMITTED; 6]);
    }
}

#[test]
fn a_bare_undo_says_once_that_the_newest_revision_is_superseded() {
    let scene = Scene::new();
    scene.agent(&["older"], "touch older");
    let change = scene.store.changes(scene.agent(&["newer"], "touch newer")).unwrap()[0].id;
    scene.store.write(|tx| tx.supersede(change)).unwrap();
    assert_eq!([scene.undo(), scene.undo()], [[COMMITTED], [REMOVED]]);
}

#[test]
fn the_first_commit_protects_too() {
    let scene = Scene::new();
    scene.sh("git init -q");
    scene.agent(&["a", "b"], "touch a b; git add a; git commit -qm first");
    assert_eq!(scene.undo(), [COMMITTED, REMOVED]);
}

#[test]
fn work_that_git_destroyed_comes_back() {
    for command in [
        "git checkout -q .; git clean -qfd",
        "git reset -q --hard; git clean -qfd",
        "git stash -qu",
    ] {
        let scene = numbered();
        scene.sh("echo unsaved > f; mkdir new; echo untracked > new/file");
        scene.agent(&["f", "new/file"], command);
        scene.sh("echo unrelated > other; git commit -qm unrelated other");

        assert_eq!(scene.undo(), [RESTORED, RESTORED], "{command}");
        assert_eq!(scene.sh("cat f new/file"), "unsaved\nuntracked\n");
    }
}

#[test]
fn destroyed_work_merges_into_a_file_that_was_committed_since() {
    let scene = numbered();
    scene.write("f", lines(&[(2, "unsaved")]));
    scene.agent(&["f"], "git checkout -q .");
    scene.write("f", lines(&[(9, "later")]));
    scene.sh("git commit -qam later");
    assert_eq!([scene.undo(), scene.undo_merging()], [[EDITED], [MERGED]]);
    assert_eq!(scene.text("f"), lines(&[(2, "unsaved"), (9, "later")]));
}

#[test]
fn undo_leaves_the_index_and_refs_as_they_are() {
    let scene = numbered();
    scene.agent(&["f", "new"], "echo agent > f; touch new; git add -A");
    scene.sh("git commit -q --allow-empty --only -m empty; touch untracked");
    let repository = "find .git -type f -exec cksum {} + | sort";
    let before = scene.sh(repository);

    assert_eq!(scene.undo(), [RESTORED, REMOVED]);
    assert_eq!(scene.sh(repository), before);
    assert!(scene.exists("untracked"));
}

#[test]
fn only_what_followed_the_commit_is_undone() {
    let scene = numbered();
    let revision = scene.edit(scene.revision(), "f", "committed");
    scene.sh("git commit -qam middle");
    scene.edit(revision, "f", "loose");

    assert_eq!(scene.undo(), [Outcome::Partly(Effect::Restored, Reason::Committed)]);
    assert_eq!(scene.text("f"), "committed");
    assert_eq!(scene.statuses(revision), [Status::Superseded, Status::Reverted]);
}

#[test]
fn a_merge_does_not_take_out_lines_committed_with_the_users() {
    let scene = numbered();
    scene.edit(scene.revision(), "f", lines(&[(2, "agent")]));
    scene.write("f", lines(&[(2, "agent"), (9, "user")]));
    scene.sh("git commit -qam both");
    assert_eq!(scene.undo_merging(), [COMMITTED]);
}

#[test]
fn a_commit_of_other_lines_in_the_file_does_not_supersede() {
    let scene = numbered();
    scene.write("f", lines(&[(9, "user")]));
    scene.sh("git add f");
    scene.edit(scene.revision(), "f", lines(&[(2, "agent"), (9, "user")]));
    scene.sh("git commit -qm staged");
    assert_eq!(scene.undo(), [RESTORED]);

    scene.redo();
    scene.sh("git stash -q");
    scene.write("f", lines(&[(9, "user"), (12, "pulled")]));
    scene.sh("git commit -qam pulled; git stash pop -q");
    assert_eq!(scene.undo_merging(), [MERGED]);
    assert_eq!(scene.sh("git status --porcelain"), "");
}

#[test]
fn a_change_that_a_committed_one_wrote_over_is_superseded_too() {
    let scene = numbered();
    let first = scene.edit(scene.revision(), "f", "first\n");
    scene.edit(scene.revision(), "f", "second\n");
    scene.sh("git commit -qam second");
    assert_eq!([scene.undo(), scene.undo()], [[COMMITTED], [COMMITTED]]);
    assert_eq!(scene.statuses(first), [Status::Superseded]);
}

#[test]
fn converted_line_endings_and_filters_do_not_hide_a_commit() {
    let scene = Scene::repository(
        "git config filter.shout.clean 'tr a-z A-Z'; printf '* text=auto\\nloud filter=shout\\n' > .gitattributes
         printf 'a\\r\\nb\\r\\n' > crlf; echo old > loud",
    );
    scene.agent(&["crlf", "loud"], "printf 'a\\r\\nc\\r\\n' > crlf; echo new > loud");
    assert_eq!(scene.undo(), [RESTORED, RESTORED]);
    assert_eq!(scene.text("crlf"), "a\r\nb\r\n");

    scene.redo();
    scene.sh("git commit -qam agent");
    assert_eq!(scene.undo(), [COMMITTED, COMMITTED]);
}

#[test]
fn a_redone_change_is_judged_from_the_commit_it_was_redone_on() {
    let scene = numbered();
    scene.write("f", "unsaved");
    scene.agent(&["f"], "git checkout -q .");
    scene.undo();
    scene.sh("git commit -qam saved");
    scene.redo();
    scene.sh("git commit -qam back");
    assert_eq!(scene.undo(), [COMMITTED]);
}

#[test]
fn a_commit_in_a_nested_repository_protects() {
    let scene = numbered();
    scene.sh("git init -q inner; cd inner; echo old | tee a b; git add -A; git commit -qm first");
    scene.agent(&["inner/a", "inner/b"], "cd inner; echo new | tee a b; git commit -qm agent a");
    assert_eq!(scene.undo(), [COMMITTED, RESTORED]);
}

#[test]
fn work_destroyed_in_a_nested_repository_comes_back_each_time() {
    let scene = numbered();
    scene.sh("git init -q inner; cd inner; echo old > f; git add f; git commit -qm first");
    let head = scene.sh("git -C inner rev-parse HEAD");
    let save = || scene.store.write(|tx| tx.save("inner/f")).unwrap();
    let (revision, after) = (scene.revision(), save());
    scene.write("inner/f", "unsaved");
    let change = NewChange {
        path: "inner/f".into(),
        before: save(),
        after,
        head: Some(head.trim().into()),
        ..NewChange::default()
    };
    scene.sh("git -C inner checkout -q .");
    scene.store.write(|tx| tx.add_change(revision, &change)).unwrap();
    assert_eq!([scene.undo(), scene.redo(), scene.undo()], [[RESTORED], [RESTORED], [RESTORED]]);
}

#[test]
fn a_workspace_below_the_top_of_a_repository_is_guarded() {
    let scene = Scene::new();
    scene.sh("git init -q ..; echo old | tee a b; git add a b; git commit -qm first");
    scene.agent(&["a", "b"], "echo new | tee a b; git commit -qm agent a");
    assert_eq!(scene.undo(), [COMMITTED, RESTORED]);
}

#[test]
fn nothing_is_written_when_git_cannot_answer() {
    let scene = numbered();
    scene.edit(scene.revision(), "f", "agent");
    scene.sh("echo '[broken' > .git/config");
    assert!(matches!(scene.store.undo(&Request::default()), Err(history::Error::Git { .. })));
    assert_eq!(scene.text("f"), "agent");
}
