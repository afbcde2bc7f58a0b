//! Reads the images and wrapper arguments through which options travel to one backend call.

use fwdcheck_core::address::Addressed;
use fwdcheck_core::devices::targets::Arch;
use fwdcheck_core::dialect::{Dialect, IMPLIED_OPTION, Slot};
use fwdcheck_core::flags::{AotBackend, Switch};
use fwdcheck_core::words::Word;
use fwdcheck_core::{Job, Triple, words};

use crate::intent::request::{Channel, Request};

/// The value of one `--image=`.
#[derive(Clone, Copy, Debug)]
pub struct Image<'a>(&'a str);

impl<'a> Image<'a> {
    /// The image in `packager` that holds the code of `request`.
    ///
    /// A release may name the image of plain `spir64_gen` after a `-device`, which then is `hint`.
    pub fn find(packager: &'a Job, request: &Request, hint: Option<&str>) -> Option<Self> {
        let images = packager.values("--image=").map(Self);
        let of_triple =
            images.filter(|it| Triple::parse(&it.get("triple")) == Some(request.triple()));
        let ranked = of_triple.filter_map(|image| {
            let arch = &*image.arch();
            let rank = match request.listed.target.arch() {
                Some(own)
                    if arch == own || Arch::named(arch).is_some_and(|it| it.name() == own) =>
                {
                    0
                }
                Some(_) if arch == hint.unwrap_or("generic") => 1,
                None if arch == "generic" => 0,
                None if Some(arch) == hint => 1,
                None if Arch::named(arch).is_none() => 2,
                _ => return None,
            };
            Some((rank, image))
        });
        ranked.min_by_key(|(rank, _)| *rank).map(|(_, image)| image)
    }

    /// The packager splits at commas, and rejoins the values of a repeated key.
    fn get(self, key: &str) -> Word<'a> {
        let value = |field: &'a str| field.strip_prefix(key)?.strip_prefix('=');
        let mut values = words::pieces(self.0, b',').filter_map(value);
        let first = Word::from(values.next().unwrap_or_default());
        values.fold(first, |joined, value| {
            Word::Owned(joined.into_owned() + "," + value)
        })
    }

    pub fn arch(self) -> Word<'a> {
        self.get("arch")
    }

    pub fn tokens(self, triple: Triple, channel: Channel) -> Vec<Word<'a>> {
        let keys: &[&str] = match channel {
            Channel::Backend if triple.is_spir_aot() => {
                &["implied-opts", "compile-opts", "link-opts"]
            }
            Channel::Backend => &["implied-opts", "compile-opts"],
            Channel::ImageLink => &["link-opts"],
            Channel::Translator => &[],
        };
        let mut tokens = Vec::new();
        for key in keys {
            match self.get(key) {
                Word::Borrowed(text) => tokens.append(&mut words::split_gnu_borrowed(text)),
                Word::Owned(text) => {
                    tokens.extend(words::split_gnu(&text).into_iter().map(Word::from))
                }
            }
        }
        tokens
    }
}

