//! The scenarios of a batch that are not judged.

use std::collections::BTreeMap;
use std::io::{self, Write};

use fwdcheck_core::{NotJudged, Scenario};

use super::{Format, report_stderr};

/// A batch may have as many reasons as scenarios, and each scenario shows its own.
const MAX_REASONS: usize = 10;

/// By reason: how many, and the id of the first.
#[derive(Default)]
pub struct Unjudged(BTreeMap<String, (usize, String)>);

impl Unjudged {
    pub fn note(&mut self, scenario: &Scenario, why: Option<&NotJudged>) {
        if let Some(why) = why {
            let first = || (0, scenario.id.clone());
            self.0.entry(why.reason.clone()).or_insert_with(first).0 += 1;
        }
    }

    pub fn count(&self) -> usize {
        self.0.values().map(|(count, _)| count).sum()
    }

    /// For the error that ends a command.
    pub fn in_words(&self, total: usize) -> String {
        match self.count() {
            count if count < total => format!("{count} of {total} scenarios were not judged"),
            _ => "nothing was judged".to_owned(),
        }
    }

    /// Writes the count and the commonest reasons: to `out`, or beside JSON to standard error.
    pub fn write(&self, out: &mut impl Write, format: Format, total: usize) -> io::Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let mut text = format!("# {} of {total} scenarios not judged\n", self.count());
        let mut reasons: Vec<_> = self.0.iter().collect();
        reasons.sort_by_key(|(_, (count, _))| std::cmp::Reverse(*count));
        for (reason, (count, first)) in reasons.into_iter().take(MAX_REASONS) {
            text += &format!("#   {count}, such as {first}: {reason}\n");
        }
        match format {
            Format::Text => out.write_all(text.as_bytes()),
            Format::Json => report_stderr(false).write_all(text.as_bytes()),
        }
    }
}
