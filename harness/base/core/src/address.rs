//! `[kind:][triple[/arch]=]value`: whom a wrapper argument is for.

use crate::Triple;
use crate::words::cut;

/// The arch of an image that is bound to none.
pub const GENERIC_ARCH: &str = "generic";

const OFFLOAD_KINDS: [&str; 4] = ["openmp", "cuda", "hip", "sycl"];
/// Architectures that make a triple, although no SYCL image has them.
const OTHER_ARCHITECTURES: [&str; 8] = [
    "x86_64", "i386", "aarch64", "ppc64le", "riscv64", "nvptx", "spirv", "spirv32",
];

/// An omitted part matches everything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Addressed<'a> {
    kind: Option<&'a str>,
    triple: Option<&'a str>,
    arch: Option<&'a str>,
    pub value: &'a str,
}

impl<'a> Addressed<'a> {
    /// After upstream's `getLinkerArgs`: a part counts only if it names a kind or a triple, so that
    /// `-DX=1` and `a:b` are plain values.
    pub fn parse(text: &'a str) -> Self {
        let mut parsed = Self {
            value: text,
            ..Self::default()
        };
        let of_kind = |kind| Some((kind, text.strip_prefix(kind)?.strip_prefix(':')?));
        if let Some((kind, rest)) = OFFLOAD_KINDS.into_iter().find_map(of_kind) {
            (parsed.kind, parsed.value) = (Some(kind), rest);
        }
        if !parsed.value.starts_with('-')
            && let Some((key, value)) = cut(parsed.value, b'=')
        {
            let (triple, arch) =
                cut(key, b'/').map_or((key, None), |(triple, arch)| (triple, Some(arch)));
            let architecture = || cut(triple, b'-').map_or(triple, |(start, _)| start);
            if Triple::parse(triple).is_some() || OTHER_ARCHITECTURES.contains(&architecture()) {
                (parsed.triple, parsed.arch, parsed.value) = (Some(triple), arch, value);
            }
        }
        parsed
    }

    pub fn has_kind(&self) -> bool {
        self.kind.is_some()
    }

    pub fn has_address(&self) -> bool {
        self.kind.is_some() || self.triple.is_some()
    }

    /// Whether it is for the image of `own_triple` and `own_arch`.
    pub fn applies_to(&self, own_triple: &str, own_arch: &str) -> bool {
        let is_its_triple = |triple: &str| {
            triple == own_triple || cut(own_triple, b'-').is_some_and(|(start, _)| start == triple)
        };
        !self.value.is_empty()
            && self.kind.is_none_or(|kind| kind == "sycl")
            && self.triple.is_none_or(is_its_triple)
            && self.arch.is_none_or(|arch| arch == own_arch)
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("-DX=1", Some("-DX=1"))]
    #[case("a:b", Some("a:b"))]
    #[case("sycl:-DX=1", Some("-DX=1"))]
    #[case("spir64_gen=-DX=1", Some("-DX=1"))]
    #[case("sycl:spir64_gen-unknown-unknown=a:b", Some("a:b"))]
    #[case("sycl:spir64_gen-unknown-unknown/pvc=x", Some("x"))]
    #[case("sycl:spir64_gen-unknown-unknown/dg1=x", None)]
    #[case("sycl:spir64_gen/generic=x", None)]
    #[case("openmp:spir64_gen-unknown-unknown=x", None)]
    #[case("spir64-unknown-unknown=x", None)]
    #[case("x86_64-unknown-linux-gnu=x", None)]
    #[case("sycl:spir64_gen=", None)]
    fn a_value_applies_where_every_given_part_matches(
        #[case] text: &str,
        #[case] value: Option<&str>,
    ) {
        let parsed = Addressed::parse(text);
        assert_eq!(
            parsed
                .applies_to(Triple::Gpu.full_name(), "pvc")
                .then_some(parsed.value),
            value
        );
    }
}
