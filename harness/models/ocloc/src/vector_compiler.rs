//! The one regular way in which the content of `-options` is refused.
//!
//! The usual compiler behind ocloc skips every word that it does not know. `-vc-codegen` selects the
//! vector compiler, which refuses them.

use std::collections::HashSet;
use std::sync::LazyLock;

use fwdcheck_core::devices::OclocRelease;
use fwdcheck_core::words;

use crate::Refusal;

const SELECTOR: &str = "-vc-codegen";
/// The deprecated selector, whose own set of options is not modelled.
const OLD_SELECTOR: &str = "-cmc";
const PREFIXES: [&str; 6] = ["-", "-cl-", "-cl-intel-", "-ze-", "-ze-intel-", "-ze-opt-"];

pub fn check(release: OclocRelease, options: &str) -> Result<(), Refusal> {
    // The compiler is chosen by a search of the text, and only then are the words read.
    if options.is_empty() || !(options.contains(SELECTOR) || options.contains(OLD_SELECTOR)) {
        return Ok(());
    }
    let words = words::split_gnu(options);
    let has = |selector| words.iter().any(|word| word == selector);
    if has(SELECTOR) {
        Table::of(release)
            .last_invalid(&words)
            .map_or(Ok(()), |word| {
                Err(Refusal::Backend(format!("invalid api option: {word}")))
            })
    } else if has(OLD_SELECTOR) {
        Ok(())
    } else {
        Err(Refusal::Backend(
            "vc codegen path option was not specified".to_owned(),
        ))
    }
}

#[derive(Default)]
struct Table {
    flags: HashSet<String>,
    separate: HashSet<String>,
    joined: Vec<String>,
}

impl Table {
    fn of(release: OclocRelease) -> &'static Self {
        static TABLES: LazyLock<[Table; OclocRelease::ALL.len()]> =
            LazyLock::new(|| OclocRelease::ALL.map(|it| Table::parse(it.vector_options())));
        let is_its = |it: &OclocRelease| it.vector_options() == release.vector_options();
        &TABLES[OclocRelease::ALL
            .iter()
            .position(is_its)
            .unwrap_or_default()]
    }

    fn parse(data: &str) -> Self {
        let mut table = Self::default();
        for (form, names) in data.lines().filter_map(|line| line.split_once(' ')) {
            let names = names
                .split(' ')
                .flat_map(|name| match name.strip_prefix('*') {
                    Some(stem) => PREFIXES.map(|prefix| format!("{prefix}{stem}")).to_vec(),
                    None => vec![name.to_owned()],
                });
            match form {
                "#" => {}
                "flag" => table.flags.extend(names),
                "separate" => table.separate.extend(names),
                "joined" => table.joined.extend(names),
                _ => panic!("unknown form of option in the compiled-in data: {form}"),
            }
        }
        table
    }

    fn last_invalid<'a>(&self, words: &'a [String]) -> Option<&'a String> {
        let mut invalid = None;
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let is_valid = if self.separate.contains(word) {
                words.next().is_some()
            } else {
                self.flags.contains(word)
                    || self.joined.iter().any(|prefix| word.starts_with(prefix))
            };
            if !is_valid {
                invalid = Some(word);
            }
        }
        invalid
    }
}
