//! What the messages of tools and of programs mean, by the table in `data/symptoms.toml`.

use std::sync::LazyLock;

use fwdcheck_core::devices::targets::IntelGpu;
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::{Finding, PossibleCause, Rule, shortened};
use regex::bytes::{RegexBuilder, RegexSet, RegexSetBuilder};
use serde::Deserialize;

use super::circumstances::{Circumstances, Fact};
use super::device::{LEGACY_FIX, is_legacy};
use super::driver::invalid_target;
use super::ocloc_call::{invalid_option, no_device, of_ocloc_call};

const MAX_QUOTED: usize = 300;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    #[default]
    StopsBuild,
    StopsProgram,
    /// It stops the AOT compiler in a build, and the JIT compiler in a run.
    StopsBackend,
    Warns,
}

/// A message whose meaning is worked out from what it names.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Lookup {
    Device,
    NoDevice,
    OclocOption,
    Target,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
struct Row {
    pattern: String,
    example: String,
    #[serde(default)]
    effect: Effect,
    rule: Rule,
    #[serde(default)]
    what: String,
    fix: Option<String>,
    lookup: Option<Lookup>,
    #[serde(default)]
    explained_by: Vec<Rule>,
    /// How little it says: 1 for an error that often follows another, 2 for one that is only quoted, 3 for the mere report of one.
    #[serde(default)]
    vagueness: u8,
    #[serde(default)]
    cause: Vec<Cause>,
    /// The command that tells the causes apart.
    test: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Cause {
    /// It is the cause where this holds, and is not where it does not.
    #[serde(rename = "if")]
    proof: Option<Fact>,
    #[serde(default)]
    needs: Vec<Fact>,
    #[serde(default)]
    unless: Vec<Fact>,
    rule: Option<Rule>,
    why: String,
    fix: String,
}

#[derive(Deserialize)]
struct Table {
    symptom: Vec<Row>,
}

static TABLE: LazyLock<(Vec<Row>, RegexSet)> = LazyLock::new(|| {
    let table: Table =
        toml::from_str(include_str!("../../data/symptoms.toml")).expect("the table is compiled in");
    let patterns = RegexSetBuilder::new(table.symptom.iter().map(|it| &it.pattern))
        .unicode(false)
        .build();
    (table.symptom, patterns.expect("the table is compiled in"))
});

/// A line of a log that shows something going wrong.
#[derive(Debug)]
pub struct Symptom {
    row: &'static Row,
    line: String,
}

/// The same message, whatever it names.
impl PartialEq for Symptom {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.row, other.row)
    }
}

impl Symptom {
    pub fn of(line: &str) -> Option<Self> {
        let (rows, patterns) = &*TABLE;
        let index = patterns
            .is_match(line.as_bytes())
            .then(|| patterns.matches(line.as_bytes()).into_iter().next())??;
        // A compiler shows the source under a diagnostic, after its number and a bar.
        let is_source = line
            .split_once(" | ")
            .is_some_and(|(start, _)| start.bytes().all(|it| it == b' ' || it.is_ascii_digit()));
        (!is_source && !line.ends_with("(ignored)")).then(|| Self {
            row: &rows[index],
            line: line.trim().to_owned(),
        })
    }

    /// One example of each.
    pub fn examples() -> impl Iterator<Item = Self> {
        TABLE.0.iter().map(|row| Self {
            row,
            line: row.example.clone(),
        })
    }

    pub fn line(&self) -> &str {
        &self.line
    }

    pub fn effect(&self) -> Effect {
        self.row.effect
    }

    /// One that is less vague says more of the same failure.
    pub fn vagueness(&self) -> u8 {
        self.row.vagueness
    }

    /// Whether a finding on the flags already says why this happens.
    pub fn is_explained_by(&self, rule: Rule) -> bool {
        self.row.explained_by.contains(&rule)
    }

    /// What the pattern's group has matched.
    fn word(&self) -> Option<String> {
        let pattern = RegexBuilder::new(&self.row.pattern).unicode(false).build();
        let groups = pattern.ok()?.captures(self.line.as_bytes())?;
        let found = groups.iter().skip(1).flatten().next()?.as_bytes();
        Some(shortened(&String::from_utf8_lossy(found), MAX_QUOTED))
    }

    pub fn quote(&self) -> String {
        shortened(&self.line, MAX_QUOTED)
    }

