//! Turns where matching stopped into a [`Failure`]. Nothing here runs for a check that passes.

use std::ops::Range;

use memchr::memmem::Finder;

use crate::matcher::{Cause, Matcher, Miss, Progress};
use crate::scan::Kind;
use crate::text::{LineIndex, enclosing_lines, is_name_byte, line_end, show};
use crate::{DirectiveReport, Failure, InputLine, Status};

/// How far from the start of a failed search, either way, a similar line is looked for.
const NEAREST_WITHIN_BYTES: usize = 1 << 18;
const MAX_WORDS_COMPARED: usize = 32;

pub(crate) fn reports(matcher: &Matcher<'_, '_>, lines: &LineIndex) -> Vec<DirectiveReport> {
    let directives = matcher.directives.iter().zip(&matcher.progress);
    let reports = directives.map(|(directive, progress)| DirectiveReport {
        line: directive.line,
        text: directive.text(),
        status: match *progress {
            Progress::NotReached => Status::NotReached,
            Progress::MatchedAt(offset) => Status::Matched {
                input_line: lines.line_of(offset),
            },
            Progress::Absent => Status::Absent,
        },
    });
    reports.collect()
}

pub(crate) fn failure(matcher: &Matcher<'_, '_>, miss: &Miss) -> Box<Failure> {
    let input = matcher.context.input.text;
    let lines = LineIndex::new(input);
    let directive = &matcher.directives[miss.directive];
    let substitutions = directive.pattern.substitutions(&matcher.context.values);
    let mut message = describe(&miss.cause, directive.kind, &lines, input.len());
    if !substitutions.is_empty() {
        message = format!("{message} ({})", substitutions.join(", "));
    }
    let (exit_status, focus) = match &miss.cause {
        Cause::Problem(problem) => (problem.exit_status(), None),
        Cause::Forbidden { at } | Cause::WrongLine { at, .. } => (1, Some(*at)),
        Cause::NotFound { searched, .. } => {
            let wanted = [directive.pattern_text(), substitutions.join(" ").as_bytes()].join(&b' ');
            (1, most_similar(input, &wanted, searched.start))
        }
    };
    let mut failure = Failure::new(exit_status, message);
    failure.line = directive.line;
    failure.directives = reports(matcher, &lines);
    failure.directives[miss.directive].status = Status::Failed;
    if let Some(focus) = focus {
        let line = enclosing_lines(input, focus..focus);
        failure.focus = show(&input[line.start..focus]).chars().count();
        failure.nearest = Some(InputLine {
            number: lines.line_of(focus),
            text: show(&input[line]).into_owned(),
        });
    }
    failure
}

fn describe(cause: &Cause, kind: Kind, lines: &LineIndex, input_length: usize) -> String {
    match cause {
        Cause::Problem(problem) => problem.to_string(),
        Cause::Forbidden { at } => {
            let line = lines.line_of(*at);
            format!("the forbidden pattern is on input line {line}")
        }
        Cause::WrongLine { at, previous_end } => {
            let wanted = lines.line_of(*previous_end) + usize::from(kind != Kind::Same);
            let line = lines.line_of(*at);
            format!("the first match is on input line {line}, and should be on line {wanted}")
        }
        Cause::NotFound { searched, earlier } => {
            let what = match kind {
                Kind::Times(times @ 2..) => format!("only {earlier} of {times} matches: no other"),
                Kind::Dag if *earlier > 0 => {
                    "other DAG directives have taken every match".to_owned()
                }
                Kind::Empty => "no empty line".to_owned(),
                _ => "no match".to_owned(),
            };
            let from = match searched.start {
                0 => "from the start of the input".to_owned(),
                start => format!("after the match on input line {}", lines.line_of(start - 1)),
            };
            let to = match searched.end {
                end if end == input_length => String::new(),
                end => format!(" up to the label on line {}", lines.line_of(end)),
            };
            format!("{what} {from}{to}")
        }
    }
}

/// An offset in the line that has the most of `wanted`'s words. Of equal lines, the first that the
/// search saw wins. An earlier line can win too, as directives are often in the wrong order.
fn most_similar(input: &[u8], wanted: &[u8], search_start: usize) -> Option<usize> {
    let wanted = wanted.to_ascii_lowercase();
    let words = wanted
        .split(|&byte| !is_name_byte(byte))
        .filter(|word| word.len() > 1);
    let words: Vec<Finder<'_>> = words.take(MAX_WORDS_COMPARED).map(Finder::new).collect();
    let start = enclosing_lines(input, search_start..search_start).start;
    let after = start..input.len().min(search_start + NEAREST_WITHIN_BYTES);
    let before = start.saturating_sub(NEAREST_WITHIN_BYTES)..start;
    let mut best = (0, search_start.min(input.len().checked_sub(1)?));
    for line in lines_in(input, after).chain(lines_in(input, before)) {
        let text = input[line.clone()].to_ascii_lowercase();
        let hits = words
            .iter()
            .filter_map(|word| Some((word.needle().len(), word.find(&text)?)));
        let (score, last_hit) = hits.fold((0, 0), |(score, _), (length, at)| (score + length, at));
        if score > best.0 {
            best = (score, line.start + last_hit);
        }
    }
    Some(best.1)
}

fn lines_in(input: &[u8], mut range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let text = input.get(..range.end).filter(|_| !range.is_empty())?;
        let line = range.start..line_end(text, range.start);
        range.start = line.end + 1;
        Some(line)
    })
}
