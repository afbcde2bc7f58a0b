//! How link-time options are written on the linker wrapper's command line, and read back.

use std::sync::LazyLock;

use crate::address::Addressed;
use crate::flags::words::{Word, glue, join_gnu, split_gnu_borrowed, split_spaces};
use crate::{Arg, Quirk, Quirks, Triple};

/// Repeats a flag of the link that implies a backend option, in the reference's dialect.
pub const IMPLIED_OPTION: &str = "--sycl-implied-option=";

const COMPILER: &str = "--device-compiler=";
const LINKER: &str = "--device-linker=";

/// The user's options for one target.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TargetOptions<'a> {
    pub compile: Vec<Word<'a>>,
    pub link: Vec<Word<'a>>,
}

impl TargetOptions<'_> {
    /// An AOT compiler takes both kinds on its one command line, so for it all become `compile`.
    pub fn for_backend_of(mut self, triple: Triple) -> Self {
        if triple.is_spir_aot() {
            self.compile.append(&mut self.link);
        }
        self
    }
}

/// Where a token goes: `OPTION[address]PREFIXtoken`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub option: &'static str,
    pub prefix: &'static str,
}

const fn slot(option: &'static str, prefix: &'static str) -> Option<Slot> {
    Some(Slot { option, prefix })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Addressing {
    Always,
    /// The arch is left out unless there are several GPUs.
    ArchIfSeveral,
    /// The option's name says the tool. The last of each counts.
    ByName,
}

#[derive(Debug)]
pub struct Dialect {
    /// What selects it. The reference's has none.
    pub quirk: Option<Quirk>,
    /// The slot for a triple's compile options, and that for its link options.
    pub slots: fn(Triple) -> [Option<Slot>; 2],
    /// A slot's tokens travel in one argument.
    joins: bool,
    addressing: Addressing,
}

/// The options of [`Dialect::TOOL_ARG`], each with what has taken its place.
#[rustfmt::skip]
const TOOL_ARGS: [(&str, &str); 4] = [
    ("--gpu-tool-arg=", "--device-compiler=sycl:spir64_gen-unknown-unknown="),
    ("--cpu-tool-arg=", "--device-compiler=sycl:spir64_x86_64-unknown-unknown="),
    ("--sycl-backend-compile-options=", "--device-compiler=sycl:spir64-unknown-unknown="),
    ("--sycl-target-link-options=", "--device-linker=sycl:spir64-unknown-unknown="),
];

impl Dialect {
    /// The first whose quirk is set counts.
    pub const ALL: &[Self] = &[Self::TOOL_ARG, Self::JOINED, Self::PREFIXED, Self::TOKENS];

    const TOOL_ARG: Self = Self {
        quirk: Some(Quirk::ToolArgDialect),
        slots: |triple| {
            let [gpu, cpu, compile, link] = TOOL_ARGS.map(|(option, _)| slot(option, ""));
            match triple {
                Triple::Gpu => [gpu, gpu],
                Triple::Cpu => [cpu, cpu],
                _ if triple.is_jit() => [compile, link],
                _ => [None, None],
            }
        },
        joins: true,
        addressing: Addressing::ByName,
    };

    const JOINED: Self = Self {
        quirk: Some(Quirk::JoinedDialect),
        joins: true,
        ..Self::TOKENS
    };

    const PREFIXED: Self = Self {
        quirk: Some(Quirk::PrefixedDialect),
        slots: |triple| match triple {
            Triple::Gpu => [slot(LINKER, "--ocloc-options="); 2],
            Triple::Cpu => [slot(LINKER, "--opencl-aot-options="); 2],
            _ if triple.is_jit() => [
                slot(COMPILER, "--jit-compiler-options="),
                slot(LINKER, "--jit-linker-options="),
            ],
            _ => (Self::TOKENS.slots)(triple),
        },
        joins: false,
        addressing: Addressing::ArchIfSeveral,
    };

    const TOKENS: Self = Self {
        quirk: None,
        slots: |_| [slot(COMPILER, ""), slot(LINKER, "")],
        joins: false,
        addressing: Addressing::Always,
    };

    pub fn of(quirks: Quirks) -> &'static Self {
        let mut all = Self::ALL.iter();
        (all.find(|it| it.quirk.is_some_and(|quirk| quirks.has(quirk)))).unwrap_or(&Self::TOKENS)
    }

    /// Every wrapper option that carries link-time options in some dialect.
    pub fn options() -> &'static [&'static str] {
        static OPTIONS: LazyLock<Vec<&str>> = LazyLock::new(|| {
            let slots = Dialect::ALL.iter().flat_map(|it| Triple::ALL.map(it.slots));
            let mut options: Vec<_> = slots.flatten().flatten().map(|it| it.option).collect();
            options.sort_unstable();
            options.dedup();
            options
        });
        &OPTIONS
    }

    pub fn carries(&self, triple: Triple) -> bool {
        (self.slots)(triple) != [None, None]
    }

    /// Whether each of a triple's `images` gets options of its own. `has_named_gpu` says that a target
    /// names the GPU of one of them.
    pub fn names_arch(&self, triple: Triple, images: usize, has_named_gpu: bool) -> bool {
        match self.addressing {
            Addressing::Always => true,
            Addressing::ArchIfSeveral => triple == Triple::Gpu && images > 1,
            Addressing::ByName => has_named_gpu,
        }
    }

    /// If this dialect no longer has the option: its name, and what to write instead.
    pub fn retired(&self, carried: &Carried<'_>) -> Option<(&'static str, &'static str)> {
        let is_retired = |(option, _): &(&str, _)| {
            *option == carried.option && self.addressing != Addressing::ByName
        };
        TOOL_ARGS.into_iter().find(is_retired)
    }

    /// Adds the options for one `arch` of a triple, or for all of them.
    pub fn encode(
        &self,
        to: Recipient<'_>,
        options: TargetOptions<'_>,
        quirks: Quirks,
        args: &mut Vec<Arg>,
    ) {
        if options.compile.is_empty() && options.link.is_empty() {
            return;
        }
        let address = match (self.addressing, to.arch) {
            (Addressing::ByName, None) => Word::default(),
            _ => to.address(),
        };
        let slots = (self.slots)(to.triple);
        let TargetOptions {
            mut compile,
            mut link,
        } = options;
        if slots[0] == slots[1] {
            compile.append(&mut link);
        }
        for (slot, tokens) in slots.into_iter().zip([compile, link]) {
            let Some(Slot { option, prefix }) = slot.filter(|_| !tokens.is_empty()) else {
                continue;
            };
            let argument = |value: &str| glue([option, &address, prefix, value]);
            match (self.joins, quirks.has(Quirk::LinkQuotesLost)) {
                (false, _) => args.extend(tokens.iter().map(|token| argument(token))),
                (true, true) => args.push(argument(&tokens.join(" "))),
                (true, false) => args.push(argument(&join_gnu(&tokens))),
            }
        }
    }

    /// What a wrapper's arguments hold for one image.
    pub fn decode<'a>(
        &self,
        args: &[Carried<'a>],
        image: Recipient<'_>,
        quirks: Quirks,
    ) -> TargetOptions<'a> {
        let is_by_name = self.addressing == Addressing::ByName;
        let tokens_in = |Slot { option, prefix }| {
            let mut tokens = Vec::new();
            for &Carried {
                value, addressed, ..
            } in args.iter().filter(|it| it.option == option)
            {
                let applies =
                    addressed.applies_to(image.triple_name, image.arch.unwrap_or_default());
                let value = match addressed.has_kind() {
                    false if is_by_name => value,
                    // A driver that repeats `-g` and `-O` here gives them no kind.
                    false if quirks.has(Quirk::GenericFlagsForwarded) => continue,
                    _ if applies => addressed.value,
                    _ => continue,
                };
                let Some(value) = value.strip_prefix(prefix) else {
                    continue;
                };
                if is_by_name {
                    tokens.clear();
                }
                match (quirks.has(Quirk::LinkQuotesLost), self.joins) {
                    (false, true) => tokens.append(&mut split_gnu_borrowed(value)),
                    // A JIT image's string is embedded as it is.
                    (true, _) if !is_by_name || image.triple.is_spir_aot() => {
                        tokens.extend(split_spaces(value).map(Word::from));
                    }
                    _ if value.is_empty() => {}
                    _ => tokens.push(value.into()),
                }
            }
            tokens
        };
        // A pool that names no triple reaches every image that no AOT compiler takes.
        let is_pooled = quirks.has(Quirk::PooledLinkOptions) && !self.carries(image.triple);
        let [compile, link] = (self.slots)(if is_pooled { Triple::Jit } else { image.triple });
        TargetOptions {
            link: link
                .filter(|_| link != compile)
                .map(tokens_in)
                .unwrap_or_default(),
            compile: compile.map(tokens_in).unwrap_or_default(),
        }
    }
}

