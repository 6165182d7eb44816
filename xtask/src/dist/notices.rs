//! The licences of the crates that are linked into the programs.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::process::Checked;
use crate::workspace::{PROGRAMS_PACKAGE, Workspace, host};

/// Each crate with its licence, and then each distinct licence file once.
pub fn collect(workspace: &Workspace) -> Result<String> {
    let linked = workspace.linked(&format!("-p {PROGRAMS_PACKAGE}"))?;
    let metadata = format!("metadata --locked --format-version=1 --filter-platform {}", host()?);
    let metadata: Value = workspace.cargo(&metadata).read()?.parse()?;

    let mut list = "The programs contain these crates.\n\n".to_owned();
    let mut texts = BTreeMap::<String, Vec<&str>>::new();
    for package in metadata["packages"].as_array().context("no packages")? {
        let [name, version, licence, manifest] = ["name", "version", "license", "manifest_path"]
            .map(|field| package[field].as_str().unwrap_or_default());
        if package["source"].is_null() || !linked.contains(&(name.into(), version.into())) {
            continue;
        }
        list += &format!("{name} {version}: {licence}\n");
        for file in fs::read_dir(Path::new(manifest).with_file_name(""))?.flatten() {
            let title = file.file_name().to_string_lossy().to_lowercase();
            let is_notice = ["licen", "copying", "notice"].iter().any(|it| title.starts_with(it));
            if is_notice && file.path().is_file() {
                let text = String::from_utf8_lossy(&fs::read(file.path())?).trim().to_owned();
                texts.entry(text).or_default().push(name);
            }
        }
    }
    let sections =
        texts.iter().map(|(text, names)| format!("\n=== {}\n\n{text}\n", names.join(", ")));
    Ok(list + &sections.collect::<String>())
}
