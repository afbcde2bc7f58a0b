//! A check file and its options, parsed.

use std::collections::HashSet;

use crate::pattern::Pattern;
use crate::problem::{Problem, Result, syntax};
use crate::scan::{Found, Kind, Scanner, is_prefix_byte};
use crate::text::show;
use crate::variables::{Declarations, Values};
use crate::{Failure, Options};

pub(crate) struct Directive<'a> {
    pub(crate) kind: Kind,
    /// `None` for `--implicit-check-not`.
    pub(crate) line: Option<usize>,
    pub(crate) source: &'a [u8],
    pub(crate) pattern: Pattern<'a>,
}

impl Directive<'_> {
    /// As the user wrote it.
    pub(crate) fn text(&self) -> String {
        match self.line {
            Some(_) => show(self.source).trim_end().to_owned(),
            None => format!("--implicit-check-not={}", show(self.source)),
        }
    }

    /// What follows the colon.
    pub(crate) fn pattern_text(&self) -> &[u8] {
        let colon = self.line.and_then(|_| memchr::memchr(b':', self.source));
        &self.source[colon.map_or(0, |colon| colon + 1)..]
    }
}

type Refusal<T> = std::result::Result<T, Box<Failure>>;

/// The directives of `--implicit-check-not`, then those of the file; and the variables of the command line.
pub(crate) fn parse<'a>(
    text: &'a [u8],
    options: &'a Options,
) -> Refusal<(Vec<Directive<'a>>, Values<'a>)> {
    check_prefixes(options)?;
    let (mut parser, mut values) = (Parser::default(), Values::default());
    for definition in &options.definitions {
        let outcome = values.define(definition, &mut parser.declarations);
        outcome.map_err(|problem| Failure::invalid(format!("-D{definition}: {problem}")))?;
    }
    for pattern in &options.implicit_check_not {
        parser.push_implicit(pattern, options).map_err(|problem| {
            Failure::refusal(&problem, None, format!("--implicit-check-not={pattern}"))
        })?;
    }
    let mut unused: Vec<&str> = options.prefixes().collect();
    for found in Scanner::new(text, options) {
        unused.retain(|prefix| *prefix != found.prefix);
        parser.push(&found, options).map_err(|problem| {
            Failure::refusal(&problem, Some(found.line), show(found.source).into_owned())
        })?;
    }
    check_unused(&unused, text, options)?;
    Ok((parser.directives, values))
}

#[derive(Default)]
struct Parser<'a> {
    declarations: Declarations<'a>,
    directives: Vec<Directive<'a>>,
    /// There has been a directive that `NEXT` can follow.
    has_ordered: bool,
    /// There has been a directive that `ABSENT` can follow.
    has_positive: bool,
}

impl<'a> Parser<'a> {
    fn push_implicit(&mut self, text: &'a str, options: &Options) -> Result<()> {
        let (pattern, outcome) = Pattern::parse_implicit(text.as_bytes(), &mut self.declarations);
        self.directives.push(Directive {
            kind: Kind::Not,
            line: None,
            source: text.as_bytes(),
            pattern,
        });
        match outcome {
            Err(Problem::Syntax(_)) if !options.extensions => Ok(()),
            outcome => outcome,
        }
    }

    fn push(&mut self, found: &Found<'a>, options: &Options) -> Result<()> {
        let marker = found.marker.clone()?;
        self.declarations.line = Some(found.line);
        let pattern = Pattern::parse(marker, found.pattern, options, &mut self.declarations)?;
        let kind = marker.kind;
        match kind {
            Kind::Label if pattern.has_variables() => {
                return syntax("a label cannot use or define a variable");
            }
            Kind::Next | Kind::Same | Kind::Empty if !self.has_ordered => {
                let prefix = found.prefix;
                return syntax(format!("this directive needs a `{prefix}:` before it"));
            }
            Kind::Absent if !self.has_positive => {
                return syntax("this directive needs one before it that matches the command");
            }
            _ => {}
        }
        self.has_positive |= !kind.is_negative();
        self.has_ordered |= !kind.is_negative() && kind != Kind::Dag;
        self.directives.push(Directive {
            kind,
            line: Some(found.line),
            source: found.source,
            pattern,
        });
        Ok(())
    }
}

fn check_prefixes(options: &Options) -> Refusal<()> {
    if options.check_prefixes.is_empty() && options.comment_prefixes.is_empty() {
        return Ok(());
    }
    let mut seen = HashSet::new();
    for prefix in options.prefixes().chain(options.comments()) {
        if prefix.is_empty() || !prefix.bytes().all(is_prefix_byte) {
            let hint = match prefix.contains(',') {
                true => " (a list needs `--check-prefixes`)",
                false => "",
            };
            return Err(Failure::invalid(format!(
                "`{prefix}` is no prefix: one has only letters, digits, `-` and `_`{hint}"
            )));
        }
        if !seen.insert(prefix) {
            return Err(Failure::invalid(format!(
                "`{prefix}` is a check or comment prefix twice"
            )));
        }
    }
    Ok(())
}

fn check_unused(unused: &[&str], text: &[u8], options: &Options) -> Refusal<()> {
    let only_implicit_is_enough =
        options.check_prefixes.is_empty() && !options.implicit_check_not.is_empty();
    let is_allowed = options.allow_unused_prefixes && unused.len() < options.prefixes().count();
    if unused.is_empty() || only_implicit_is_enough || is_allowed {
        return Ok(());
    }
    let hint = match text {
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => " (the file is in UTF-16: save it as UTF-8)",
        _ => "",
    };
    Err(Failure::invalid(format!(
        "no directive has the prefix `{}`{hint}",
        unused.join("` or `")
    )))
}
