//! Reading a case file.

use fwdcheck_rules::{Rule, Verdict};

use super::keywords::{is_keyword_char, keywords, mentions_builds};
use super::matrix::{self, Matrix};
use super::prefixes::Prefixes;
use crate::lit::condition::{Condition, Declared};
use crate::lit::script::{self, Directive, Script};
use crate::lit::substitution::unknown_features;
use crate::{Mistake, Requirement, features};

/// `EDITION:` was a directive, and stored cases still have it.
const REMARKS: [&str; 5] = ["COM", "NOTE", "TODO", "FIXME", "EDITION"];

/// A `VERDICT:` or `FINDINGS:` line.
#[derive(Debug)]
pub(super) struct Claim<T> {
    pub(super) line: usize,
    pub(super) value: T,
    condition: Option<Condition>,
}

/// The first claim whose condition holds, or else the one without a condition.
pub(super) fn applying<'a, T>(claims: &'a [Claim<T>], features: &[&str]) -> Option<&'a Claim<T>> {
    let holds = |claim: &&Claim<T>| (claim.condition.as_ref()).is_some_and(|it| it.holds(features));
    let general = || claims.iter().find(|claim| claim.condition.is_none());
    claims.iter().find(holds).or_else(general)
}

#[derive(Debug)]
pub struct CaseFile {
    pub purpose: String,
    pub requirements: Vec<Requirement>,
    pub script: Script,
    /// If there are any, the file is one case, which fails.
    pub mistakes: Vec<Mistake>,
    pub(super) matrix: Matrix,
    pub(super) prefixes: Prefixes,
    pub(super) verdicts: Vec<Claim<Verdict>>,
    pub(super) findings: Vec<Claim<Vec<Rule>>>,
    pub(super) declared: Declared,
    /// What FileCheck reads: the CHECK lines in their places, and no prose that could pass for one.
    pub(super) check_text: String,
    /// It looks at what ocloc makes of its arguments.
    pub(super) checks_builds: bool,
    /// Its commands print every argument of every job.
    pub(super) shows_all_jobs: bool,
}

impl CaseFile {
    /// `extra_features` are those that the user declares.
    pub fn parse(text: &str, extra_features: &[String]) -> Self {
        if !text.contains('\n') && text.contains('\r') {
            return Self::parse(&text.replace('\r', "\n"), extra_features);
        }
        let mut mistakes = Vec::new();
        let lines = Lines::read(text, &mut mistakes);
        let mut lit = lines.directives.clone();
        lit.retain(|directive| script::KEYWORDS.contains(&directive.keyword));
        let script = Script::parse(&lit, &mut mistakes);
        let matrix = Matrix::parse(&lines.directives, &mut mistakes);

        let labels = matrix.all_rows().map(|row| &row.label);
        let own = labels.chain(extra_features).map(|name| name.clone().into());
        let common = features::DECLARED.iter().map(|&name| name.into());
        let declared: Declared = common.chain(own).collect();
        for gate in script.gates() {
            mistakes.extend(unknown_features(gate.line, &gate.condition, &declared));
        }
        let prefixes = Prefixes::parse(&lines.checks, &script, &matrix, &declared, &mut mistakes);
        for lint in fwdcheck_filecheck::lint(text, [&prefixes.all()]) {
            if mistakes.iter().all(|known| known.line != lint.line) {
                mistakes.push(lint.into());
            }
        }

        let (mut requirements, mut verdicts, mut findings) = (Vec::new(), Vec::new(), Vec::new());
        for directive in &lines.directives {
            let outcome = match directive.keyword {
                "COVERS" => list(directive.body).try_for_each(|name| {
                    let requirement = Requirement::try_from(name.to_owned());
                    requirements.push(requirement.map_err(|it| Mistake::new(directive.line, it))?);
                    Ok(())
                }),
                "JOBS" if directive.body.trim() != "all" => {
                    Err(Mistake::new(directive.line, "write `JOBS: all`"))
                }
                "VERDICT" => claim(&mut verdicts, directive, &declared, verdict),
                "FINDINGS" => claim(&mut findings, directive, &declared, rules),
                _ => Ok(()),
            };
            mistakes.extend(outcome.err());
        }
        let claims = |it: &Directive<'_>| {
            matches!(it.keyword, "VERDICT" | "FINDINGS" | "TABLES") || it.body.contains("%run")
        };
        if lines.checks.is_empty() && !lines.directives.iter().any(claims) {
            mistakes.push(checks_nothing(&script));
        }

