//! A failure as text for people.

use std::fmt;

use crate::{DirectiveReport, Failure, Status};

/// The characters of a line that are shown.
const WIDTH: usize = 240;
/// The directives that are listed on either side of the failing one.
const NEIGHBOURS: usize = 12;

impl Failure {
    /// Several lines of plain text for people, with very long lines trimmed.
    pub fn render(&self, check_name: &str, input_name: &str) -> String {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        let mut text = format!("{check_name}{line}: error: {}\n", excerpt(&self.message, 0));
        let all = &self.directives;
        let failed = all
            .iter()
            .position(|it| it.status == Status::Failed)
            .unwrap_or(0);
        let shown = failed.saturating_sub(NEIGHBOURS)..all.len().min(failed + NEIGHBOURS + 1);
        if shown.start > 0 {
            text += &format!("  … {} before\n", shown.start);
        }
        for directive in &all[shown.clone()] {
            text += &format!("  {directive}\n");
        }
        if shown.end < all.len() {
            text += &format!("  … {} more\n", all.len() - shown.end);
        }
        if let Some(nearest) = &self.nearest {
            text += &format!("nearest, line {} of {input_name}:\n", nearest.number);
            text += &format!("  {}\n", excerpt(&nearest.text, self.focus));
        }
        text
    }
}

/// One row of a table: the status, the line of the check file and the directive.
impl fmt::Display for DirectiveReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = match self.status {
            Status::Matched { input_line } => format!("matched line {input_line}"),
            Status::Absent => "absent".to_owned(),
            Status::Failed => "FAILED".to_owned(),
            Status::NotReached => "not reached".to_owned(),
        };
        let line = self.line.map(|line| line.to_string()).unwrap_or_default();
        write!(f, "{status:<17}{line:>4} | {}", excerpt(&self.text, 0))
    }
}

/// The part of `text` around the character `focus`, with control characters made visible.
fn excerpt(text: &str, focus: usize) -> String {
    let length = text.chars().count();
    let start = focus
        .saturating_sub(WIDTH / 2)
        .min(length.saturating_sub(WIDTH));
    let mut excerpt = String::from(if start > 0 { "…" } else { "" });
    for c in text.chars().skip(start).take(WIDTH) {
        if c.is_control() {
            excerpt.extend(c.escape_default());
        } else {
            excerpt.push(c);
        }
    }
    if start + WIDTH < length {
        excerpt.push('…');
    }
    excerpt
}
