//! `beetail`, from the outside.
