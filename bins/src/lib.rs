//! What the programs share. This library is private to the package.

pub mod agent;
pub mod cli;
pub mod failure;
#[cfg(feature = "full-screen")]
pub mod full_screen;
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
