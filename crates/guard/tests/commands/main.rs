//! Reading shell lines, weighing their commands and deciding tool calls.
#![cfg(all(test, feature = "hook"))]

mod fuzz;
mod heavy;
mod hook;
mod shell;
