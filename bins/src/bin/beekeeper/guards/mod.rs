//! The guards as the user's config sets them up. Each has a module here and a row in [`GUARDS`].

mod labs;

use guard::hook::Policy;

pub use self::labs::Settings as LabSettings;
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
const GUARDS: &[Guard] = &[Guard { name: "labs", policy: labs::policy, describe: labs::describe }];

pub fn policies(config: &Config) -> Vec<Box<dyn Policy>> {
    GUARDS.iter().filter_map(|guard| (guard.policy)(config)).collect()
}

pub fn findings(config: &Config) -> Vec<Finding> {
    let finding = |Guard { name, policy, describe }: &Guard| {
        let (verdict, state) =
            if policy(config).is_some() { (Verdict::Ok, "on") } else { (Verdict::Note, "off") };
        Finding::new("guard", verdict, format!("{name} is {state}: {}", describe(config)))
    };
    GUARDS.iter().map(finding).collect()
}