/// A wrapper argument that carries link-time options in some dialect.
#[derive(Clone, Copy, Debug)]
pub struct Carried<'a> {
    option: &'static str,
    value: &'a str,
    addressed: Addressed<'a>,
}

impl<'a> Carried<'a> {
    /// `name` is the option without its dashes, of which the wrapper takes one or two, and without its `=`.
    pub fn new(name: &str, value: &'a str) -> Option<Self> {
        let is_named = |it: &&&str| it.len() == name.len() + 3 && it[2..].starts_with(name);
        let option = Dialect::options().iter().find(is_named)?;
        Some(Self {
            option,
            value,
            addressed: Addressed::parse(value),
        })
    }
}

/// Whom a wrapper argument is for.
#[derive(Clone, Copy, Debug)]
pub struct Recipient<'a> {
    pub triple: Triple,
    /// The triple as the jobs spell it.
    pub triple_name: &'a str,
    /// Every arch of the triple, if none.
    pub arch: Option<&'a str>,
}

impl Recipient<'_> {
    /// `sycl:TRIPLE=` or `sycl:TRIPLE/ARCH=`.
    pub fn address(self) -> Arg {
        match self.arch {
            Some(arch) => glue(["sycl:", self.triple_name, "/", arch, "="]),
            None => glue(["sycl:", self.triple_name, "="]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::words::cut;

    fn image(triple: Triple, arch: &str) -> Recipient<'_> {
        let triple_name = triple.full_name();
        Recipient {
            triple,
            triple_name,
            arch: Some(arch),
        }
    }

    #[test]
    fn each_dialect_has_a_quirk_and_each_such_quirk_a_dialect() {
        let named = Quirk::ALL
            .iter()
            .filter(|it| it.name().ends_with("-dialect"));
        let selecting = Dialect::ALL.iter().filter_map(|it| it.quirk);
        assert_eq!(
            selecting.collect::<Vec<_>>(),
            named.copied().collect::<Vec<_>>()
        );
    }

    #[test]
    fn a_dialect_alone_loses_nothing_and_leaks_nothing() {
        let options = TargetOptions {
            compile: split_gnu_borrowed(r#"-options "-DA='a b' -DB=1,2" sycl:x"#),
            link: split_gnu_borrowed(r"-DC=\\"),
        };
        for dialect in Dialect::ALL {
            let quirks = Quirks::from_iter(dialect.quirk);
            for triple in [Triple::Gpu, Triple::Cpu, Triple::Jit] {
                let mut args = Vec::new();
                dialect.encode(image(triple, "own"), options.clone(), quirks, &mut args);
                let args = Vec::from_iter(args.iter().filter_map(|it| {
                    cut(&it[2..], b'=').and_then(|(name, value)| Carried::new(name, value))
                }));
                let decoded = |arch| {
                    dialect
                        .decode(&args, image(triple, arch), quirks)
                        .for_backend_of(triple)
                };
                assert_eq!(
                    decoded("own"),
                    options.clone().for_backend_of(triple),
                    "{args:?}"
                );
                assert_eq!(decoded("other"), TargetOptions::default(), "{args:?}");
            }
        }
    }
}