        let mut check_text = lines.check_text;
        if check_text.contains("%{") {
            for variable in matrix.variables() {
                let used = format!("[[{}]]", matrix::name_of(variable));
                check_text = check_text.replace(variable, &used);
            }
        }
        mistakes.extend(stray_substitutions(&check_text));
        Self {
            shows_all_jobs: lines.directives.iter().any(|it| it.keyword == "JOBS"),
            purpose: lines.purpose,
            checks_builds: mentions_builds(&check_text),
            requirements,
            script,
            mistakes,
            matrix,
            prefixes,
            verdicts,
            findings,
            declared,
            check_text,
        }
    }

    /// The number of cases that it expands to.
    pub fn size(&self) -> usize {
        match self.mistakes[..] {
            [] => self.matrix.size(),
            _ => 1,
        }
    }

    /// The file's id, then `@` and the labels of the rows.
    pub fn id(&self, file_id: &str, index: usize) -> String {
        let mut id = file_id.to_owned();
        if self.mistakes.is_empty() {
            for (position, row) in self.matrix.rows(index).iter().enumerate() {
                id.extend([if position == 0 { "@" } else { "," }, &row.label]);
            }
        }
        id
    }
}

pub(super) fn checks_nothing(script: &Script) -> Mistake {
    Mistake::new(
        script.first_line(),
        "the case checks nothing: give it a `CHECK:`, `VERDICT:` or `FINDINGS:` line that applies",
    )
}

/// A misspelt variable would let a `CHECK-NOT:` pass for ever.
fn stray_substitutions(check_text: &str) -> impl Iterator<Item = Mistake> {
    (1..).zip(check_text.lines()).filter_map(|(line, text)| {
        let (name, _) = text.split_once("%{")?.1.split_once('}')?;
        let message = format!("`%{{{name}}}` is no variable of the matrix");
        (name.chars().all(is_keyword_char)).then(|| Mistake::new(line, message))
    })
}

/// The lines of a file, sorted by kind.
#[derive(Default)]
struct Lines<'a> {
    purpose: String,
    directives: Vec<Directive<'a>>,
    checks: Vec<Directive<'a>>,
    check_text: String,
}

impl<'a> Lines<'a> {
    fn read(text: &'a str, mistakes: &mut Vec<Mistake>) -> Self {
        let mut lines = Self::default();
        let mut in_purpose = true;
        for (line, whole) in (1..).zip(text.lines()) {
            let content = script::without_leader(whole);
            match directive(line, content) {
                Some(found) if keywords().any(|it| it == found.keyword) => {
                    lines.directives.push(found)
                }
                Some(found) if REMARKS.contains(&found.keyword) => {}
                Some(found) if is_check(found.keyword, text) => {
                    lines.checks.push(found);
                    lines.check_text.push_str(content);
                }
                _ => {
                    let dead = script::dead_directive(line, content, keywords());
                    mistakes.extend(dead.or_else(|| buried_directive(line, content)));
                    if in_purpose && !content.is_empty() {
                        let gap = if lines.purpose.is_empty() { "" } else { " " };
                        lines.purpose.extend([gap, content.trim_end()]);
                        lines.check_text.push('\n');
                        continue;
                    }
                }
            }
            in_purpose &= lines.purpose.is_empty();
            lines.check_text.push('\n');
        }
        lines
    }
}

