//! What the programs share. This library is private to the package.

pub mod agent;
pub mod process;
