//! The options that ocloc knows, and how many values each takes.

use fwdcheck_core::devices::OclocQuirk;

use crate::Ocloc;

/// What DPC++ puts before the user's options.
pub const DRIVER_ARGUMENTS: [&str; 6] = [
    "-output",
    "kernel.out",
    "-file",
    "kernel.spv",
    "-output_no_suffix",
    "-spirv_input",
];

/// Defines [`arity`] as one `match`, and the list of the same names.
macro_rules! option_table {
    ($($has_all:pat => $arity:literal: $($name:literal)+;)+) => {
        /// The number of values that `option` takes, if this release knows it.
        pub fn arity(ocloc: &Ocloc, option: &str) -> Option<usize> {
            match (!ocloc.has(OclocQuirk::FewerOptions), option) {
                $(($has_all, $($name)|+) => Some($arity),)+
                _ => None,
            }
        }

        const NAMES: &[&str] = &[$($($name),+),+];
    };
}

// The rows for `true` are those that `FewerOptions` takes away.
option_table! {
    _ => 1: "-device" "-options" "-internal_options" "-file" "-output" "-out_dir" "-cache_dir"
        "-revision_id" "--format" "-config";
    _ => 0: "compile" "-spirv_input" "-output_no_suffix" "-llvm_input" "-llvm_text" "-llvm_bc"
        "-32" "-m32" "-64" "-m64" "-cl-intel-greater-than-4GB-buffer-required" "-force_stos_opt"
        "-cpp_file" "-gen_file" "-options_name" "-spv_only" "-exclude_ir" "-allow_caching" "-q"
        "--help";
    true => 2: "-device_options";
    true => 1: "-o" "-stateful_address_mode" "-heapless_mode" "-spec_const";
    true => 0: "-qq" "-v" "-h";
}

/// Every option of `ocloc compile` in a release, and the word `compile`, which may stand anywhere.
pub fn known_options(ocloc: &Ocloc) -> impl Iterator<Item = &'static str> {
    let names = NAMES.iter().copied();
    names.filter(move |name| arity(ocloc, name).is_some())
}

/// An option with its values, or one word that is no option.
#[derive(Debug, PartialEq, Eq)]
pub struct Argument<'a, S> {
    /// Where `name` stands in the list.
    pub index: usize,
    pub name: &'a str,
    /// Fewer than the option's arity, if the list ends too early.
    pub values: &'a [S],
    /// Whether the release knows the option, and it has all its values.
    pub is_valid: bool,
}

/// Groups a list as ocloc reads it: an option takes the next words, whatever they look like.
pub fn group<'a, S: AsRef<str>>(
    ocloc: &Ocloc,
    args: &'a [S],
) -> impl Iterator<Item = Argument<'a, S>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let index = next;
        let name = args.get(index)?.as_ref();
        let arity = arity(ocloc, name);
        next = args.len().min(index + 1 + arity.unwrap_or(0));
        let values = &args[index + 1..next];
        let is_valid = arity == Some(values.len());
        Some(Argument {
            index,
            name,
            values,
            is_valid,
        })
    })
}

/// Whether a list has a `-file`. If not, it is taken to follow [`DRIVER_ARGUMENTS`].
pub fn names_input<S: AsRef<str>>(ocloc: &Ocloc, args: &[S]) -> bool {
    args.iter().any(|it| it.as_ref() == "-file")
        && group(ocloc, args).any(|argument| argument.name == "-file" && argument.is_valid)
}

#[cfg(test)]
mod tests {
    use fwdcheck_core::devices::OclocRelease;

    use super::*;

    #[test]
    fn an_option_takes_the_next_words_whatever_they_are() {
        let args = ["-options", "-device", "-DA", "-device_options", "pvc"];
        let groups: Vec<_> = group(Ocloc::model(OclocRelease::V26_27), &args)
            .map(|argument| (argument.name, argument.values, argument.is_valid))
            .collect();
        let expected: [(_, &[_], _); 3] = [
            ("-options", &["-device"], true),
            ("-DA", &[], false),
            ("-device_options", &["pvc"], false),
        ];
        assert_eq!(groups, expected);
    }
}
