//! `beekeeper`, from the outside.
