//! Flags drawn from the table, so that a new row is fuzzed from its first day.

use std::sync::LazyLock;

use fwdcheck_core::flags::{Meaning, Row, TABLE};

use super::odds::pick;

/// Whether a row's examples are drawn as they stand.
fn is_drawn(row: &Row) -> bool {
    use Meaning::*;
    match row.meaning {
        // A build has its own targets, files and options, which have to fit each other.
        Model(_) | Targets | AddArches | RemoveArches | Forward(_) | Stop(_) | Output
        | Language => false,
        // Nothing could be said of a line with one of these.
        Unmodelled | Unknown | Configuration | ForDeviceLinker | ForDeviceCompiler => false,
        Set(..)
        | WithoutVendorLibraries
        | Fpga
        | HostTarget
        | HostCompiler
        | Library
        | LibraryFolder
        | ForDevices
        | ForOneArch
        | ForHost
        | ForLinker
        | ForLlvm
        | ForSpirvReader
        | Switch(..)
        | RegisterMode
        | DebugLevel(_)
        | DebugKind
        | IntelDebug
        | Optimisation
        | SampleProfile
        | Sanitize(_)
        | CodeSplit
        | DeviceLto(_)
        | CodeGeneration
        | Macro
        | NoEffect
        | Unrelated
        | BackendOption => true,
    }
}

type Example = &'static [&'static str];

static EXAMPLES: LazyLock<Vec<Vec<Example>>> = LazyLock::new(|| {
    let keep = |args: Vec<String>| -> Example {
        Vec::from_iter(args.into_iter().map(|arg| &*arg.leak())).leak()
    };
    let rows = TABLE.iter().filter(|row| is_drawn(row));
    rows.map(|row| row.examples().into_iter().map(keep).collect())
        .collect()
});

/// The example that a drawn number stands for. Every row is as likely as any other.
pub(super) fn example(drawn: u32) -> Example {
    let [which, ..] = drawn.to_le_bytes();
    pick(&EXAMPLES[(drawn >> 8) as usize % EXAMPLES.len()], which)
}

#[cfg(test)]
mod tests {
    use fwdcheck_core::flags::{Syntax, Token, lex};

    use super::*;
    use crate::generate::Sample;

    #[test]
    fn every_row_that_can_be_judged_is_drawn() {
        use Meaning::{AddArches, Forward, RemoveArches, Targets};
        let is_wanted = |row: &&Row| {
            is_drawn(row) || matches!(row.meaning, Forward(_) | Targets | AddArches | RemoveArches)
        };
        let mut missing: Vec<_> = TABLE.iter().filter(is_wanted).collect();
        let sample = Sample::default();
        let lines = sample
            .scenarios(20_000)
            .chain(sample.community_scenarios(10));
        for step in lines.flat_map(|it| it.steps) {
            for token in lex(&step, Syntax::Gnu) {
                missing.retain(|row| !matches!(token, Token::Flag(flag) if flag.row == *row));
            }
        }
        let names = Vec::from_iter(missing.iter().map(|row| row.name()));
        assert_eq!(names, [""; 0]);
    }
}