/// Reads `WORD:` or `WORD{MODIFIER}:` at the start of a line.
fn directive(line: usize, content: &str) -> Option<Directive<'_>> {
    let rest = content.trim_start_matches(is_keyword_char);
    let keyword = &content[..content.len() - rest.len()];
    let rest = match rest.strip_prefix('{') {
        Some(modifiers) => modifiers.split_once('}')?.1,
        None => rest,
    };
    let body = rest.strip_prefix(':')?;
    (keyword.starts_with(|c: char| c.is_ascii_alphabetic())).then_some(Directive {
        line,
        keyword,
        body,
    })
}

/// Prose may start with `Why:` or `R10:`. Capitals mark a check, and so does a FileCheck flag.
fn is_check(keyword: &str, text: &str) -> bool {
    let stem = keyword.split('-').next().unwrap_or(keyword);
    if stem.bytes().any(|byte| byte.is_ascii_lowercase()) {
        let mut flags = text.split("check-prefix").skip(1);
        return flags.any(|flag| {
            let list = flag.trim_start_matches("es").trim_start_matches(['=', ' ']);
            let list = list.split_whitespace().next().unwrap_or_default();
            list.split(',').any(|prefix| keyword.starts_with(prefix))
        });
    }
    Requirement::try_from(keyword.to_owned()).is_err()
}

/// lit and FileCheck find a directive anywhere in a line. Here that is a mistake, unless it is quoted.
fn buried_directive(line: usize, content: &str) -> Option<Mistake> {
    let is_directive = |word: &&str| {
        let keyword = directive(line, word).map_or("", |found| found.keyword);
        keyword == "RUN" || keyword == "CHECK" || keyword.starts_with("CHECK-")
    };
    let word = content.split_whitespace().find(is_directive)?;
    let message = format!("`{word}` is never read here: a directive must start its line");
    Some(Mistake::new(line, message))
}

fn list(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', ' ', '\t']).filter(|it| !it.is_empty())
}

/// Reads `value` or `value if condition`.
fn claim<T>(
    claims: &mut Vec<Claim<T>>,
    directive: &Directive<'_>,
    declared: &Declared,
    read: fn(usize, &str) -> Result<T, Mistake>,
) -> Result<(), Mistake> {
    let Directive { line, body, .. } = *directive;
    let (value, condition) = match body.split_once(" if ") {
        Some((value, condition)) => (value, Some(Condition::parse(condition))),
        None => (body, None),
    };
    let condition = condition.transpose().map_err(|it| Mistake::new(line, it))?;
    let mut unknown = (condition.iter()).flat_map(|it| unknown_features(line, it, declared));
    if let Some(mistake) = unknown.next() {
        return Err(mistake);
    }
    if condition.is_none() && claims.iter().any(|claim| claim.condition.is_none()) {
        let message = format!("only one `{}:` may go without `if`", directive.keyword);
        return Err(Mistake::new(line, message));
    }
    claims.push(Claim {
        line,
        value: read(line, value.trim())?,
        condition,
    });
    Ok(())
}

fn verdict(line: usize, name: &str) -> Result<Verdict, Mistake> {
    let all = Verdict::ALL.map(Verdict::name);
    Verdict::named(name).ok_or_else(|| Mistake::unknown(line, "verdict", name, all))
}

fn rules(line: usize, names: &str) -> Result<Vec<Rule>, Mistake> {
    let rule = |name| {
        let all = Rule::ALL.into_iter().filter(|it| it.is_of_forwarding());
        let known = all.clone().find(|it| it.name() == name);
        known.ok_or_else(|| Mistake::unknown(line, "rule", name, all.map(Rule::name)))
    };
    match names {
        "none" => Ok(Vec::new()),
        "" => Err(Mistake::new(line, "name the rules, or say `none`")),
        _ => list(names).map(rule).collect(),
    }
}
