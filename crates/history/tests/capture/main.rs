//! Capture, through the public API, on real files and real git.
#![cfg(test)]

mod blame;
#[path = "../common/mod.rs"]
mod common;
mod crashes;
mod edits;
mod files;
mod heads;
mod ignored;
mod lending;
mod model;
mod support;
mod turns;
mod workspaces;
