//! `beekeeper doctor`: what is enforced here. The cap is proved by running into one.

use std::process::{Command, ExitCode, Stdio};

use bee::failure::Result;
use bee::terminal;
use guard::Size;
use guard::run::{self, Backend, Control, Event, Options};
use guard::slots::default_cap;
use serde::Serialize;

use crate::config::Config;
use crate::run::Limits;
use crate::status::amount;

/// Doubles a string up to 128 MiB, so that it is harmless even if nothing stops it.
const HOG: &str = "x=x; i=0; while [ $i -lt 27 ]; do x=$x$x; i=$((i + 1)); done";
const HOG_CAP: Size = Size::Bytes(32 << 20);

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Ok,
    /// It works, with less than it could.
    Note,
    /// Builds are not protected, or a guard cannot work: exit 1.
    Problem,
}

#[derive(Serialize)]
pub struct Finding {
    pub check: String,
    pub verdict: Verdict,
    pub detail: String,
}

impl Finding {
    pub fn new(check: impl Into<String>, verdict: Verdict, detail: impl Into<String>) -> Self {
        Self { check: check.into(), verdict, detail: detail.into() }
    }
}

pub fn run(json: bool) -> Result<ExitCode> {
    let findings = enforcement().into_iter().chain(crate::agents::findings()).collect::<Vec<_>>();
    let line = |finding: &Finding| {
        let Finding { check, verdict, detail } = finding;
        let verdict = match verdict {
            Verdict::Ok => "ok",
            Verdict::Note => "note",
            Verdict::Problem => "PROBLEM",
        };
        let text = || Ok(terminal::safe(&format!("{verdict:<8}{check:<9}{detail}\n")));
        if json { terminal::json_line(finding) } else { text() }
    };
    terminal::print(findings.iter().map(line).collect::<Result<String>>()?)?;
    Ok(ExitCode::from(u8::from(findings.iter().any(|f| f.verdict == Verdict::Problem))))
}

fn enforcement() -> Vec<Finding> {
    let findings = Config::load().and_then(|config| {
        let options = Limits::default().options(String::new(), &config)?;
        let runs = [cap(&options), memory(&options), slots(&options), log(&options)];
        Ok(runs.into_iter().chain(crate::guards::findings(&config)).collect())
    });
    findings.unwrap_or_else(|why| vec![Finding::new("settings", Verdict::Problem, why.to_string())])
}

fn cap(options: &Options) -> Finding {
    // Slots that cannot exist: the trial neither waits for builds nor holds them up.
    let mut trial = Options::new("/dev/null", "");
    (trial.max, trial.test) = (Some(HOG_CAP), true);
    trial.runtime_dir.clone_from(&options.runtime_dir);
    #[expect(clippy::disallowed_methods, reason = "the run sets its limits")]
    let mut hog = Command::new("/bin/sh");
    hog.args(["-c", HOG]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());

    let (mut backend, why_not) = run::backend(options.runtime_dir.as_deref());
    let mut why_not = why_not.map(str::to_owned);
    let outcome = run::run(trial, hog, &Control::default(), &mut |event: Event| match event {
        Event::NoScope(error) => why_not = Some(error.to_string()),
        Event::Started(start) => backend = start.backend,
        _ => {}
    });
    let why_not = why_not.map(|why| format!(" ({why})")).unwrap_or_default();
    let by = if backend == Backend::Systemd { "a systemd scope" } else { "the watchdog" };
    let (verdict, detail) = match outcome {
        Ok(outcome) if outcome.hit_cap() => {
            (Verdict::Ok, format!("{by} stopped a test hog at its {HOG_CAP} cap{why_not}"))
        }
        Ok(_) => (Verdict::Problem, format!("a test hog was not stopped{why_not}")),
        Err(error) => (Verdict::Problem, format!("the test hog did not start: {error}")),
    };
    Finding::new("cap", verdict, detail)
}

fn memory(options: &Options) -> Finding {
    let Some(memory) = options.slots.status().memory else {
        return Finding::new(
            "memory",
            Verdict::Note,
            "it cannot be read, so caps may add up to more",
        );
    };
    let cap = options.max.map_or(default_cap(memory.total), |max| max.of(memory.total));
    let detail = format!("each build may use {} of {}", amount(cap), amount(memory.total));
    match cap <= memory.total {
        true => Finding::new("memory", Verdict::Ok, detail),
        false => Finding::new("memory", Verdict::Problem, detail + ", so none starts; lower `max`"),
    }
}

fn slots(Options { slots, .. }: &Options) -> Finding {
    let place = format!("{} in {}", slots.count, slots.dir.display());
    match slots.prepare() {
        Ok(()) => Finding::new("slots", Verdict::Ok, place),
        Err(error) => {
            Finding::new("slots", Verdict::Problem, format!("cannot create {place}: {error}"))
        }
    }
}

fn log(options: &Options) -> Finding {
    let Some(journal) = &options.journal else {
        return Finding::new("log", Verdict::Note, "runs are not logged; set HOME or BEE_HOME");
    };
    let path = journal.path().display();
    match journal.prepare() {
        Ok(()) => Finding::new("log", Verdict::Ok, path.to_string()),
        Err(error) => Finding::new("log", Verdict::Note, format!("cannot write {path}: {error}")),
    }
}
