//! What each kind of diagnostic means, for `fwdcheck explain`.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};
use std::sync::LazyLock;

use fwdcheck_core::quirks::{Quirk, Release};
use fwdcheck_rules::{Rule, Verdict};
use serde::{Deserialize, Serialize};

use crate::terminal::{BOLD, DIM, labelled, write_folded, write_indented};

/// What stands in the brackets of `error[…]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Rule(Rule),
    Verdict(Verdict),
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all(deserialize = "kebab-case"))]
pub struct Explanation {
    /// One line on what happens.
    pub what: String,
    /// This and `fix` stand in where a diagnostic has none of its own.
    pub why: String,
    pub fix: String,
    pub more: String,
    /// Lines for a shell.
    pub example: String,
    #[serde(default)]
    pub needs_compiler: bool,
}

impl Kind {
    pub fn all() -> impl Iterator<Item = Self> {
        let verdicts = Verdict::ALL.into_iter().map(Self::Verdict);
        Rule::ALL.into_iter().map(Self::Rule).chain(verdicts)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Rule(it) => it.name(),
            Self::Verdict(it) => it.name(),
        }
    }

    pub fn explanation(self) -> &'static Explanation {
        static ALL: LazyLock<BTreeMap<String, Explanation>> = LazyLock::new(|| {
            toml::from_str(include_str!("../data/kinds.toml")).expect("a test reads it")
        });
        &ALL[self.name()]
    }

    pub fn explain(self, out: &mut impl Write) -> io::Result<()> {
        let it = self.explanation();
        labelled(out, 0, BOLD, &format!("{self}:"), &it.what)?;
        writeln!(out)?;
        labelled(out, 0, BOLD, "Why:", &it.why)?;
        labelled(out, 0, BOLD, "Fix:", &it.fix)?;
        writeln!(out)?;
        write_folded(out, [0, 0], &it.more, None)?;
        writeln!(out, "\n{BOLD}Example{BOLD:#}")?;
        if it.needs_compiler {
            let comment = "# with a real compiler, and any two SYCL sources: main.cpp and k.cpp";
            writeln!(out, "    {DIM}{comment}{DIM:#}")?;
        }
        write_indented(out, "    ", &it.example)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

pub fn explain_quirk(out: &mut impl Write, quirk: Quirk) -> io::Result<()> {
    labelled(out, 0, BOLD, &format!("{quirk}:"), quirk.summary())?;
    let releases = Release::ALL.into_iter().filter(|it| it.quirks().has(quirk));
    let releases = Vec::from_iter(releases.map(Release::name)).join(", ");
    let what = if quirk.is_fault() {
        "a known fault"
    } else {
        "a convention, and no fault,"
    };
    writeln!(out)?;
    let text = format!(
        "It is {what} of {releases}. `--toolchain NAME~{quirk}` simulates a compiler without it."
    );
    write_folded(out, [0, 0], &text, None)
}
