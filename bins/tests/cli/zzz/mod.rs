//! The overnight loop, as its user meets it.

mod fixture;

mod agents;
mod checks;
mod claude;
mod crashes;
mod endings;
mod full_disk;
mod hooks;
mod ignored;
mod iterations;
mod metric;
mod misbehaviour;
mod model;
mod morning;
mod processes;
mod pushing;
mod refusals;
mod reporting;
mod repositories;
mod resuming;
mod rollback;
mod settings;
mod signals;
mod steering;
mod stored_runs;
mod tasks;
