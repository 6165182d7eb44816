//! A flag beats the environment, which beats the settings file.

use super::fixture::{BLOCK, FINISH, Night, OBJECTIVE, WORK};

const FILE: &str = "xdg/config/bee/zzz.toml";

#[test]
fn flag_then_environment_then_file() {
    for (variable, flags, turns) in
        [(None, "", 1), (Some("2"), "", 2), (Some("2"), "--max-iterations 3", 3)]
    {
        let night = Night::new(&[WORK]);
        night.write(FILE, "agent-cmd = 'agent'\nmax-iterations = 1\n");
        let mut zzz = night.zzz(flags).arg(OBJECTIVE);
        if let Some(value) = variable {
            zzz = zzz.env("ZZZ_MAX_ITERATIONS", value);
        }
        zzz.run().exits(0);
        assert_eq!(night.turns(), turns);
    }
}

#[test]
fn a_flag_beats_a_rival_setting_in_the_file() {
    let night = Night::new(&[FINISH]);
    night.write(FILE, "agent = 'codex'\nworktree = true\n");
    night.run("--current-branch").exits(0);
    assert_eq!(night.assert_iterations(&["committed"]).meta["mode"], "current");
}

#[test]
fn the_environment_can_switch_off_what_the_file_switches_on() {
    let night = Night::new(&[FINISH]);
    night.write(FILE, "worktree = true\n");
    night.start("").env("ZZZ_WORKTREE", "false").run().exits(0);
    assert_eq!(night.record().meta["mode"], "branch");
}

#[test]
fn the_file_takes_lists_and_durations_as_people_save_them() {
    let night = Night::new(&["echo two > a.txt", FINISH]);
    let text = "\u{feff}# mine\r\n\r\nprotect = ['a.txt']\r\ntimeout = 90\r\nfor = '1h30m'\r\n";
    night.write(FILE, text);
    night.run("").exits(0);
    night.assert_iterations(&["reset", "committed"]);
}

#[test]
fn a_bad_setting_is_named() {
    let night = Night::new(&[FINISH]);
    night.start("").env("ZZZ_MAX_ITERATIONS", "many").run().exits(2).says(&["many"]);
    for (text, word) in
        [("max-iteration = 1", "max-iteration"), ("timeout = 'soon'", "soon"), ("push", "line 1")]
    {
        night.write(FILE, text);
        night.run("").exits(2).says(&["zzz.toml", word]);
    }
    assert_eq!(night.turns(), 0);
}

#[test]
fn a_file_in_the_repository_sets_nothing() {
    let night = Night::new(&[FINISH]);
    for path in ["zzz.toml", ".zzz.toml", "bee/zzz.toml", ".config/bee/zzz.toml"] {
        night.write(format!("repo/{path}"), "check = 'false'\n");
    }
    night.git().commit("");
    night.start("").env("XDG_CONFIG_HOME", "").run().exits(0);
    night.assert_iterations(&["committed"]);
}

#[test]
fn resume_prefers_the_run_s_settings_to_the_file() {
    let night = Night::new(&[BLOCK, WORK]);
    night.run("--max-consecutive-fails 1 --max-iterations 2").exits(1);
    night.write(FILE, "max-iterations = 5\nagent-cmd = 'false'\n");
    night.zzz("resume").run().exits(0);
    night.assert_iterations(&["failed", "committed"]);
}

#[test]
fn state_defaults_to_the_home_folder() {
    let night = Night::new(&[FINISH]);
    night.start("").env("BEE_HOME", "").run().exits(0);
    assert!(night.path("home/.bee/zzz/runs").is_dir());
    night.git().assert_clean();
}
