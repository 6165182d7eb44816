//! Keeps builds from taking the machine down.
