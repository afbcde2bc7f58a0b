//! The variables that a log sets for a compiler.

use std::collections::BTreeSet;

use super::Word;

/// These are known to change what a compiler or ocloc does. A `*` stands for any end.
const STEERING: &str = "CCC_OVERRIDE_OPTIONS ICPXCFG ICXCFG __INTEL_* IGC_* NEOReadDebugKeys \
    OverrideDefaultFP64Settings CL _CL_ CLANG_CONFIG_* OMPI_CXXFLAGS OMPI_LDFLAGS COMPILER_PATH";
/// These are known not to.
const HARMLESS: &str = "CCACHE_* SCCACHE_* DISTCC_* ICECC_* LANG LANGUAGE LC_* TMPDIR TMP TEMP TZ TERM \
    PWD HOME PATH LD_LIBRARY_PATH CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH SOURCE_DATE_EPOCH \
    ZERO_AR_DATE DEPDIR VERBOSE NO_COLOR CLICOLOR* GCC_COLORS OMPI_CXX OMPI_CC MPICH_CXX MPICH_CC \
    I_MPI_CXX I_MPI_CC I_MPI_ROOT ONEAPI_ROOT ONEAPI_DEVICE_SELECTOR MKLROOT PYTHON*";

fn is_among(list: &str, name: &str) -> bool {
    let fits = |it: &str| {
        it.strip_suffix('*')
            .map_or(it == name, |it| name.starts_with(it))
    };
    list.split_whitespace().any(fits)
}

/// The name in `NAME=value`.
pub fn assigned(word: &str) -> Option<&str> {
    let (name, _) = word.split_once('=')?;
    let is_name = name
        .bytes()
        .all(|it| it.is_ascii_alphanumeric() || it == b'_');
    is_name.then_some(name)
}

/// Why a command is not judged, if [`Environment::steering`] finds `variable`.
pub fn steers(variable: &str) -> String {
    format!("`{variable}` is set for the compiler, and could change what it does")
}

/// The exported variables that are known to steer.
#[derive(Default)]
pub struct Environment(BTreeSet<String>);

impl Environment {
    pub fn follow(&mut self, command: &[Word]) {
        let Some((first, rest)) = command.split_first() else {
            return;
        };
        if !matches!(&*first.text, "export" | "set" | "unset") {
            return;
        }
        for Word { text, .. } in rest {
            let (name, value) = text.split_once('=').unwrap_or((text, "exported"));
            if first.text == "unset" || value.is_empty() {
                self.0.remove(name);
            } else if is_among(STEERING, name) {
                self.0.insert(name.to_owned());
            }
        }
    }

    /// A variable that could change the build.
    ///
    /// `launchers` are the words before the compiler. A name in lower case is a script's own.
    pub fn steering(&self, launchers: &[Word]) -> Option<String> {
        let mut own = launchers.iter().filter_map(|it| assigned(&it.text));
        let own = own.find(|it| it.contains(char::is_uppercase) && !is_among(HARMLESS, it));
        own.map(str::to_owned).or_else(|| self.0.first().cloned())
    }
}
