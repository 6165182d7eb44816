//! The overnight loop.
