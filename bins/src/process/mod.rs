//! Supervision of child processes: none outlives its command, or the program that started it.
//!
//! A program calls [`intercept`] first in `main`, and starts commands behind [`Keeper::prefix`].

mod awake;
mod brood;
mod family;
mod keep;
mod keeper;
mod marker;
mod os;
mod spawn;

pub use awake::StayAwake;
pub use brood::Brood;
pub use keep::intercept;
pub use keeper::Keeper;
pub(crate) use keeper::Kept;
pub use spawn::find_on_path;
