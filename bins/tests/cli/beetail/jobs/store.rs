//! Finding jobs, where they are kept, and removing them.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::{Shop, id};

#[test]
fn a_job_is_found_by_id_prefix_or_name() {
    let shop = Shop::new();
    let old = shop.start("unit tests/ü", "true");
    shop.output(&format!("wait {old}"));
    let new = shop.start("unit tests/ü", "true");
    assert_eq!(shop.status(&old[..6])["id"], old);
    shop.beetail("status").arg("unit tests/ü").run().exits(0).says(&[&new]);
    // As when the cap replaces an older job's log.
    let folder = fs::File::open(shop.path(format!("bee/beetail/jobs/{old}-unit-tests--"))).unwrap();
    folder.set_modified(SystemTime::now() + Duration::from_secs(3600)).unwrap();
    shop.beetail("status").arg("unit tests/ü").run().exits(0).says(&[&new]);
    shop.beetail("kill").arg("unit-tests--").run().exits(2).says(&["no job"]);
    shop.beetail("kill").arg("").run().exits(2).says(&["no job"]);
    shop.beetail("tail nothing").run().exits(2).says(&["no job or file `nothing`"]);
}

#[test]
fn jobs_started_at_once_are_distinct_and_a_shared_prefix_is_refused() {
    let shop = Shop::new();
    let runs: Vec<_> = (0..7).map(|_| shop.beetail("run true").spawn()).collect();
    let ids: HashSet<_> = runs.into_iter().map(|run| run.finish().exits(0).stdout).collect();
    assert_eq!((ids.len(), shop.output("status --json").lines().count()), (7, 7));
    assert_eq!(shop.output("status -n 2").lines().count(), 2);
    // Six letters can begin an id.
    let mut seen = HashSet::new();
    let shared = ids.iter().map(|id| &id[..1]).find(|first| !seen.insert(*first)).unwrap();
    shop.beetail("kill").arg(shared).run().exits(2).says(&["fits", "whole id"]);
}

#[test]
fn a_name_means_this_project_s_job() {
    let shop = Shop::new();
    let [first, _] = ["a", "b"].map(|project| {
        shop.write(format!("{project}/src/file"), "");
        id(shop.beetail(&format!("-C {project} run --name tests true")))
    });
    shop.beetail("-C a/src status tests").run().exits(0).says(&[&first]);
    shop.beetail("kill tests").run().exits(2).says(&["fits 2 jobs"]);
}

#[test]
fn a_name_comes_before_a_file_and_a_file_before_a_prefix() {
    let shop = Shop::new();
    let id = shop.finish("build", "echo job", 0)["id"].as_str().unwrap().to_owned();
    shop.write("build", "file\n");
    shop.write(&id[..4], "file\n");
    let targets = ["build", "./build", &id[..4], &id[..5]];
    let read = targets.map(|target| shop.output(&format!("lines {target} 1")));
    assert_eq!(read, ["L1: job\n", "L1: file\n", "L1: file\n", "L1: job\n"]);
}

#[test]
fn jobs_in_a_repository_are_hidden_from_git_and_the_user_s_files_are_not() {
    let shop = Shop::new();
    shop.write("xdg/config/bee/beetail.toml", "\u{feff}jobs_dir = 'logs'\r\n");
    shop.write("main/src/file", "");
    shop.repo("main").sh("git init -q && git add . && git commit -qm a && git worktree add ../w");
    for tree in ["main", "w"] {
        let id = id(shop.beetail(&format!("-C {tree}/src run true")));
        let mode = fs::metadata(shop.path(format!("{tree}/logs/{id}"))).unwrap().permissions();
        assert_eq!(mode.mode() & 0o777, 0o700);
        shop.write(format!("{tree}/logs/notes.md"), "");
        assert_eq!(shop.repo(tree).lines("git status --porcelain -uall"), ["?? logs/notes.md"]);
    }
}

