//! Lines that look like directives and check nothing.

use std::collections::BTreeSet;
use std::fmt;

use strsim::osa_distance;

use crate::Options;
use crate::scan::{Marker, SUFFIXES, Scanner, is_prefix_byte};
use crate::text::Cursor;

/// Words that are followed by a colon in test files, and are no prefixes.
const KEYWORDS: [&str; 12] = [
    "RUN",
    "COM",
    "REQUIRES",
    "UNSUPPORTED",
    "XFAIL",
    "DEFINE",
    "REDEFINE",
    "END",
    "NOTE",
    "TODO",
    "FIXME",
    "XXX",
];
const MODIFIERS: [&str; 2] = ["LITERAL", "ARGS"];
const MAX_WORD_BYTES: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lint {
    /// In the check file, from 1.
    pub line: usize,
    pub message: String,
    /// What was probably meant, such as `CHECK-NEXT:`.
    pub suggestion: Option<String>,
    /// False for a well-formed directive whose prefix is not enabled.
    pub is_misspelling: bool,
}

impl fmt::Display for Lint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        match &self.suggestion {
            Some(suggestion) => write!(f, ": did you mean `{suggestion}`?"),
            None => Ok(()),
        }
    }
}

/// Finds the dead directives of a check file, given the options of every FileCheck run on it.
///
/// Only the first word of a line is judged, after any comment sign, so that prose is left alone.
pub fn lint<'a>(check: &str, runs: impl IntoIterator<Item = &'a Options>) -> Vec<Lint> {
    let mut linter = Linter::default();
    let mut scanned = BTreeSet::new();
    let mut live_lines = BTreeSet::new();
    for options in runs {
        let (prefixes, comments) = (&options.check_prefixes, &options.comment_prefixes);
        // An empty prefix is refused when the run is made, and would match everywhere.
        let has_empty = prefixes.iter().chain(comments).any(String::is_empty);
        if has_empty || !scanned.insert((prefixes, comments, options.extensions)) {
            continue;
        }
        linter.prefixes.extend(options.prefixes());
        linter.comments.extend(options.comments());
        let directives =
            Scanner::new(check.as_bytes(), options).filter(|found| found.marker.is_ok());
        live_lines.extend(directives.map(|found| found.line));
    }
    let lines = (1..)
        .zip(check.lines())
        .filter(|(number, _)| !live_lines.contains(number));
    lines
        .filter_map(|(number, line)| linter.judge(number, &Candidate::of(line)?))
        .collect()
}

/// The first word of a line, in the parts that a directive has.
struct Candidate<'a> {
    word: &'a str,
    /// With the braces.
    modifiers: &'a str,
    /// From the word to where the colon should be, and with the colon.
    head: &'a str,
    colon: Colon,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Colon {
    Present,
    AfterBlanks,
    /// A `;`, or nothing before what looks like a pattern.
    Missing,
    /// Nothing, before what may be a sentence.
    MissingInProse,
}

impl<'a> Candidate<'a> {
    fn of(line: &'a str) -> Option<Self> {
        let line =
            line.trim_start_matches(|c: char| c.is_whitespace() || "/#;*!%-'<\u{feff}".contains(c));
        let word = &line[..Cursor(line.as_bytes()).take_while(is_prefix_byte).len()];
        let after_word = &line[word.len()..];
        let braces = after_word
            .strip_prefix('{')
            .and_then(|inside| inside.find('}'));
        let (modifiers, rest) = after_word.split_at(braces.map_or(0, |length| length + 2));
        let colon = match rest.as_bytes() {
            [b':', b':', ..] if !word.contains('-') && !rest[2..].starts_with(' ') => return None,
            [b':', ..] => Colon::Present,
            _ if rest.trim_start().starts_with(':') => Colon::AfterBlanks,
            [b';', ..] => Colon::Missing,
            [] | [b' ' | b'\t', ..] if is_prose(rest) => Colon::MissingInProse,
            [] | [b' ' | b'\t', ..] => Colon::Missing,
            _ => return None,
        };
        let head = &line[..word.len() + modifiers.len() + usize::from(colon == Colon::Present)];
        (!word.is_empty() && head.len() <= MAX_WORD_BYTES).then_some(Self {
            word,
            modifiers,
            head,
            colon,
        })
    }
}

/// Whether `text` may be the rest of a heading or a sentence, as in "PVC (12.60.7) is the default".
fn is_prose(text: &str) -> bool {
    let starts_like_pattern = text.trim_start().starts_with(['"', '-', '{', '[']);
    let is_word = |word: &&str| {
        word.trim_end_matches([',', '.', ':'])
            .bytes()
            .all(|byte| byte.is_ascii_alphabetic())
    };
    let has_words = text.split_whitespace().filter(is_word).nth(1).is_some();
    text.trim().is_empty() || (has_words && !starts_like_pattern)
}

#[derive(Default)]
struct Linter<'a> {
    prefixes: BTreeSet<&'a str>,
    comments: BTreeSet<&'a str>,
}

