//! Reading shell lines, weighing their commands and deciding tool calls.
#![cfg(test)]
#![cfg(feature = "hook")]

mod fuzz;
mod heavy;
mod hook;
mod policies;
mod reads;
mod sessions;
mod shell;