#[test]
fn clean_removes_only_jobs_that_are_over_and_old() {
    let shop = Shop::new();
    shop.finish("done", "echo done", 0);
    shop.start("busy", "await never");
    let others = ["notes.log", "cafe1234/log", "app-1700000000-4194999.log"];
    others.iter().for_each(|file| shop.write(format!("bee/beetail/jobs/{file}"), "mine\n"));

    assert_eq!(shop.output("clean"), "removed 0 jobs, kept 3\n");
    assert_eq!(shop.output("clean --older-than 1h"), "removed 0 jobs, kept 3\n");
    let planned = shop.output("clean --older-than 0 --dry-run");
    assert!(planned.ends_with(" (done)\nwould remove 1 job, and keep 2\n"), "{planned}");
    assert_eq!(shop.output("clean --days 0"), "removed 1 job, kept 2\n");
    shop.beetail("status done").run().exits(2);
    assert_eq!(shop.status("busy")["state"], "running");
    assert!(others.iter().all(|file| shop.path("bee/beetail/jobs").join(file).exists()));
    shop.beetail("clean --days=-1").run().exits(2);
}

#[test]
fn clean_finishes_what_a_crash_interrupted() {
    let shop = Shop::new();
    let files = [
        "jobs/.removing-abcd0001-tests/log",
        "jobs/.starting-abcd0002/lock",
        "bookmarks/0123.json",
        "jobs/.starting-abcd0003/lock",
        "jobs/.removing-mine/log",
    ];
    let files = files.map(|file| shop.path("bee/beetail").join(file));
    files.iter().for_each(|file| shop.write(file, ""));
    let date = |file: usize, time| {
        fs::File::open(files[file].parent().unwrap()).unwrap().set_modified(time).unwrap();
    };
    date(1, SystemTime::UNIX_EPOCH);
    date(3, SystemTime::now() + Duration::from_secs(3600));
    shop.output("clean --older-than 0 --dry-run");
    assert!(files.iter().all(|file| file.exists()));
    assert_eq!(shop.output("clean --older-than 0"), "removed 0 jobs, kept 0\n");
    assert_eq!(files.map(|file| file.exists()), [false, false, false, true, true]);
}

#[test]
fn cleaners_and_listers_at_once_see_no_error() {
    let shop = Shop::new();
    let log = shop.finish("job", "true", 0)["log"].as_str().unwrap().to_owned();
    for (copy, file) in (0..200).flat_map(|n| ["job.json", "state.json", "lock"].map(|it| (n, it)))
    {
        let text = fs::read_to_string(Path::new(&log).with_file_name(file)).unwrap();
        shop.write(format!("bee/beetail/jobs/{copy:08}/{file}"), text);
    }
    let all = ["clean --days 0", "status", "clean --days 0", "status"];
    for running in all.map(|words| shop.beetail(words).spawn()) {
        running.finish().exits(0);
    }
    assert_eq!(fs::read_dir(shop.path("bee/beetail/jobs")).unwrap().count(), 0);
}

#[test]
fn a_newer_format_is_refused_by_name_and_hides_no_other_job() {
    let shop = Shop::new();
    let [known, newer] = ["known", "newer"].map(|name| shop.finish(name, "true", 0));
    let folder = format!("bee/beetail/jobs/{}-newer", newer["id"].as_str().unwrap());
    shop.write(format!("{folder}/job.json"), r#"{"version": 2, "command": 1}"#);
    shop.beetail("status").run().exits(1).says(&["version 2", known["id"].as_str().unwrap()]);
    shop.beetail("clean --days 0").run().exits(1).says(&["removed 1 job"]);
    assert!(shop.path(folder).exists());
}

#[test]
fn bad_requests_start_nothing() {
    let shop = Shop::new();
    shop.beetail("run").run().exits(2);
    shop.beetail("run -c true -- true").run().exits(2);
    shop.beetail("run -c").arg(" ").run().exits(2).says(&["no command"]);
    shop.beetail("run --name").args(["a\nb", "true"]).run().exits(2).says(&["name"]);
    shop.beetail("run --max-log lots true").run().exits(2).says(&["256M"]);
    shop.write("file", "");
    shop.beetail("run --jobs-dir file true").run().exits(1).says(&["file", "Not a directory"]);
    assert_eq!(shop.output("status"), "");
    shop.write("xdg/config/bee/beetail.toml", "job-dir = 'x'");
    shop.beetail("run true").run().exits(2).says(&["job-dir", "jobs-dir"]);
}
