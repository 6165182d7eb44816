//! `beekeeper`, from the outside.

mod agents;
mod explain;
mod run;
