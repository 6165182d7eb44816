//! `beetail`, from the outside.

mod reading;
