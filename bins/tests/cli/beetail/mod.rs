//! `beetail`, from the outside.

mod jobs;
mod reading;
