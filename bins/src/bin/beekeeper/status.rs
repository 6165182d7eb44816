//! `beekeeper status`: the slots, the queue and the memory, now.

use std::process::ExitCode;

use bee::failure::Result;
use bee::terminal;
use guard::run::Backend;
use guard::slots::{Status, default_cap};
use serde::Serialize;

use crate::config::Config;
use crate::run::{Limits, talk};

#[derive(Serialize)]
struct Report {
    backend: Backend,
    /// What a run would ask for.
    cap: Option<u64>,
    #[serde(flatten)]
    status: Status,
}

pub fn run(json: bool) -> Result<ExitCode> {
    let options = Limits::default().options(String::new(), &Config::load()?)?;
    let status = options.slots.status();
    let total = status.memory.map(|memory| memory.total);
    let report = Report {
        backend: guard::run::backend(options.runtime_dir.as_deref()).0,
        cap: total.map(|total| options.max.map_or(default_cap(total), |max| max.of(total))),
        status,
    };
    terminal::print(if json { terminal::json_line(&report)? } else { render(&report) })?;
    Ok(ExitCode::SUCCESS)
}

fn render(Report { backend, cap, status }: &Report) -> String {
    let mut lines = vec![format!("backend  {backend}")];
    lines.extend(status.memory.zip(*cap).map(|(memory, cap)| {
        let [free, total, claimed, cap] =
            [memory.available, memory.total, status.claimed, cap].map(amount);
        format!("memory   {free} of {total} free; builds may still claim {claimed}\ncap      {cap}")
    }));
    lines.extend(status.slots.iter().map(|slot| {
        let holder = if slot.held { talk::holder_of(slot) } else { "free".to_owned() };
        let live = slot.live.as_ref().map(|live| {
            let (used, peak) = (amount(live.used), amount(live.peak));
            format!("\n         uses {used}, peak {peak}, under {}", live.backend)
        });
        format!("slot {:<4}{holder}{}", slot.number, live.unwrap_or_default())
    }));
    let waiters = status.queue.iter().zip(1..);
    lines.extend(waiters.map(|(waiter, n)| format!("queue {n:<3}{}", talk::describe(waiter))));
    lines.extend(status.queue.is_empty().then(|| "queue    empty".to_owned()));
    lines.join("\n") + "\n"
}

/// `512 MiB`, `9.4 GiB`.
pub fn amount(bytes: u64) -> String {
    match bytes >> 20 {
        mib @ ..1024 => format!("{mib} MiB"),
        mib => format!("{:.1} GiB", mib as f64 / 1024.0),
    }
}
