//! The keeper and an agent's turn, with real processes.
//!
//! The keeper is the running executable, so these tests need a `main` of their own.
#![expect(clippy::unwrap_used, clippy::disallowed_methods, reason = "test code")]

mod keeper;
mod scene;
mod turn;

use libtest_mimic::{Arguments, Trial};

fn main() -> std::process::ExitCode {
    bee::process::intercept();
    scene::act_as_owner();
    let trials = keeper::TESTS.iter().chain(turn::TESTS).map(|&(name, test)| {
        Trial::test(name, move || {
            test(&scene::Scene::new());
            Ok(())
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