    pub fn finding(&self, known: &Circumstances) -> Finding {
        let word = self.word().unwrap_or_default();
        let finding = match self.row.lookup {
            Some(Lookup::Device) => unknown_device(&word),
            Some(Lookup::NoDevice) => no_device(),
            Some(Lookup::OclocOption) => invalid_option(word.trim(), Ocloc::usual()),
            Some(Lookup::Target) => unknown_target(&word),
            None => self.diagnosed(&word, known),
        };
        Finding {
            quote: Some(self.quote()),
            ..finding.warning_if(self.row.effect == Effect::Warns)
        }
    }

    fn diagnosed(&self, word: &str, known: &Circumstances) -> Finding {
        let (row, holds) = (self.row, |fact: &Fact| known.holds(*fact, word));
        let filled = |text: &str| {
            let mut parts = text.split('{');
            let mut filled = parts.next().unwrap_or_default().to_owned();
            for (name, rest) in parts.filter_map(|it| it.split_once('}')) {
                filled.extend([&known.text(name, word), rest]);
            }
            filled
        };
        let is_possible = |it: &&Cause| {
            let mut needs = it.proof.iter().chain(&it.needs);
            needs.all(|it| holds(it) != Some(false))
                && it.unless.iter().all(|it| holds(it) != Some(true))
        };
        let possible = Vec::from_iter(row.cause.iter().filter(is_possible));
        let proven = possible
            .iter()
            .find(|it| it.proof.as_ref().and_then(holds) == Some(true));
        let what = filled(&row.what);
        match (proven, &possible[..]) {
            // A row's own fix is for the causes that it does not list.
            (None, _) if row.fix.is_some() || possible.is_empty() => Finding {
                fix: row.fix.as_deref().map(filled),
                ..Finding::error(row.rule, what)
            },
            (Some(cause), _) | (None, [cause]) => {
                let message = format!("{what}: {}", filled(&cause.why));
                Finding::error(cause.rule.unwrap_or(row.rule), message).with_fix(filled(&cause.fix))
            }
            (None, several) => {
                let message = match known.sound_build() {
                    Some(sound) if row.rule == Rule::ProgramFails => {
                        format!("{what}, though {sound}")
                    }
                    _ => what,
                };
                let listed = |it: &&Cause| PossibleCause {
                    cause: filled(&it.why),
                    fix: filled(&it.fix),
                };
                let test = row.test.as_deref().map(filled);
                Finding {
                    causes: several.iter().map(listed).collect(),
                    fix: test.map(|it| format!("to tell the causes apart, run {it}")),
                    ..Finding::error(row.rule, message)
                }
            }
        }
    }
}

fn unknown_device(name: &str) -> Finding {
    match of_ocloc_call(&["-device", name].map(str::to_owned), Ocloc::usual()) {
        None => Finding::error(Rule::Installation, format!("the installed ocloc does not know `{name}`, though ocloc {} does: it is too old", Ocloc::usual()))
            .with_fix("install a newer ocloc (`intel-ocloc`, from Intel's compute runtime); no change of the flags helps"),
        Some(_) if is_legacy(name) => Finding::error(Rule::UnknownDevice, format!("the installed ocloc no longer builds `{name}`")).with_fix(LEGACY_FIX),
        Some(advice) => advice,
    }
}

fn unknown_target(target: &str) -> Finding {
    match IntelGpu::of_target(target) {
        Some(gpu) => Finding::error(Rule::Installation, format!("the installed compiler is older than the target `{target}`"))
            .with_fix(format!("update it, or write `-fsycl-targets=spir64_gen -Xsycl-target-backend=spir64_gen '-device {}'`", gpu.name)),
        None => invalid_target(target),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_example_is_of_its_own_row_and_gets_advice() {
        for example in Symptom::examples() {
            assert_eq!(Symptom::of(example.line()).as_ref(), Some(&example));
            let finding = example.finding(&Circumstances::default());
            assert!(
                (finding.fix.is_some() || !finding.causes.is_empty())
                    && !finding.message.contains("``"),
                "{finding:?}"
            );
        }
    }

    #[rstest::rstest]
    #[case("   12 |   throw std::runtime_error(\"x: error: y\");")]
    #[case("make: [Makefile:3: clean] Error 1 (ignored)")]
    #[case("k.cpp:3:1: warning: unused variable 'error' [-Wunused-variable]")]
    #[case("    0 Error(s)")]
    #[case("-- Performing Test HAS_FSYCL - Failed")]
    #[case("Build succeeded for : pvc.")]
    #[case("max error: 1.2e-07")]
    #[case("[ 12%] Building CXX object src/error.cpp.o")]
    fn a_harmless_line_is_no_symptom(#[case] line: &str) {
        assert_eq!(Symptom::of(line), None);
    }
}
