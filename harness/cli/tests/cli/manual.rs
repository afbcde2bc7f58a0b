//! The README and the manual tell the truth.

use std::path::PathBuf;

use fwdcheck_trace::words::split_gnu;
use predicates::str::contains;
use regex::Regex;
use walkdir::WalkDir;

use crate::fwdcheck;

#[test]
fn the_readme_shows_what_check_prints() {
    let readme = include_str!("../../../../README.md");
    let (_, example) = readme.split_once("```console\n$ fwdcheck ").unwrap();
    let (command, rest) = example.split_once("\n…\n").unwrap();
    let (shown, _) = rest.split_once("```").unwrap();
    fwdcheck()
        .args(split_gnu(&command.replace("\\\n", "")))
        .assert()
        .code(1)
        .stdout(contains(shown));
}

#[test]
fn every_link_leads_to_a_file() {
    let link = Regex::new(r"\]\(([^)#:]+)(#[^)]*)?\)").unwrap();
    let docs = WalkDir::new("docs")
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let pages = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    for page in pages.chain([PathBuf::from("README.md")]) {
        for found in link.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
            assert!(
                page.with_file_name(&found[1]).exists(),
                "{}: {}",
                page.display(),
                &found[0]
            );
        }
    }
}
