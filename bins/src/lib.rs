//! What the programs share. This library is private to the package.

pub mod agent;
pub mod failure;
pub mod hooks;
pub mod install;
#[cfg(feature = "mcp")]
pub mod mcp;
pub mod places;
pub mod process;
pub mod settings;
pub mod signals;
pub mod terminal;
pub mod units;
