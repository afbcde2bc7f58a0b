//! The groups on the terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use fwdcheck_runner::triage::{Group, GroupKind};

use crate::overview::sections;
use crate::terminal::{BOLD, DIM};
use crate::text::{clipped, counted, one_line, printable};

const ASPECTS_SHOWN: usize = 5;
const ID: Style = AnsiColor::Yellow.on_default();

/// Writes each group under its kind's heading, with one example or with `all_cases`. The headings
/// name the toolchain if `with_toolchain`.
pub fn write_groups(
    out: &mut impl Write,
    groups: &[Group<'_>],
    with_toolchain: bool,
    all_cases: bool,
) -> io::Result<()> {
    for section in sections(groups) {
        write!(out, "{BOLD}{}{BOLD:#}", section[0].kind.heading())?;
        if with_toolchain {
            write!(out, " on {}", section[0].cases[0].toolchain_title)?;
        }
        writeln!(out)?;
        for group in section {
            let (id, count) = (group.id, counted(group.cases.len(), "case"));
            let title = printable(&group.title);
            writeln!(out, "  {ID}{id}{ID:#}  {count}: {title}")?;
            let mut details = vec![match group.example.as_str() {
                "" => group.cases[0].id.clone(),
                example => format!("{}: {}", group.cases[0].id, clipped(example, 200)),
            }];
            // The rest of a regression only says again what its first lines say.
            let most = match all_cases || group.kind == GroupKind::Unclassified {
                true => usize::MAX,
                false => ASPECTS_SHOWN,
            };
            for aspect in group.also.iter().take(most) {
                let cases = counted(aspect.cases, "case");
                details.push(format!("{}  {cases}: {}", aspect.id, aspect.title));
                if group.kind == GroupKind::Unclassified && !aspect.example.is_empty() {
                    details.push(format!("        {}", clipped(&aspect.example, 200)));
                }
            }
            if let Some(more @ 1..) = group.also.len().checked_sub(most) {
                details.push(format!("and {more} more, which `--group {id}` shows"));
            }
            if all_cases {
                details.extend(group.cases[1..].iter().map(|case| case.id.clone()));
            }
            details.extend(group.link.iter().map(|link| format!("see {link}")));
            for line in details {
                writeln!(out, "          {DIM}{}{DIM:#}", one_line(&line))?;
            }
        }
        writeln!(out)?;
    }
    Ok(())
}
