//! A kernel's name.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Names of templates run to megabytes, and nobody reads more than the start of those.
const MAX_DEMANGLED_BYTES: usize = 4096;

/// A kernel, by the mangled name under which the runtime finds it. It is displayed demangled.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Kernel(Arc<str>);

impl Kernel {
    pub fn new(mangled: impl AsRef<[u8]>) -> Self {
        Self(String::from_utf8_lossy(mangled.as_ref()).into())
    }

    pub fn mangled(&self) -> &str {
        &self.0
    }

    fn demangled(&self) -> Option<String> {
        // The demangler would read a plain `f` as the type `float`.
        self.0.starts_with("_Z").then_some(())?;
        let symbol = cpp_demangle::Symbol::new(self.0.as_bytes()).ok()?;
        let mut text = Bounded(String::new());
        let written = symbol.structured_demangle(&mut text, &Default::default());
        if written.is_err() {
            (text.0.len() > MAX_DEMANGLED_BYTES).then_some(())?;
            text.0.push('…');
        }
        // A kernel is named by the type name of its name type.
        let name = text.0.strip_prefix("typeinfo name for ").map(str::to_owned);
        Some(name.unwrap_or(text.0))
    }
}

/// Back-references let a short mangled name stand for one of exponential length.
struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        if self.0.len() > MAX_DEMANGLED_BYTES {
            return Err(fmt::Error);
        }
        self.0.write_str(more)
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.demangled().as_deref().unwrap_or(&self.0))
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("_ZTS5Saxpy", "Saxpy")]
    #[case("_ZTSN2ns4GemmIfLi8EEE", "ns::Gemm<float, 8>")]
    #[case("_ZTSZ2faPfE2KA", "fa(float*)::KA")]
    #[case("f", "f")]
    #[case("_Z???", "_Z???")]
    fn a_kernel_shows_as_it_was_written(#[case] mangled: &str, #[case] shown: &str) {
        assert_eq!(Kernel::new(mangled).to_string(), shown);
    }

    #[test]
    fn a_name_that_doubles_at_each_step_is_cut() {
        let digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars().skip(1);
        let doubling: String = digits.map(|n| format!("S0_IS{n}_S{n}_E")).collect();
        let shown = Kernel::new(format!("_Z1fI1PIiiE{doubling}Evv")).to_string();
        assert!(shown.starts_with("void f<P<int, int>") && shown.ends_with('…'));
    }
}
