//! Random interleavings of two agents and a user, against a model of who wrote what.

use std::collections::BTreeMap;
use std::fs;

use history::capture::{Call, Recorder};

use crate::support::{Scene, command, edit, session};

const FILES: [&str; 5] = ["a", "b", "d/a", "d/e/a", "secret"];

/// A call, and for each run of its writes to a file the first and the last content.
struct Open {
    call: Call,
    runs: BTreeMap<&'static str, Vec<[String; 2]>>,
}

impl Open {
    fn expected(&self) -> Vec<String> {
        let runs =
            self.runs.iter().flat_map(|(path, runs)| runs.iter().map(move |run| (path, run)));
        let tell = |(path, [before, after]): (_, &[String; 2])| {
            (before != after).then(|| format!("{path}: {before} > {after}"))
        };
        runs.filter_map(tell).collect()
    }
}

/// The shell's agent keeps off the file that the other is editing, and the user writes only when no
/// call could.
#[test]
fn each_call_records_its_own_writes_and_no_others() {
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let scene = Scene::repository("echo secret > .gitignore");
        let store = scene.store();
        let recorder = Recorder::new(&store, scene.limits);
        let mut calls: [Option<Open>; 2] = [None, None];
        let mut editing = None;
        for step in 0..250 {
            let (agent, path) = (random.usize(..2), FILES[random.usize(..FILES.len())]);
            let who = session(&agent.to_string());
            match (random.u8(..10), &calls[agent]) {
                (0, _) => scene.collect_garbage(),
                (1..4, None) => {
                    editing = if agent == 1 { Some(path) } else { editing };
                    let call = if agent == 1 { edit(path) } else { command("sh") };
                    recorder.begin_turn(&who, "").unwrap();
                    recorder.before(&who, &call).unwrap();
                    calls[agent] = Some(Open { call, runs: BTreeMap::new() });
                }
                (1..4, Some(open)) => {
                    let told = scene.told(recorder.after(&who, &open.call).unwrap().revision);
                    let told: Vec<_> =
                        told.iter().map(|line| line.trim_end_matches(" private")).collect();
                    assert_eq!(told, open.expected(), "seed {seed}, step {step}");
                    calls[agent] = None;
                    editing = editing.filter(|_| agent == 0);
                }
                _ => {
                    let file = scene.path(path);
                    let before = fs::read_to_string(&file).unwrap_or("-".into());
                    let after = if random.u8(..5) == 0 { "-".into() } else { format!("{step:03}") };
                    fs::create_dir_all(file.parent().unwrap()).unwrap();
                    fs::write(&file, &after).unwrap();
                    if after == "-" {
                        fs::remove_file(&file).unwrap();
                    }
                    let Some(writer) = &mut calls[usize::from(editing == Some(path))] else {
                        continue;
                    };
                    let runs = writer.runs.entry(path).or_default();
                    match runs.last_mut() {
                        Some([_, last]) if *last == before => *last = after,
                        _ => runs.push([before, after]),
                    }
                }
            }
        }
    }
}
