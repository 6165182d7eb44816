//! Capture, through the public API, on real files and real git.
#![cfg(test)]

mod blame;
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
