//! Keeps builds from taking the machine down.

#[cfg(feature = "hook")]
pub mod heavy;
#[cfg(feature = "hook")]
pub mod hook;
#[cfg(feature = "hook")]
pub mod shell;
