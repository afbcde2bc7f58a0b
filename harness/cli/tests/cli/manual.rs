//! The README and the manual tell the truth.

use std::path::{Path, PathBuf};

use fwdcheck_core::words::split_gnu;
use regex::Regex;
use rstest::rstest;
use walkdir::WalkDir;

use crate::gate::stdout;
use crate::run::Project;

/// Runs the console blocks of `page` in `folder`. `$ cat FILE` writes the file that it shows.
pub fn run_examples(page: &str, folder: &Path) {
    let page = std::fs::read_to_string(page).unwrap().replace("\\\n", "");
    let blocks = page.split("```console\n").skip(1);
    let blocks: String = blocks.map(|it| it.split("```").next().unwrap()).collect();
    let examples: Vec<_> = format!("\n{blocks}")
        .split("\n$ ")
        .skip(1)
        .map(str::to_owned)
        .collect();
    assert!(!examples.is_empty());
    let mut status = None;
    for example in examples {
        let (command, shown) = example.split_once('\n').unwrap_or((&example, ""));
        let (command, output) = command.split_once(" > ").unwrap_or((command, "output"));
        match &split_gnu(command)[..] {
            [echo, _] if echo == "echo" => assert_eq!(status, shown.trim().parse().ok()),
            [cat, file] if cat == "cat" => std::fs::write(folder.join(file), shown).unwrap(),
            [program, args @ ..] if program == "fwdcheck" => {
                let run = crate::fwdcheck().current_dir(folder).args(args).assert();
                status = run.get_output().status.code();
                assert_ne!(status, Some(2), "{command}");
                assert_shows(&stdout(&run), shown);
                std::fs::write(folder.join(output), stdout(&run)).unwrap();
            }
            _ => panic!("cannot run `{command}`"),
        }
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
        "docs/diagnose.md",
        "docs/gate.md",
        "docs/cases.md",
        "docs/toolchains.md"
    )]
    page: &str,
) {
    run_examples(page, &Project::with(&[]).path(""));
}

#[test]
fn the_example_of_a_case_passes() {
    let page = std::fs::read_to_string("docs/cases.md").unwrap();
    let project = Project::with(&[(
        "cases/quoting/whole.test",
        page.split("```\n").nth(1).unwrap(),
    )]);
    project
        .run("--update")
        .success()
        .stdout(predicates::str::contains("4 cases"));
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
    let help = |name: &str| stdout(&crate::fwdcheck().args(["help", name]).assert());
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
                assert!(
                    help.contains(flag),
                    "{}: {flag} in {}",
                    page.display(),
                    &found[0]
                );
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
