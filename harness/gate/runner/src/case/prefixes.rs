//! Which CHECK lines apply: those of a command's prefixes, and `PREFIX-FEATURE:` lines where the
//! feature holds.

use fwdcheck_core::nearest;
use fwdcheck_filecheck::Options;

use super::keywords::{SUFFIXES, is_keyword_char, keywords};
use super::matrix::Matrix;
use crate::Mistake;
use crate::lit::condition::{Condition, Declared};
use crate::lit::script::{Directive, Script};

const DEFAULT: &str = "CHECK";
/// How many features one prefix may join.
const MAX_FEATURES: usize = 4;

/// The prefixes that have directives in a file.
#[derive(Debug, Default)]
pub struct Prefixes {
    used: Vec<Prefix>,
}

#[derive(Debug)]
struct Prefix {
    name: String,
    /// The prefix that a command has to name.
    base: String,
    condition: Condition,
}

impl Prefixes {
    /// Sorts out the `checks`: every directive of the file that has no keyword of ours.
    pub fn parse(
        checks: &[Directive<'_>],
        script: &Script,
        matrix: &Matrix,
        features: &Declared,
        mistakes: &mut Vec<Mistake>,
    ) -> Self {
        let named = named_prefixes(script, matrix);
        let mut prefixes = Self::default();
        for check in checks {
            let name = prefix_of(check.keyword);
            if prefixes.used.iter().any(|known| known.name == name) {
                continue;
            }
            let prefix = |base: &str, condition| Prefix {
                name: name.to_owned(),
                base: base.to_owned(),
                condition,
            };
            let conditional = |base: &&str| {
                let rest = name.strip_prefix(*base)?.strip_prefix('-')?;
                Some(prefix(base, condition_of(rest, features, MAX_FEATURES)?))
            };
            if named.contains(&name) {
                prefixes.used.push(prefix(name, Condition::True));
            } else if let Some(prefix) = named.iter().find_map(conditional) {
                prefixes.used.push(prefix);
            } else {
                mistakes.push(unknown(check, &named, features));
            }
        }
        prefixes
    }

    /// Options under which every directive of the file applies.
    pub fn all(&self) -> Options {
        Options {
            extensions: true,
            check_prefixes: self.used.iter().map(|it| it.name.clone()).collect(),
            ..Options::default()
        }
    }

    /// The prefixes that apply to a command with these `options`. One that the file never uses
    /// stays in, for FileCheck to report.
    pub fn active(&self, options: &Options, features: &[&str]) -> Vec<String> {
        let mut active = Vec::new();
        for base in options.prefixes() {
            let mut family = self.used.iter().filter(|it| it.base == base).peekable();
            if family.peek().is_none() {
                active.push(base.to_owned());
            }
            let applying = family.filter(|prefix| prefix.condition.holds(features));
            active.extend(applying.map(|prefix| prefix.name.clone()));
        }
        active
    }
}

/// The words that a FileCheck command can have as prefixes, in any row and on any toolchain.
fn named_prefixes<'a>(script: &'a Script, matrix: &'a Matrix) -> Vec<&'a str> {
    let statements = || script.statements.iter().map(|it| it.text.as_str());
    let values = matrix.all_rows().flat_map(|row| &row.bindings);
    let mut named = Vec::new();
    if statements().any(|text| text.contains("check-prefix")) {
        let texts = statements().chain(values.map(|(_, value)| value.as_str()));
        let words = texts.flat_map(|text| text.split(|c| !is_keyword_char(c)));
        named.extend(words.filter(|word| word.starts_with(|c: char| c.is_ascii_alphabetic())));
    }
    let mut calls = statements().flat_map(|text| text.split("FileCheck").skip(1));
    if calls.any(|call| !call.contains("check-prefix") || call.contains("%if")) {
        named.push(DEFAULT);
    }
    named
}

/// `CHECK-OLD` of `CHECK-OLD-COUNT-2`.
fn prefix_of(keyword: &str) -> &str {
    match keyword.rsplit_once('-') {
        Some((prefix, suffix)) if SUFFIXES.contains(&suffix) => prefix,
        Some((counted, count)) if count.bytes().all(|byte| byte.is_ascii_digit()) => {
            counted.strip_suffix("-COUNT").unwrap_or(keyword)
        }
        _ => keyword,
    }
}

/// A feature as part of a prefix: `ONEAPI-2025_3`.
fn spelling_of(feature: &str) -> impl Iterator<Item = u8> {
    let spell = |byte: u8| match byte {
        b'.' => b'_',
        _ => byte.to_ascii_uppercase(),
    };
    feature.bytes().map(spell)
}

/// Reads `NEW-PVC` as `new && pvc`.
fn condition_of(text: &str, features: &Declared, budget: usize) -> Option<Condition> {
    let one = |text: &str| {
        let spelt = features
            .iter()
            .filter(|it| spelling_of(it).eq(text.bytes()));
        let any: Vec<_> = spelt.map(|it| Condition::Feature(it.to_string())).collect();
        (!any.is_empty()).then_some(Condition::Any(any))
    };
    let split = |(dash, _)| {
        let first = one(&text[..dash])?;
        let rest = condition_of(&text[dash + 1..], features, budget.checked_sub(1)?)?;
        Some(Condition::All(vec![first, rest]))
    };
    one(text).or_else(|| text.match_indices('-').find_map(split))
}

fn unknown(check: &Directive<'_>, named: &[&str], features: &Declared) -> Mistake {
    let keyword = check.keyword;
    if prefix_of(keyword) == DEFAULT {
        return Mistake::new(
            check.line,
            format!("no `RUN:` line checks this `{keyword}:`; add `| FileCheck %s` to one"),
        );
    }
    let spelt = (features.iter()).map(|it| spelling_of(it).map(char::from).collect::<String>());
    let endings: Vec<_> = spelt.chain(SUFFIXES.map(String::from)).collect();
    let mut candidates = keywords().map(String::from).collect::<Vec<_>>();
    for base in named.iter().filter(|it| it.starts_with(char::is_uppercase)) {
        candidates.push((*base).to_owned());
        candidates.extend(endings.iter().map(|ending| format!("{base}-{ending}")));
    }
    let suggestion = nearest(keyword, candidates.iter().map(String::as_str));
    Mistake::new(
        check.line,
        format!("`{keyword}:` is no directive, and no `RUN:` line has it as a check prefix"),
    )
    .suggesting(suggestion.map(|name| format!("{name}:")))
}
