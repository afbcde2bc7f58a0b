//! Which options are independent, and which override each other.

use std::collections::BTreeMap;

use crate::finding::AUTO_REGISTERS;
use crate::intent::implied::{Switched, is_register_option, jit_register_option};

/// Options of the GPU compiler whose value starts with a dash.
const TAKES_A_FLAG: [&str; 2] = ["-Xfinalizer", "-mllvm"];

/// Whether `next` belongs to the compiler option that so far reads `option`.
pub fn is_value_of(option: &str, next: &str) -> bool {
    !next.trim_ascii_start().starts_with('-') || TAKES_A_FLAG.contains(&option)
}

/// The options in a string of build options, each with its values: `-igc_opts 'A=1, B=2'`.
pub fn settings(text: &str) -> Vec<String> {
    let mut settings: Vec<String> = Vec::new();
    let mut open_quote = None;
    for word in text.split_ascii_whitespace() {
        match settings.last_mut() {
            Some(last) if open_quote.is_some() || is_value_of(last, word) => {
                last.extend([" ", word]);
            }
            _ => settings.push(word.to_owned()),
        }
        for quote in word.chars().filter(|c| matches!(c, '\'' | '"')) {
            if open_quote.take_if(|open| *open == quote).is_none() {
                open_quote = open_quote.or(Some(quote));
            }
        }
    }
    settings
}

/// Whether a compiler adds it for one of its own flags, or by default. Flags that mean the same in
/// both offload models may have to repeat such a one, which does no harm.
pub fn is_implied_option(setting: &str) -> bool {
    is_register_option(setting)
        || jit_register_option(setting).is_some()
        || Switched::implies(setting)
}

/// What an option sets, if another option can set it otherwise. Then the later one wins.
pub fn subject(setting: &str) -> Option<&str> {
    let of_registers =
        jit_register_option(setting).or(is_register_option(setting).then_some(setting));
    if let Some(mode) = of_registers {
        // ocloc chooses by itself only where no option gives the count, whichever comes last.
        return (mode != AUTO_REGISTERS).then_some("register mode");
    }
    if let Some(definition) = setting.strip_prefix("-D").or(setting.strip_prefix("-U")) {
        return definition.split('=').next().map(str::trim_start);
    }
    match setting.split_once(['=', ' ']) {
        Some((name, _)) if crate::gpu::keeps_last(name) => Some(name),
        // These add up.
        Some(("-spirv-ext" | "--bo" | "-igc_opts", _)) => None,
        Some((name, _)) => setting[name.len()..].starts_with('=').then_some(name),
        None => None,
    }
}

/// The setting that wins for each subject.
pub fn winners<'s>(settings: impl Iterator<Item = &'s str>) -> BTreeMap<&'s str, &'s str> {
    settings
        .filter_map(|setting| Some((subject(setting)?, setting)))
        .collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(" -DA  -DB ", &["-DA", "-DB"])]
    #[case("-Xfinalizer -a -Xfinalizer -b", &["-Xfinalizer -a", "-Xfinalizer -b"])]
    #[case("-grf-kernel shade -g", &["-grf-kernel shade", "-g"])]
    #[case("-igc_opts='A=-x 1 -y' -g", &["-igc_opts='A=-x 1 -y'", "-g"])]
    fn values_stay_with_their_option(#[case] text: &str, #[case] expected: &[&str]) {
        assert_eq!(settings(text), expected);
    }

    #[rstest]
    #[case("-DX=1", "-UX", true)]
    #[case("-DX=1", "-DY=1", false)]
    #[case("-revision_id 1", "-revision_id 2", true)]
    #[case("-march=avx", "-march=avx2", true)]
    #[case("-ze-opt-large-register-file", "-ze-intel-128-GRF-per-thread", true)]
    #[case("-ze-opt-large-register-file", AUTO_REGISTERS, false)]
    #[case("-Xfinalizer -a", "-Xfinalizer -b", false)]
    fn rivals_share_a_subject(#[case] a: &str, #[case] b: &str, #[case] rivals: bool) {
        assert_eq!(subject(a).is_some() && subject(a) == subject(b), rivals);
    }
}
