//! Reads logs so that an agent never pays twice for a line, and never misses one.

mod capped;
mod chunks;
mod digest;
mod error;
mod follow;
mod gap;
mod log;
mod pattern;
mod text;

pub use capped::CappedWriter;
pub use digest::{Digest, DigestLine};
pub use error::{Error, Result};
pub use follow::{Entry, Position};
pub use log::Log;
pub use pattern::{Pattern, Syntax};
pub use text::{Screen, display};
