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
}

/// In the order in which they are asked.
const GUARDS: &[Guard] = &[
    Guard { name: "labs", policy: labs::policy, describe: labs::describe },
    Guard { name: "kube", policy: kube::policy, describe: kube::describe },
    Guard { name: "model-server", policy: model_server::policy, describe: model_server::describe },
    Guard { name: QUESTIONS, policy: sessions::questions, describe: sessions::describe_questions },
    Guard { name: "messages", policy: sessions::messages, describe: sessions::describe_messages },
    Guard { name: "reports", policy: sessions::reports, describe: sessions::describe_reports },
    // Last, so that a refused write does not count as the first.
    Guard { name: "reads", policy: reads::policy, describe: reads::describe },
];
/// Its policy is always there, since a guide's session may start at any time.
const QUESTIONS: &str = "questions";

pub fn policies(config: &Config) -> Vec<Box<dyn Policy>> {
    GUARDS.iter().filter_map(|guard| (guard.policy)(config)).collect()
}

pub fn findings(config: &Config) -> Vec<Finding> {
    let finding = |Guard { name, policy, describe }: &Guard| {
        let is_on = policy(config).is_some() && (*name != QUESTIONS || sessions::has_guide(config));
        let (verdict, state) = if is_on { (Verdict::Ok, "on") } else { (Verdict::Note, "off") };
        Finding::new("guard", verdict, format!("{name} is {state}: {}", describe(config)))
    };
    GUARDS.iter().map(finding).collect()
}
