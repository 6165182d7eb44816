//! The folder of jobs, and finding one in it.

use std::cmp::Reverse;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::error::{Error, Result, failed};
use super::job::Job;
use super::record::{self, Record};
use super::status::Status;

/// What a job's folder has before its name while it is filled, and while it is emptied.
pub(super) const STARTING: &str = ".starting-";
pub(super) const REMOVING: &str = ".removing-";
const ID_LEN: usize = 8;
const COARSEST_FILE_TIME: Duration = Duration::from_secs(2);

/// A folder of jobs. Logs of the `bgrun` extension in it are jobs too; all else is left alone.
#[derive(Debug, Clone)]
pub struct Store {
    pub(super) dir: PathBuf,
}

/// The jobs of a [`Store`] at one moment.
#[derive(Debug, Default)]
pub struct Listing {
    /// Oldest first.
    pub jobs: Vec<(Job, Status)>,
    /// Why any others cannot be read.
    pub errors: Vec<Error>,
}

/// What a folder's entry alone tells of a job, so that finding one does not read them all.
pub(super) struct Listed {
    pub file_name: String,
    pub is_folder: bool,
}

impl Listed {
    fn id(&self) -> Option<&str> {
        match self.is_folder {
            true => folder_id(&self.file_name),
            false => self.file_name.strip_suffix(".log"),
        }
    }

    fn may_be_named(&self, slug: &str) -> bool {
        match self.is_folder {
            true => self.file_name.get(ID_LEN + 1..) == Some(slug),
            false => self.file_name.starts_with(slug),
        }
    }
}

