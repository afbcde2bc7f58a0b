//! GitHub Actions: annotations, and the job summary in Markdown.

use std::collections::HashSet;
use std::io::{self, Write};

use fwdcheck_runner::{CaseResult, Status};
use fwdcheck_system::home;

use crate::Overview;
use crate::overview::{Unjudged, in_words, sections};
use crate::text::{clipped, counted, is_web_address, printable, spans};

/// Past this many, single cases get no annotation: GitHub would drop it.
const MAX_ANNOTATIONS: usize = 50;
/// Half of GitHub's 1 MiB for a step, which may hold other text too.
const MAX_SUMMARY_BYTES: usize = 512 << 10;
const MAX_ROWS: usize = 100;

/// Writes workflow commands. GitHub shows only the first few, so each group gets one before any
/// further case does.
pub fn write_annotations(out: &mut impl Write, overview: &Overview<'_>) -> io::Result<()> {
    for gap in overview.gaps {
        writeln!(out, "::error title=Incomplete results::{}", data(gap))?;
    }
    for blind_spot in overview.blind_spots() {
        writeln!(out, "::error title=Nothing judged::{}", data(&blind_spot))?;
    }
    let mut annotated = HashSet::new();
    for group in overview.triage.groups() {
        let (case, count) = (group.cases[0], counted(group.cases.len(), "case"));
        let title = format!("{count}: {}", group.title);
        let (heading, id) = (group.kind.heading(), group.id);
        let mut text = format!("{heading}, group {id}\n{}", group.example);
        text.extend((group.also.iter()).map(|it| format!("\n{}: {}", it.title, it.example)));
        annotate(out, case, &title, text.trim_end())?;
        annotated.insert((&case.toolchain, &case.id));
    }
    let others = (overview.failing()).filter(|it| !annotated.contains(&(&it.toolchain, &it.id)));
    for case in others.take(MAX_ANNOTATIONS.saturating_sub(annotated.len())) {
        let reason = case.reason.as_deref().unwrap_or_default();
        annotate(out, case, &case.id, reason)?;
    }
    let warned = (overview.results.iter()).flat_map(|it| it.warnings.iter().map(move |w| (it, w)));
    for (case, warning) in warned.take(MAX_ANNOTATIONS) {
        let (place, text) = (place(case, warning.line), data(&warning.to_string()));
        writeln!(out, "::warning {place}::{text}")?;
    }
    let mut skips = Unjudged::among(overview.results);
    skips.retain(|it| !it.fails_the_run);
    if let count @ 1.. = skips.iter().map(|it| it.cases.len()).sum() {
        let line =
            |it: &Unjudged<'_>| format!("{} on {}: {}", it.cases.len(), it.toolchain, it.reason);
        let lines: Vec<_> = skips.iter().map(line).collect();
        let count = counted(count, "case");
        let text = data(&clipped(&lines.join("\n"), 1000));
        writeln!(out, "::notice title={count} not judged::{text}")?;
    }
    Ok(())
}

fn annotate(out: &mut impl Write, case: &CaseResult, title: &str, text: &str) -> io::Result<()> {
    let line = case.new_failures().find_map(|it| it.problem.line());
    let place = place(case, line.unwrap_or(case.line));
    let (id, toolchain, repeat) = (&case.id, &case.toolchain_title, &case.repeat);
    let text = clipped(text, 1000);
    let text = data(&format!("{id} on {toolchain}\n{text}\nrepeat: {repeat}"));
    writeln!(out, "::error {place},title={}::{text}", property(title))
}