impl Linter<'_> {
    fn judge(&self, line: usize, candidate: &Candidate<'_>) -> Option<Lint> {
        let (word, head, colon) = (candidate.word, candidate.head, candidate.colon);
        if KEYWORDS.contains(&word) || self.comments.contains(word) {
            return None;
        }
        let modifiers = mend_modifiers(candidate.modifiers);
        let (stem, suffix) = split_suffix(word);
        let is_marked = !suffix.is_empty() || !modifiers.is_empty();
        let mended = |prefix: &str, suffix: &str| Some(format!("{prefix}{suffix}{modifiers}:"));
        let not_enabled = || format!("no run enables the prefix `{stem}`");
        let mut readings = [(word, ""), (stem, &*suffix)].into_iter();
        let enabled = readings.find(|(prefix, _)| self.prefixes.contains(prefix));

        let (message, suggestion) = match (enabled, colon) {
            (Some((prefix, suffix)), Colon::Present) => {
                match Marker::take(&mut Cursor(&head.as_bytes()[prefix.len()..]), true) {
                    Ok(Some(_)) => (format!("`{head}` needs FileCheck's `--extensions`"), None),
                    Err(problem) if suffix.is_empty() => (problem.to_string(), None),
                    _ if modifiers.is_empty() != candidate.modifiers.is_empty() => {
                        (format!("`{head}` has an unknown modifier"), None)
                    }
                    _ => (
                        format!("`{head}` is not a directive"),
                        mended(prefix, suffix),
                    ),
                }
            }
            (Some(_), Colon::MissingInProse) if !is_marked => return None,
            (Some((prefix, suffix)), _) => {
                (format!("`{head}` lacks its colon"), mended(prefix, suffix))
            }
            (None, Colon::Present) => match self.slipped_prefix(stem, is_marked) {
                Some(prefix) => (not_enabled(), mended(prefix, &suffix)),
                None if self.may_be_prefix(stem, is_marked) => (not_enabled(), None),
                None => return None,
            },
            (None, _) => return None,
        };
        Some(Lint {
            line,
            message,
            is_misspelling: enabled.is_some() || suggestion.is_some(),
            suggestion,
        })
    }

    /// The enabled prefix that `stem` is most likely a slip for.
    fn slipped_prefix(&self, stem: &str, is_marked: bool) -> Option<&str> {
        let prefixes = self.prefixes.iter().copied();
        let near = prefixes.filter(|prefix| is_slip_of_prefix(stem, prefix, is_marked));
        near.min_by_key(|prefix| osa_distance(stem, prefix))
    }

    fn may_be_prefix(&self, stem: &str, is_marked: bool) -> bool {
        let mut known = self.prefixes.iter().chain(&["CHECK"]);
        let is_upper_case = !stem.bytes().any(|byte| byte.is_ascii_lowercase());
        known.any(|prefix| family(prefix) == family(stem)) || (is_marked && is_upper_case)
    }
}

/// The first part of a prefix, without a number at its end.
fn family(prefix: &str) -> &str {
    let first = prefix.split(['-', '_']).next().unwrap_or(prefix);
    first.trim_end_matches(|c: char| c.is_ascii_digit())
}

/// `CHECK2` beside `CHECK1` is another prefix, and "Check:" without a suffix may start a sentence.
fn is_slip_of_prefix(typed: &str, prefix: &str, is_marked: bool) -> bool {
    if typed.len().abs_diff(prefix.len()) > 1 {
        return false;
    }
    let letters = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
    let is_sentence_case =
        typed.starts_with(char::is_uppercase) && typed.ends_with(char::is_lowercase);
    let is_lower_case = typed != typed.to_ascii_uppercase();
    if letters(typed) == letters(prefix) || (is_sentence_case && !is_marked) {
        return false;
    }
    let (typed, prefix) = (typed.to_ascii_uppercase(), prefix.to_ascii_uppercase());
    let allowed = usize::from(prefix.len() > 3 && (is_marked || !is_lower_case));
    osa_distance(&typed.replace('_', "-"), &prefix.replace('_', "-")) <= allowed
}

/// Splits off what is or resembles a suffix, and spells it right, with its dash.
fn split_suffix(word: &str) -> (&str, String) {
    let without_number = word.trim_end_matches(|c: char| c.is_ascii_digit());
    let number = &word[without_number.len()..];
    let counted = without_number.trim_end_matches(['-', '_']);
    if let Some((stem, last)) = counted.rsplit_once(['-', '_'])
        && resembles(last, "COUNT")
    {
        let number = if number.is_empty() { "N" } else { number };
        return (stem, format!("-COUNT-{number}"));
    }
    let names = SUFFIXES.map(|(name, _)| name);
    let Some((stem, last)) = word.rsplit_once(['-', '_']) else {
        // Perhaps the dash is missing.
        return match word.strip_prefix("CHECK") {
            Some(name) if names.contains(&name) => ("CHECK", format!("-{name}")),
            _ => (word, String::new()),
        };
    };
    let names = names.into_iter().filter(|name| resembles(last, name));
    match names.min_by_key(|name| osa_distance(last, name)) {
        Some(name) => (stem.trim_end_matches(['-', '_']), format!("-{name}")),
        None => (word, String::new()),
    }
}

/// The modifiers that were meant, in braces, or nothing if one of them is like none.
fn mend_modifiers(written: &str) -> String {
    let names = written.trim_matches(['{', '}']).split(',');
    let meant = |name: &str| MODIFIERS.into_iter().find(|it| resembles(name.trim(), it));
    match names.map(meant).collect::<Option<Vec<_>>>() {
        Some(names) => format!("{{{}}}", names.join(",")),
        None => String::new(),
    }
}

fn resembles(typed: &str, name: &str) -> bool {
    typed.len().abs_diff(name.len()) <= 1 && osa_distance(&typed.to_ascii_uppercase(), name) <= 1
}