impl Store {
    /// The folder is made by the first job.
    pub fn new(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into() }
    }

    /// Every job, and how it is doing.
    pub fn list(&self) -> Result<Listing> {
        let mut listing = Listing::default();
        for listed in self.entries()? {
            match self.load(&listed).map(|job| job.and_then(|job| Ok((job.status()?, job)))) {
                Some(Ok((status, job))) => listing.jobs.push((job, status)),
                // One that was cleaned away meanwhile is no error.
                Some(Err(error)) if self.dir.join(&listed.file_name).exists() => {
                    listing.errors.push(error);
                }
                _ => {}
            }
        }
        listing.jobs.sort_by_key(|(job, _)| job.started);
        Ok(listing)
    }

    /// The job with this id or name, or else with an id that begins so.
    pub fn find(&self, query: &str, from: &Path) -> Result<Option<Job>> {
        if let Some(job) = self.find_exact(query, from)? {
            return Ok(Some(job));
        }
        let begins = |id: &str| !query.is_empty() && id.starts_with(query);
        let mut jobs = self.load_where(&self.entries()?, |it| it.id().is_some_and(begins))?;
        if jobs.len() > 1 { Err(ambiguous(query, jobs)) } else { Ok(jobs.pop()) }
    }

    /// The job with this id or name.
    ///
    /// Names repeat, across projects too. A name means the newest job among those started closest
    /// above the folder `from`; if there is none, its jobs must all be of one folder.
    pub fn find_exact(&self, query: &str, from: &Path) -> Result<Option<Job>> {
        let entries = self.entries()?;
        if let Some(job) = self.load_where(&entries, |it| it.id() == Some(query))?.pop() {
            return Ok(Some(job));
        }
        let mut jobs = self.named(&entries, query, from)?;
        let closeness = |job: &Job| {
            job.dir.as_ref().filter(|dir| from.starts_with(dir)).map(|dir| dir.as_os_str().len())
        };
        jobs.sort_by_key(|job| (closeness(job), job.started));
        match jobs.last() {
            Some(best) if closeness(best).is_none() && jobs.iter().any(|it| it.dir != best.dir) => {
                Err(ambiguous(query, jobs))
            }
            _ => Ok(jobs.pop()),
        }
    }

    /// The jobs called `name`, except those too old to matter beside one started in `from`. An
    /// agent polls by a name that it may have given hundreds of times.
    fn named(&self, entries: &[Listed], name: &str, from: &Path) -> Result<Vec<Job>> {
        let slug = slug(name);
        // A job's folder is filled once it has started, so it is no older than the job.
        let touched = |it: &Listed| fs::metadata(self.dir.join(&it.file_name))?.modified();
        let candidates = entries.iter().filter(|it| it.may_be_named(&slug));
        let mut candidates: Vec<_> =
            candidates.flat_map(|it| touched(it).map(|at| (at, it))).collect();
        candidates.sort_by_key(|&(touched, _)| Reverse(touched));
        let (mut jobs, mut newest_here) = (Vec::new(), None);
        for (touched, listed) in candidates {
            if newest_here.is_some_and(|started| touched + COARSEST_FILE_TIME < started) {
                break;
            }
            let job = self.load(listed).transpose()?;
            if let Some(job) = job.filter(|job| job.name.as_deref() == Some(name)) {
                let is_here = job.dir.as_deref() == Some(from);
                newest_here = newest_here.max(is_here.then_some(job.started));
                jobs.push(job);
            }
        }
        Ok(jobs)
    }

    /// The job whose log is at `path`, which must be canonical.
    pub fn owner_of(&self, path: &Path) -> Option<Job> {
        let within = path.strip_prefix(self.dir.canonicalize().ok()?).ok()?;
        let file_name = within.iter().next()?.to_str()?.to_owned();
        let is_folder = within != Path::new(&file_name);
        let job = self.load(&Listed { file_name, is_folder })?.ok()?;
        job.log.ends_with(within).then_some(job)
    }

    /// A new id, and the folder for a job that has it.
    pub(super) fn new_folder(&self, name: Option<&str>) -> Result<(String, PathBuf)> {
        let entries = self.entries()?;
        loop {
            let id = format!("{:0ID_LEN$x}", fastrand::u32(..));
            // A model would pass an id of digits alone as a number.
            let is_word = id.starts_with(char::is_alphabetic);
            if is_word && entries.iter().all(|it| it.id() != Some(&id)) {
                let file_name = name.map_or(id.clone(), |name| format!("{id}-{}", slug(name)));
                return Ok((id, self.dir.join(file_name)));
            }
        }
    }

    /// Links are left out: a job is never anywhere else.
    pub(super) fn entries(&self) -> Result<Vec<Listed>> {
        let entries = match fs::read_dir(&self.dir) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(failed("list", &self.dir))?,
        };
        let listed = |entry: fs::DirEntry| {
            let kind = entry.file_type().ok().filter(|kind| kind.is_dir() || kind.is_file())?;
            let file_name = entry.file_name().into_string().ok()?;
            Some(Listed { file_name, is_folder: kind.is_dir() })
        };
        Ok(entries.flatten().filter_map(listed).collect())
    }

    fn load_where(&self, entries: &[Listed], keep: impl Fn(&Listed) -> bool) -> Result<Vec<Job>> {
        entries.iter().filter(|it| keep(it)).filter_map(|it| self.load(it)).collect()
    }

    fn load(&self, listed: &Listed) -> Option<Result<Job>> {
        let (id, path) = (listed.id()?, self.dir.join(&listed.file_name));
        if !listed.is_folder {
            return Job::of_bgrun(id, path).map(Ok);
        }
        record::is_job(&path).then(|| Ok(Job::new(id, &path, Record::read(&path)?)))
    }
}

/// The id in the name of a job's folder, `<id>` or `<id>-<slug>`.
pub(super) fn folder_id(file_name: &str) -> Option<&str> {
    let id = file_name.split('-').next()?;
    (id.len() == ID_LEN && id.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(id)
}

/// The path of a job's folder while it is [`STARTING`] or [`REMOVING`].
pub(super) fn in_stage(folder: &Path, stage: &str) -> PathBuf {
    folder.with_file_name(format!("{stage}{}", folder.file_name().unwrap_or_default().display()))
}

/// A name as part of a file's name.
fn slug(name: &str) -> String {
    name.chars().take(60).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect()
}

fn ambiguous(query: &str, jobs: Vec<Job>) -> Error {
    let ids = jobs.into_iter().rev().map(|job| job.id).collect();
    Error::Ambiguous { query: query.to_owned(), ids }
}