fn place(case: &CaseResult, line: usize) -> String {
    let file = case.file.strip_prefix(".").unwrap_or(&case.file);
    format!("file={},line={line}", property(&file.to_string_lossy()))
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

/// The job summary, within GitHub's limit of size.
pub fn summary(overview: &Overview<'_>) -> String {
    let mark = if overview.holds() { "✅" } else { "❌" };
    let answer = cell(&overview.answer().to_string());
    let mut page = format!("## {mark} fwdcheck: {answer}\n\n");
    let objections = [overview.gaps, &overview.blind_spots()].concat();
    page.extend(objections.iter().map(|it| format!("- {}\n", cell(it))));

    let mut header = vec!["toolchain"];
    header.extend(Status::ALL.map(in_words));
    let counts = overview.toolchains().into_iter().map(|first| {
        let count = |status| {
            let results = overview.results_of(&first.toolchain);
            results.filter(|it| it.status == status).count().to_string()
        };
        let mut row = vec![cell(&first.toolchain_title)];
        row.extend(Status::ALL.map(count));
        row
    });
    page += &table(&header, counts.collect());

    for section in sections(overview.triage.groups()) {
        let heading = section[0].kind.heading();
        let toolchain = cell(&section[0].cases[0].toolchain_title);
        page += &format!("### {heading} on {toolchain}\n");
        let rows = section.iter().map(|group| {
            let also = group.also.iter();
            let also: String = also.map(|it| format!("<br>{}", cell(&it.title))).collect();
            let link = link(group.link.as_deref());
            vec![
                format!("`{}`", group.id),
                group.cases.len().to_string(),
                format!("{} {link}{also}", cell(&group.title)),
                format!("{}<br>{}", cell(&group.cases[0].id), cell(&group.example)),
            ]
        });
        page += &table(&["group", "cases", "change", "example"], rows.collect());
    }

    let failing = overview.failing().map(|case| {
        let reason = case.reason.as_deref().unwrap_or_default();
        vec![cell(&case.id), cell(&case.toolchain), cell(reason)]
    });
    let header = ["case", "toolchain", "why"];
    page += &folded("Failed cases", &header, failing.collect());
    let unjudged = Unjudged::among(overview.results).into_iter().map(|it| {
        vec![
            cell(it.toolchain),
            it.cases.len().to_string(),
            cell(&it.reason),
            cell(&it.cases[0].id),
            if it.fails_the_run { "yes" } else { "no" }.to_owned(),
        ]
    });
    let header = ["toolchain", "cases", "why", "example", "fails the run"];
    page += &folded("Not judged, by reason", &header, unjudged.collect());
    let known = overview.known_causes().into_iter().map(|known| {
        let words = format!("{} {}", cell(known.explanation()), link(known.link));
        vec![
            cell(known.toolchain),
            known.cases.to_string(),
            cell(known.cause),
            words,
        ]
    });
    let header = ["toolchain", "cases", "cause", "meaning"];
    page += &folded("Expected failures, by cause", &header, known.collect());

    if page.len() > MAX_SUMMARY_BYTES {
        let fits = &page[..page.floor_char_boundary(MAX_SUMMARY_BYTES)];
        page.truncate(fits.rfind('\n').unwrap_or(0));
        page += "\n\nThe summary is cut off here: `--html` has it all.\n";
    }
    page
}

fn table(header: &[&str], rows: Vec<Vec<String>>) -> String {
    let rule = "---|".repeat(header.len());
    let mut table = format!("\n| {} |\n|{rule}\n", header.join(" | "));
    let shown = rows.iter().take(MAX_ROWS);
    table.extend(shown.map(|row| format!("| {} |\n", row.join(" | "))));
    if rows.len() > MAX_ROWS {
        table += &format!("\nand {} more\n", rows.len() - MAX_ROWS);
    }
    table + "\n"
}

fn folded(title: &str, header: &[&str], rows: Vec<Vec<String>>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let table = table(header, rows);
    format!("<details><summary>{title}</summary>\n{table}</details>\n\n")
}

/// A message for a table. Markdown still applies inside `<code>`, so all is escaped alike.
fn cell(message: &str) -> String {
    let span = |(text, is_code)| match is_code {
        true => format!("<code>{}</code>", escaped(text)),
        false => escaped(text),
    };
    spans(&clipped(&home::hidden(message), 300))
        .into_iter()
        .map(span)
        .collect()
}

fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for c in printable(text).chars() {
        match "\\`*_[]<>&|~$\"\n".contains(c) {
            true => escaped += &format!("&#{};", u32::from(c)),
            false => escaped.push(c),
        }
    }
    escaped
}

fn link(link: Option<&str>) -> String {
    match link {
        Some(link) if is_web_address(link) => format!("<a href=\"{0}\">{0}</a>", escaped(link)),
        other => cell(other.unwrap_or_default()),
    }
}
