//! Black-box tests of the programs: real git and real processes, each test in its own sandbox.

#![cfg(test)]

#[cfg(feature = "beehist")]
mod beehist;
#[cfg(feature = "beekeeper")]
mod beekeeper;
#[cfg(feature = "beetail")]
mod beetail;
#[cfg(feature = "beewatch")]
mod beewatch;
#[cfg_attr(not(all(feature = "zzz", feature = "beetail")), allow(dead_code, unused_imports))]
mod support;
#[cfg(feature = "zzz")]
mod zzz;
