//! The directives that lit reads from a test file.

use std::borrow::Cow;

use super::condition::Condition;
use crate::Mistake;

pub const KEYWORDS: [&str; 6] = [
    "RUN",
    "DEFINE",
    "REDEFINE",
    "REQUIRES",
    "UNSUPPORTED",
    "XFAIL",
];

/// `KEYWORD: body` on one line.
#[derive(Clone, Copy, Debug)]
pub struct Directive<'a> {
    pub line: usize,
    pub keyword: &'a str,
    pub body: &'a str,
}

/// A `RUN`, `DEFINE` or `REDEFINE` with its continuation lines.
#[derive(Debug)]
pub struct Statement {
    pub line: usize,
    pub kind: StatementKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatementKind {
    Run,
    Define,
    Redefine,
}

/// One item of a `REQUIRES`, `UNSUPPORTED` or `XFAIL` list.
#[derive(Debug)]
pub struct Gate {
    pub line: usize,
    pub text: String,
    pub condition: Condition,
}

#[derive(Debug, Default)]
pub struct Script {
    pub statements: Vec<Statement>,
    requires: Vec<Gate>,
    unsupported: Vec<Gate>,
    xfail: Vec<Gate>,
}

impl Script {
    /// Reads the directives that have one of [`KEYWORDS`].
    pub fn parse(directives: &[Directive<'_>], mistakes: &mut Vec<Mistake>) -> Self {
        let mut script = Self::default();
        let mut open = [None, None];
        for directive in directives {
            // A condition may stand between the lines of a continued command, and the reverse.
            let is_statement = KEYWORDS[..3].contains(&directive.keyword);
            let slot: &mut Option<(Directive<'_>, String)> = &mut open[usize::from(is_statement)];
            let (first, mut text) = match slot.take() {
                Some(begun) if begun.0.keyword == directive.keyword => begun,
                other => {
                    mistakes.extend(other.map(|(begun, _)| unterminated(begun)));
                    (*directive, String::new())
                }
            };
            let body = with_line_numbers(directive.body.trim_end(), directive.line);
            if first.keyword == "RUN" {
                text.push_str(&body);
            } else {
                text = format!("{} {}", text.trim_end(), body.trim_start());
            }
            if text.ends_with('\\') {
                text.pop();
                *slot = Some((first, text));
            } else {
                script.add(first, text, mistakes);
            }
        }
        let unfinished = open.into_iter().flatten();
        mistakes.extend(unfinished.map(|(begun, _)| unterminated(begun)));
        if !directives.iter().any(|found| found.keyword == "RUN") {
            mistakes.push(Mistake::new(1, "the file has no `RUN:` line"));
        }
        script
    }

    fn add(&mut self, first: Directive<'_>, text: String, mistakes: &mut Vec<Mistake>) {
        let line = first.line;
        let mut statement = |kind, text| self.statements.push(Statement { line, kind, text });
        let gates = match first.keyword {
            "RUN" => return statement(StatementKind::Run, text),
            "DEFINE" => return statement(StatementKind::Define, text),
            "REDEFINE" => return statement(StatementKind::Redefine, text),
            "REQUIRES" => &mut self.requires,
            "UNSUPPORTED" => &mut self.unsupported,
            _ => &mut self.xfail,
        };
        for item in text.split(',').map(str::trim) {
            let condition = match item {
                "" => continue,
                "*" if first.keyword == "XFAIL" => Ok(Condition::True),
                _ => Condition::parse(item),
            };
            match condition {
                Ok(condition) => gates.push(Gate {
                    line,
                    text: item.to_owned(),
                    condition,
                }),
                Err(message) => mistakes.push(Mistake::new(line, message)),
            }
        }
    }

    pub fn gates(&self) -> impl Iterator<Item = &Gate> {
        [&self.requires, &self.unsupported, &self.xfail]
            .into_iter()
            .flatten()
    }

    /// The line of the first `RUN:`.
    pub fn first_line(&self) -> usize {
        let mut statements = self.statements.iter();
        let run = statements.find(|statement| statement.kind == StatementKind::Run);
        run.map_or(1, |statement| statement.line)
    }

    /// Why the test does not run with these features.
    pub fn reason_to_skip(&self, features: &[&str]) -> Option<String> {
        let holds = |gate: &&Gate| gate.condition.holds(features);
        if let Some(gate) = self.requires.iter().find(|gate| !holds(gate)) {
            return Some(format!("requires `{}` (line {})", gate.text, gate.line));
        }
        let Gate { text, line, .. } = self.unsupported.iter().find(holds)?;
        Some(format!("unsupported with `{text}` (line {line})"))
    }

    /// The `XFAIL` that applies.
    pub fn expected_failure(&self, features: &[&str]) -> Option<String> {
        let mut gates = self.xfail.iter();
        let gate = gates.find(|gate| gate.condition.holds(features))?;
        Some(format!("XFAIL: {} (line {})", gate.text, gate.line))
    }
}

fn unterminated(directive: Directive<'_>) -> Mistake {
    let keyword = directive.keyword;
    Mistake::new(
        directive.line,
        format!("this `{keyword}:` ends in `\\`, but no `{keyword}:` line continues it"),
    )
}

/// Replaces `%(line)`, `%(line+N)` and `%(line-N)`.
fn with_line_numbers(body: &str, line: usize) -> Cow<'_, str> {
    if !body.contains("%(") {
        return Cow::Borrowed(body);
    }
    let mut parts = body.split("%(line");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let replaced = part.split_once(')').and_then(|(offset, rest)| {
            let offset = match offset {
                "" => 0,
                _ => offset.replace(' ', "").parse::<i32>().ok()?,
            };
            Some(format!("{}{rest}", line as i64 + i64::from(offset)))
        });
        text.push_str(&replaced.unwrap_or_else(|| format!("%(line{part}")));
    }
    Cow::Owned(text)
}

/// A line without its comment leader.
pub fn without_leader(line: &str) -> &str {
    line.trim_start_matches(|c: char| c.is_whitespace() || "/#;*".contains(c))
}

/// The slip in a line that looks like one of `keywords`' directives and is none, such as `RUN`
/// without its colon, `run:` or `REQUIRE:`.
pub fn dead_directive(
    line: usize,
    text: &str,
    keywords: impl IntoIterator<Item = &'static str>,
) -> Option<Mistake> {
    let text = without_leader(text);
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    let word = &text[..text.len() - rest.len()];
    let has_colon = rest.trim_start().starts_with(':');
    let is_upper = word.bytes().all(|byte| byte.is_ascii_uppercase());
    // Prose may well start with "Run the driver" or "Requires:".
    let is_command = rest.trim_start_matches([':', ' ', '\t']).starts_with('%');
    if word.len() < 2 || !(is_upper || is_command) {
        return None;
    }
    let keyword = keywords.into_iter().find(|keyword| {
        keyword.eq_ignore_ascii_case(word)
            || (has_colon && strsim::damerau_levenshtein(&word.to_uppercase(), keyword) == 1)
    })?;
    let message = format!("this line is never read: `{word}` here is not the directive");
    Some(Mistake::new(line, message).suggesting(Some(format!("{keyword}:"))))
}
