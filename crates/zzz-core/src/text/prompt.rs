//! The prompt of a turn. Every part but the objective is capped, so its size stays flat.

use std::fmt::{self, Display};

use super::shorten;
use crate::store::Note;
use crate::{Goal, Run};

const NOTE_BYTES: usize = 2000;
const FAILURE_BYTES: usize = 6500;

/// What happened just before this turn.
#[derive(Clone, Debug)]
pub(crate) enum Situation {
    Fresh,
    /// The last attempt was rolled back for this reason.
    AfterFailure(String),
    /// The work in the tree was refused for this reason.
    Repair {
        report: String,
        objection: String,
    },
}

pub(crate) struct Prompt<'a> {
    pub run: &'a Run,
    pub iter: u32,
    pub notes: &'a [&'a str],
    pub operator_notes: &'a [Note],
    pub situation: &'a Situation,
    /// A usage limit cut the previous turn short.
    pub cut_short: bool,
}

impl Display for Prompt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let task = self.run.current_task().map(|at| &self.run.tasks[at]);
        writeln!(
            f,
            "You are iteration {} of an unattended loop in this repository. Nobody can answer \
             questions.\n\n# Objective\n\n{}\n",
            self.iter,
            task.map_or(&self.run.objective, |task| &task.text).trim()
        )?;
        if task.is_some() {
            writeln!(
                f,
                "That is one item of a checklist, and DONE and BLOCKED speak of it alone. If the checklist is in this repository, tick the item once it is done. The whole list is for:\n\n{}\n",
                self.run.objective.trim()
            )?;
        }
        if let Some(folder) = &self.run.started_in {
            writeln!(f, "The objective was written in the folder {folder}.\n")?;
        }
        if !self.notes.is_empty() {
            writeln!(f, "# Notes from earlier iterations\n")?;
            for section in self.notes {
                writeln!(f, "{}\n", shorten(section.trim_end(), NOTE_BYTES))?;
            }
        }
        self.write_scores(f)?;
        self.write_situation(f)?;
        for Note { text: note, .. } in self.operator_notes {
            writeln!(f, "# Note from the operator\n\n{note}\n")?;
        }
        self.write_rules(f)
    }
}

impl Prompt<'_> {
    fn write_scores(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Some(metric), Some(scores)) = (&self.run.config.metric, &self.run.scores) else {
            return Ok(());
        };
        let better = if metric.goal == Goal::Minimize { "lower" } else { "higher" };
        writeln!(f, "# Score\n\nThe score is the last number printed by: {}", metric.command)?;
        writeln!(f, "It began at {}, and the best so far is {}.", scores.baseline, scores.best)?;
        let margin = if metric.min_gain > 0.0 {
            format!(" by at least {}", metric.min_gain)
        } else {
            String::new()
        };
        writeln!(
            f,
            "A step is kept only if it scores {better}{margin}. Do not game the measurement."
        )?;
        if let Some(target) = metric.target {
            writeln!(f, "The target is {target}.")?;
        }
        for (step, score) in &scores.tried {
            writeln!(f, "- Tried, and rolled back with {score}: {step}")?;
        }
        writeln!(f)
    }

    fn write_situation(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.situation {
            Situation::Fresh => {}
            Situation::AfterFailure(reason) => writeln!(
                f,
                "# The last attempt failed\n\nIts changes were rolled back. Do not repeat the \
                 mistake. The reason:\n\n{}\n",
                shorten(reason, FAILURE_BYTES)
            )?,
            Situation::Repair { report, objection } => writeln!(
                f,
                "# Repair this iteration's work\n\nThe work is still in the tree, and was \
                 reported as:\n\n{}\n\nIt cannot be committed:\n\n{}\n\nMend that and start \
                 nothing new, or all of it is rolled back. Your final message replaces the \
                 report above, so describe the whole step.\n",
                shorten(report, NOTE_BYTES),
                shorten(objection, FAILURE_BYTES)
            )?,
        }
        if self.cut_short {
            writeln!(
                f,
                "# The previous turn was cut short\n\nAny uncommitted changes in the tree are its \
                 unfinished work. Finish them or undo them.\n"
            )?;
        }
        Ok(())
    }

    fn write_rules(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "# Rules\n\n\
             - Make one small, complete step towards the objective, verify it, and stop.\n\
             - Leave your changes uncommitted: the loop commits them. Do not push, switch branch, \
             stash, or touch ignored files that you did not create.\n\
             - Background processes end with your turn."
        )?;
        if let Some(check) = &self.run.config.check {
            writeln!(f, "- The step is kept only if this command passes: {check}")?;
        }
        if !self.run.config.protect.is_empty() {
            writeln!(f, "- The step fails if it changes: {}", self.run.config.protect.join(", "))?;
        }
        writeln!(
            f,
            "- Your final message becomes the commit message and the note for later iterations. \
             Begin it with a conventional commit subject of at most 70 characters, then say \
             briefly what you learned and what should come next.\n\
             - If the whole objective is met, not just this step, make the last line \
             `DONE: <why>`. If you cannot go on without a person, make it `BLOCKED: <why>`, and \
             your changes are set aside."
        )
    }
}
