//! The store and undo, through the public API, on real files and real git.
#![cfg(test)]

mod bytes;
#[path = "../common/mod.rs"]
mod common;
mod crashes;
mod formats;
mod git;
mod listing;
mod merging;
#[cfg(feature = "capture")]
mod model;
mod recovery;
mod retention;
mod staleness;
mod support;
