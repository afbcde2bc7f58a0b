//! The README and the manual tell the truth.

use std::path::PathBuf;

use predicates::str::contains;
use regex::Regex;
use rstest::rstest;
use walkdir::WalkDir;

use crate::shell;
use crate::support::{Printed, Project, fwdcheck};

/// Runs the console blocks of `page` in an empty folder, as they are written.
fn run_examples(page: &str, needs_compiler: bool) {
    let project = Project::new();
    let page = std::fs::read_to_string(page).unwrap();
    let blocks = page.split("```console\n").skip(1);
    let blocks: String = blocks.map(|it| it.split("```").next().unwrap()).collect();
    let blocks = format!("\n{blocks}");
    let examples = Vec::from_iter(blocks.split("\n$ ").skip(1).map(|it| format!("{it}\n")));
    assert!(!examples.is_empty());
    let command = Regex::new(r"\A.*<<'END'.*\n(?s:.*?)\nEND\n|\A(?:.*\\\n)*.*\n").unwrap();
    let mut status = 0;
    for example in examples {
        let (command, shown) = example.split_at(command.find(&example).unwrap().end());
        let script = format!("(exit {status}); {command}");
        let output = shell::run(&project, &script, needs_compiler);
        status = output.status.code().unwrap();
        assert!(
            status == 0 || (status == 1 && command.contains("fwdcheck ")),
            "{command}{output:?}"
        );
        assert_shows(&String::from_utf8_lossy(&output.stdout), shown);
    }
}

/// The lines must come in order, whatever their counts: the suite may grow.
fn assert_shows(output: &str, shown: &str) {
    let counts = Regex::new(r"\b\d+ (cases?|passed|failed|not judged|of)\b|\(\S+ s\)").unwrap();
    let loose = |line: &str| counts.replace_all(line, "N").trim_end().to_owned();
    let lines: Vec<_> = output.lines().map(loose).collect();
    let mut rest = &lines[..];
    for line in shown.lines().filter(|it| !["", "…"].contains(&it.trim())) {
        let at = rest.iter().position(|it| *it == loose(line));
        let at = at.unwrap_or_else(|| panic!("no `{line}` in its place in:\n{output}"));
        // Groups of one kind are sorted by size, so only their headings keep their order.
        if !line.starts_with(' ') {
            rest = &rest[at + 1..];
        }
    }
}

#[rstest]
fn the_examples_print_what_they_show(
    #[values(
        "README.md",
        "docs/gate-a-compiler.md",
        "docs/diagnose.md",
        "docs/cases.md",
        "docs/toolchains.md"
    )]
    page: &str,
) {
    run_examples(page, false);
}

#[rstest]
#[ignore = "needs CMake, DPC++ 2025.3 in FWDCHECK_ICPX and ocloc in FWDCHECK_OCLOC"]
fn the_walk_throughs_run_as_written(
    #[values("docs/fix-a-build.md", "docs/check-a-wheel.md")] page: &str,
) {
    run_examples(page, true);
}

#[test]
fn the_example_of_a_case_passes() {
    let page = std::fs::read_to_string("docs/cases.md").unwrap();
    let case = page.split("```\n").nth(1).unwrap();
    Project::with(&[("cases/quoting/whole.test", case)])
        .run("--update")
        .success()
        .stdout(contains("4 cases"));
}

fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let docs = WalkDir::new("docs")
        .into_iter()
        .map(|it| it.unwrap().into_path());
    let pages = docs.filter(|path| path.extension().is_some_and(|it| it == "md"));
    let read = |page: PathBuf| (page.clone(), std::fs::read_to_string(page).unwrap());
    pages.chain(["README.md".into()]).map(read)
}

/// Those that need a real compiler are not run.
#[test]
fn every_shown_command_has_its_flags() {
    let command = Regex::new(r"(?m)(?:^ *|`|\$ )fwdcheck ([a-z-]+)( [^`\n#]*)?").unwrap();
    let help = |name: &str| fwdcheck(&format!("help {name}")).printed();
    let is_prose = |whole: &str| whole.starts_with("fwdcheck") && !whole.contains(" --");
    for (page, text) in pages() {
        for found in command.captures_iter(&text).filter(|it| !is_prose(&it[0])) {
            let name = found.get(1).unwrap().as_str();
            let words = found.get(2).map_or("", |it| it.as_str()).split(' ');
            let flags = words
                .take_while(|it| *it != "--")
                .filter(|it| it.starts_with("--"));
            let help = help(name.trim_start_matches("--"));
            for flag in flags.chain(["Usage"]) {
                assert!(help.contains(flag), "{page:?}: {flag} in {}", &found[0]);
            }
        }
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([^)#:]*)(?:#([^)]*))?\)").unwrap();
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase();
        words.replace(' ', "-").replace(['`', ':', '\''], "")
    };
    for (page, text) in pages() {
        for found in link.captures_iter(&text) {
            let file = match &found[1] {
                "" => page.clone(),
                file => page.with_file_name(file),
            };
            let has_heading = |name: regex::Match| {
                let text = std::fs::read_to_string(&file).unwrap();
                let mut headings = text.lines().filter(|it| it.starts_with('#'));
                headings.any(|it| anchor(it) == name.as_str())
            };
            let holds = file.exists() && found.get(2).is_none_or(has_heading);
            assert!(holds, "{}: {}", page.display(), &found[0]);
        }
    }
}