/// The tokens that the wrapper's command line holds for one target, in any dialect, and the
/// first wrapper option that holds any.
pub fn wrapper_tokens<'a>(
    wrapper: &'a Job,
    triple: Triple,
    arch: &str,
    channel: Channel,
) -> (Option<&'static str>, Vec<Word<'a>>) {
    const COMPILER: &str = "--device-compiler=";
    const LINKER: &str = "--device-linker=";
    let kinds = match channel {
        Channel::Backend => 0..1 + usize::from(triple.is_spir_aot()),
        Channel::ImageLink => 1..2,
        Channel::Translator => 0..0,
    };
    let mut options = match channel {
        Channel::Backend => vec![IMPLIED_OPTION],
        Channel::ImageLink => Vec::new(),
        Channel::Translator => vec!["--llvm-spirv-options="],
    };
    for slot in kinds.flat_map(|kind| slots(triple, kind)) {
        if !options.contains(&slot.option) {
            options.push(slot.option);
        }
    }
    let (mut name, mut tokens) = (None, Vec::new());
    for option in options {
        let values: Vec<_> = (wrapper.values(option))
            .filter_map(|value| match value.strip_prefix("sycl:") {
                Some(keyed) => for_target(keyed, triple, arch),
                // Without the kind these are clang's own `-O2` and `-g`, which no backend gets.
                None => (option != COMPILER && option != LINKER).then_some(value),
            })
            .collect();
        if !values.is_empty() && option != IMPLIED_OPTION {
            name = name.or(option.strip_suffix('='));
        }
        // A dialect has either one joined string or one argument per token.
        match values[..] {
            [joined] => tokens.extend(words::split_spaces(joined).map(Word::from)),
            _ => tokens.extend(values.into_iter().map(Word::from)),
        }
    }
    (name, tokens)
}

/// A wrapper option that no dialect has, told by its value: all of that `arrived` at the backend.
pub fn renamed_carrier<'a>(wrapper: &'a Job, arrived: &[&str]) -> Option<(&'a str, Vec<Word<'a>>)> {
    let is_known = |arg: &str| {
        let triples = [Triple::Gpu, Triple::Cpu, Triple::Jit].into_iter();
        let mut all = triples.flat_map(|it| slots(it, 0).chain(slots(it, 1)));
        all.any(|slot| arg.starts_with(slot.option))
    };
    let unknown = wrapper
        .args
        .iter()
        .filter(|it| it.starts_with("--") && !is_known(it));
    unknown
        .filter_map(|arg| arg.split_once('='))
        .find_map(|(name, value)| {
            let tokens: Vec<_> = words::split_spaces(value).collect();
            let is_carried = value.starts_with('-') && tokens.iter().all(|it| arrived.contains(it));
            is_carried.then(|| (name, tokens.into_iter().map(Word::from).collect()))
        })
}

/// Where any dialect puts a triple's compile options (0) or its link options (1).
fn slots(triple: Triple, kind: usize) -> impl Iterator<Item = Slot> {
    Dialect::ALL
        .iter()
        .filter_map(move |it| (it.slots)(triple)[kind])
}

/// The value in `TRIPLE[/ARCH]=[--TOOL-options=]VALUE`, if the key covers the target.
fn for_target<'v>(keyed: &'v str, triple: Triple, arch: &str) -> Option<&'v str> {
    let (key, value) = keyed.split_once('=')?;
    let (key_triple, key_arch) = key.split_once('/').unwrap_or((key, arch));
    let unwrapped = ((0..2).flat_map(|kind| slots(triple, kind)))
        .filter(|slot| !slot.prefix.is_empty())
        .find_map(|slot| value.strip_prefix(slot.prefix));
    (Triple::parse(key_triple) == Some(triple) && key_arch == arch)
        .then(|| unwrapped.unwrap_or(value))
}

/// What a job on community clang's way holds for the backend of `triple`, and the flags that imply options.
pub fn community_tokens(job: &Job, triple: Triple) -> Vec<Word<'_>> {
    let mut tokens = Vec::new();
    for arg in &job.args {
        let carried = ["--device-linker=", "--device-compiler="]
            .into_iter()
            .find_map(|it| arg.strip_prefix(it));
        let value = carried.map_or(&**arg, |it| Addressed::parse(it).value);
        let items = match value.strip_prefix("-Wl,") {
            Some(list) => list.split(',').collect(),
            None => vec![value],
        };
        tokens.extend(
            items
                .into_iter()
                .filter_map(|item| match AotBackend::of_option(item) {
                    Some((backend, token)) => (backend.triple() == triple).then_some(token),
                    None => carried.and(Switch::of_flag(item)).map(|_| item),
                }),
        );
    }
    tokens.into_iter().map(Word::from).collect()
}
