//! `beekeeper`, from the outside.

mod agents;
mod explain;
mod formats;
mod guards;
mod lease;
mod run;
mod sessions;
