//! Getting hold of the content of the files that a walk found new or changed.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;

use gix::ObjectId;
use rayon::prelude::*;
use rustix::fs::{FileType, Stat};

use super::{Unread, Visit};
use crate::capture::Limits;
use crate::capture::item::{Content, Item, as_path};
use crate::capture::repo::Lender;
use crate::capture::snapshot::Node;
use crate::capture::stamp::permissions;
use crate::tree::Tree;
use crate::{Blob, Error, FileState, Loss, Packed, Result, Transaction};

/// Asking git what it holds costs more than copying this many files or bytes.
const FEW_FILES: usize = 32;
const FEW_BYTES: u64 = 2 << 20;
/// Files up to this size are packed on every core, a batch at a time. Larger ones are streamed.
const SMALL: u64 = 256 << 10;
const BATCH: usize = 64;

/// A file whose item has no content yet.
pub(super) struct Job {
    path: Vec<u8>,
    /// Its visit, and its place among that folder's entries.
    at: (usize, usize),
    size: u64,
    was_known: bool,
    item: Item,
}

impl Job {
    fn finish(&self, visits: &mut [Visit], item: Item) {
        visits[self.at.0].folder.entries[self.at.1].node = Node::File(item);
    }
}

/// Settles the files that are too large or that git holds, and returns the rest, the most needed
/// first.
pub(super) fn to_copy(visits: &mut [Visit], limits: Limits) -> Vec<Job> {
    let mut by_repo = BTreeMap::<_, Vec<_>>::new();
    for (at, visit) in visits.iter_mut().enumerate() {
        let repo = visit.repo.as_ref().map(|repo| repo.checkout.prefix.clone());
        by_repo.entry(repo).or_default().push((at, visit));
    }
    let mut jobs = Vec::new();
    for mut visits in by_repo.into_values() {
        let unread = || visits.iter().flat_map(|(_, visit)| &visit.unread);
        let bytes: u64 =
            unread().map(Unread::size).filter(|&size| limits.allows_file(size, false)).sum();
        let repo =
            visits[0].1.repo.clone().filter(|_| unread().count() > FEW_FILES || bytes > FEW_BYTES);
        if let Some(lender) = repo.as_deref().and_then(Lender::new) {
            jobs.par_extend(
                visits
                    .par_iter_mut()
                    .map_init(
                        || lender.objects(),
                        |objects, (at, visit)| {
                            sort_out(*at, visit, limits, |path, stat| {
                                lender.blob(objects, path, stat)
                            })
                        },
                    )
                    .flatten_iter(),
            );
        } else {
            jobs.extend(
                visits.iter_mut().flat_map(|(at, visit)| sort_out(*at, visit, limits, |_, _| None)),
            );
        }
    }
    jobs.sort_by_key(|job| (!job.was_known, job.item.private, job.size));
    jobs
}

fn sort_out(
    at: usize,
    visit: &mut Visit,
    limits: Limits,
    borrow: impl Fn(&[u8], &Stat) -> Option<ObjectId>,
) -> Vec<Job> {
    let mut jobs = Vec::new();
    for file in std::mem::take(&mut visit.unread) {
        let entry = &mut visit.folder.entries[file.position];
        let Node::File(item) = &mut entry.node else { continue };
        let (path, size) = ([&visit.prefix, &entry.name[..]].concat(), file.size());
        if !limits.allows_file(size, item.private) {
            item.content = Loss::TooLarge { size }.into();
        } else if FileType::from_raw_mode(file.stat.st_mode).is_file()
            && let Some(id) = borrow(&path, &file.stat)
        {
            item.content = Content::Lent { id, mode: permissions(&file.stat) };
        } else {
            jobs.push(Job {
                path,
                at: (at, file.position),
                size,
                was_known: file.was_known,
                item: item.clone(),
            });
        }
    }
    jobs
}

/// How many of `jobs`, from the first, one snapshot may copy.
pub(super) fn allowed(jobs: &[Job], limits: Limits) -> usize {
    let mut total = 0;
    let fits = |(files, job): &(u64, &Job)| {
        total += job.size;
        limits.allows_copying(*files, total)
    };
    (1..).zip(jobs).take_while(fits).count()
}

pub(super) fn copy(tx: &Transaction<'_>, jobs: &[Job], visits: &mut [Visit]) -> Result<()> {
    // A few files are not worth threads, and one that the store has is then not packed at all.
    let (small, large): (Vec<_>, Vec<_>) =
        jobs.iter().partition(|job| job.size <= SMALL && jobs.len() >= FEW_FILES);
    let tree = &tx.tree;
    let pack = |job: &&Job| {
        let mut packed = None;
        let item = fill(tree, &job.path, job.item.clone(), |file| {
            let mut bytes = Vec::with_capacity(job.size as usize);
            file.take(job.size).read_to_end(&mut bytes).map_err(Error::Stream)?;
            Ok(packed.insert(Packed::new(&bytes)).blob())
        })?;
        Ok((item, packed))
    };
    for batch in small.chunks(BATCH) {
        let read: Result<Vec<_>> = batch.par_iter().map(pack).collect();
        for (job, (item, packed)) in batch.iter().zip(read?) {
            packed.map(|packed| tx.put_packed(&packed)).transpose()?;
            job.finish(visits, item);
        }
    }
    for job in large {
        let item =
            fill(tree, &job.path, job.item.clone(), |file| tx.put_reader(file.take(job.size)))?;
        job.finish(visits, item);
    }
    Ok(())
}

/// Gives `item` the content at `path`. Its stamp is older than the content, so a write meanwhile
/// shows next time.
pub(in crate::capture) fn fill(
    tree: &Tree,
    path: &[u8],
    mut item: Item,
    store: impl FnOnce(&File) -> Result<Blob>,
) -> Result<Item> {
    match tree.look(as_path(path), store).map(|found| found.into_state()) {
        Ok(FileState::Absent) => item = Item::default(),
        Ok(state) => item.content = Content::Own(state),
        Err(Error::Io { .. } | Error::Stream(_)) => {
            item.content = Loss::Unreadable.into();
            item.stamp.settled = false;
        }
        Err(error) => return Err(error),
    }
    Ok(item)
}
