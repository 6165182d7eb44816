//! zzz
fn main() {}
