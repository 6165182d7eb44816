//! The guards as the user's config sets them up. Each has a module here and a row in [`GUARDS`].

mod kube;
mod labs;
mod model_server;
mod reads;
mod sessions;

use guard::hook::Policy;

pub use self::kube::Settings as KubeSettings;
pub use self::labs::Settings as LabSettings;
pub use self::model_server::Settings as ModelServerSettings;
pub use self::reads::preview as preview_reads;
pub use self::sessions::{GuideSettings, ReportSettings, report_check};
use crate::config::Config;
use crate::doctor::{Finding, Verdict};

struct Guard {
    name: &'static str,
    /// `None` if the guard is off. This runs on every tool call, so it looks nothing up.
    policy: fn(&Config) -> Option<Box<dyn Policy>>,
    /// For `doctor`: what the guard does here, or why it is off and how to turn it on.
    describe: fn(&Config) -> String,
    /// For `doctor`, where there is a policy: a note if it is idle, a problem if it cannot work.
    health: fn(&Config) -> Verdict,
}

impl Guard {
    const fn new(
        name: &'static str,
        policy: fn(&Config) -> Option<Box<dyn Policy>>,
        describe: fn(&Config) -> String,
    ) -> Self {
        Self { name, policy, describe, health: |_| Verdict::Ok }
    }
}

/// In the order in which they are asked.
const GUARDS: &[Guard] = &[
    Guard::new("labs", labs::policy, labs::describe),
    Guard::new("kube", kube::policy, kube::describe),
    Guard::new("model-server", model_server::policy, model_server::describe),
    Guard {
        health: sessions::health_of_questions,
        ..Guard::new("questions", sessions::questions, sessions::describe_questions)
    },
    Guard::new("messages", sessions::messages, sessions::describe_messages),
    Guard {
        health: sessions::health_of_reports,
        ..Guard::new("reports", sessions::reports, sessions::describe_reports)
    },
    // Last, so that a refused write does not count as the first.
    Guard::new("reads", reads::policy, reads::describe),
];

pub fn policies(config: &Config) -> Vec<Box<dyn Policy>> {
    GUARDS.iter().filter_map(|guard| (guard.policy)(config)).collect()
}

pub fn findings(config: &Config) -> Vec<Finding> {
    let finding = |Guard { name, policy, describe, health }: &Guard| {
        let verdict = policy(config).map_or(Verdict::Note, |_| health(config));
        let state = if verdict == Verdict::Note { "off" } else { "on" };
        Finding::new("guard", verdict, format!("{name} is {state}: {}", describe(config)))
    };
    GUARDS.iter().map(finding).collect()
}
