//! Device images, as the packager stores them.

use fwdcheck_core::Triple;
use fwdcheck_core::words::pieces;

use crate::backend::GENERIC_ARCH;
use crate::wrapper::WrapperError;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Image {
    pub(crate) triple: String,
    pub(crate) arch: String,
    pub(crate) compile_options: String,
    pub(crate) link_options: String,
    pub(crate) implying_flags: String,
    /// Its code was compiled with `-flto=full`.
    pub(crate) is_for_full_lto: bool,
    pub(crate) is_bundle: bool,
}

impl Image {
    pub const FLAG: &str = "--image=";

    /// Reads the value of the packager's `--image=`: `key=value` pieces between commas. The values of
    /// a repeated key are joined with commas, and a piece with an unknown key is never looked at.
    pub fn parse(fields: &str) -> Result<Self, WrapperError> {
        const KEYS: [&str; 5] = [
            "triple",
            "arch",
            "compile-opts",
            "link-opts",
            "implied-opts",
        ];
        let mut values: [Option<String>; KEYS.len()] = Default::default();
        for piece in pieces(fields, b',') {
            let value_for = |(key, slot): (&&str, _)| match piece.strip_prefix(key)? {
                "" => Some((slot, "")),
                rest => Some((slot, rest.strip_prefix('=')?)),
            };
            match KEYS.iter().zip(&mut values).find_map(value_for) {
                Some((Some(joined), value)) => joined.extend([",", value]),
                Some((first, value)) => *first = Some(value.to_owned()),
                None => {}
            }
        }
        let [triple, arch, compile_options, link_options, implying_flags] =
            values.map(Option::unwrap_or_default);
        if triple.is_empty() {
            return Err(WrapperError::IncompleteImage);
        }
        Ok(Self {
            triple,
            arch,
            compile_options,
            link_options,
            implying_flags,
            ..Self::default()
        })
    }

    /// What the wrapper makes of a bundle of the old model, which names a triple and has no options.
    pub fn of_bundle(name: &str) -> Option<Self> {
        let triple = name.strip_prefix("sycl-")?;
        (Triple::parse(triple)?.full_name() == triple).then(|| Self {
            triple: triple.to_owned(),
            is_bundle: true,
            ..Self::default()
        })
    }

    pub(crate) fn bound_arch(&self) -> Option<&str> {
        Some(self.arch.as_str()).filter(|arch| !matches!(*arch, "" | GENERIC_ARCH))
    }

    pub(crate) fn arch(&self) -> &str {
        self.bound_arch().unwrap_or(GENERIC_ARCH)
    }

    pub(crate) fn is_for_same_target(&self, other: &Self) -> bool {
        // A bundle has no arch at all, not even `generic`, so it is built once more by itself.
        self.triple == other.triple
            && self.bound_arch() == other.bound_arch()
            && self.is_bundle == other.is_bundle
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_key_keeps_its_commas_and_a_bare_comma_cuts() {
        let image = Image::parse(
            "triple=t,arch=pvc,dg1,compile-opts=-device a,compile-opts=,compile-opts=b",
        )
        .unwrap();
        assert_eq!(
            (&*image.arch, &*image.compile_options),
            ("pvc", "-device a,,b")
        );
    }
}
