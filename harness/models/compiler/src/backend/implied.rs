//! Driver flags that imply backend options, and the options that they imply.

pub use fwdcheck_core::flags::Switch;
use fwdcheck_core::words::{copy, glue};
use fwdcheck_core::{Arg, Triple, named_enum};

pub const REGISTER_MODE_FLAG: &str = "-ftarget-register-alloc-mode=";
pub const LIBRARY_COMPILATION: &str = "-library-compilation";

named_enum! {
    /// PVC's register file mode.
    RegisterMode {
        Auto "auto"
        Small "small"
        Large "large"
        /// Leave it to the backend.
        Default "default"
    }
}

impl RegisterMode {
    /// Reads one item of `-ftarget-register-alloc-mode=`.
    pub fn parse(item: &str) -> Option<Self> {
        Self::named(item.strip_prefix("pvc:")?)
    }

    pub fn backend_flag(self) -> Option<&'static str> {
        match self {
            Self::Auto => Some("-ze-intel-enable-auto-large-GRF-mode"),
            Self::Small => Some("-ze-intel-128-GRF-per-thread"),
            Self::Large => Some("-ze-opt-large-register-file"),
            Self::Default => None,
        }
    }
}

struct Row {
    switch: Switch,
    gpu: &'static str,
    /// Whether the CPU backend gets the GPU's option too.
    cpu: bool,
    /// Whether a JIT image gets the flag as it is.
    jit: bool,
}

const CORRECT_ROUNDING: &str = "-ze-fp32-correctly-rounded-divide-sqrt";

/// In the order in which the options are passed.
#[rustfmt::skip]
const ROWS: [Row; 7] = [
    Row { switch: Switch::Fp64Emulation, gpu: "-ze-fp64-gen-conv-emu", cpu: false, jit: false },
    Row { switch: Switch::Debug, gpu: "-g", cpu: true, jit: true },
    Row { switch: Switch::NoOptimisation, gpu: "-cl-opt-disable", cpu: true, jit: false },
    Row { switch: Switch::CompileFast, gpu: "-igc_opts 'PartitionUnit=1,SubroutineThreshold=50000'", cpu: false, jit: true },
    Row { switch: Switch::ExportSymbols, gpu: LIBRARY_COMPILATION, cpu: false, jit: false },
    Row { switch: Switch::PreciseDivision, gpu: CORRECT_ROUNDING, cpu: false, jit: true },
    Row { switch: Switch::PreciseSquareRoot, gpu: CORRECT_ROUNDING, cpu: false, jit: true },
];

/// The flags of one or more steps that imply options.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Implied {
    switches: u8,
    /// Empty unless the user chose.
    pub register_modes: Vec<RegisterMode>,
}

/// The names under which `-device_options` has to address PVC in one ocloc call.
#[derive(Clone, Debug, Default)]
pub struct PvcNames {
    /// For the default mode; empty if it does not apply.
    pub default: Vec<String>,
    /// For a mode that the user chose; empty means `pvc`.
    pub chosen: Vec<String>,
}

impl Implied {
    pub fn has(&self, switch: Switch) -> bool {
        self.switches & (1 << switch as u8) != 0
    }

    pub fn set(&mut self, switch: Switch, on: bool) {
        self.switches = (self.switches & !(1 << switch as u8)) | (u8::from(on) << switch as u8);
    }

    fn rows(&self) -> impl Iterator<Item = &'static Row> {
        ROWS.iter()
            .take_while(|_| self.switches != 0)
            .filter(|row| self.has(row.switch))
    }

    /// The flags in canonical spelling, as they travel to the wrapper.
    pub fn flags(&self) -> Vec<Arg> {
        let mut flags: Vec<_> = self.rows().map(|row| row.switch.name().into()).collect();
        if !self.register_modes.is_empty() {
            let items: Vec<_> = self
                .register_modes
                .iter()
                .map(|mode| glue(["pvc:", mode.name()]))
                .collect();
            flags.push(glue([REGISTER_MODE_FLAG, &items.join(",")]));
        }
        flags
    }

    /// Adds one of [`Self::flags`]; a register mode replaces the earlier one. False if it is none.
    pub fn add_flag(&mut self, flag: &str) -> bool {
        if let Some(switch) = Switch::of_flag(flag) {
            self.set(switch, true);
            return true;
        }
        let items = flag
            .strip_prefix(REGISTER_MODE_FLAG)
            .map(|items| items.split(','));
        let modes = items.and_then(|items| items.map(RegisterMode::parse).collect());
        modes.map(|modes| self.register_modes = modes).is_some()
    }

    /// The backend's options. A Windows host has no default register mode.
    pub fn options(&self, triple: Triple, windows_host: bool, pvc: &PvcNames) -> Vec<Arg> {
        let is_chosen = !self.register_modes.is_empty();
        let modes = match (is_chosen, windows_host) {
            (true, _) => &self.register_modes[..],
            (false, false) => &[RegisterMode::Auto],
            (false, true) => &[],
        };
        let register_flags = modes.iter().filter_map(|mode| mode.backend_flag());
        let mut options = Vec::new();
        match triple {
            Triple::Gpu => {
                let fallback = (is_chosen && pvc.chosen.is_empty()).then_some("pvc");
                let names = if is_chosen { &pvc.chosen } else { &pvc.default };
                for flag in register_flags {
                    for name in names.iter().map(String::as_str).chain(fallback) {
                        options.extend(["-device_options".into(), copy(name), flag.into()]);
                    }
                }
                let mut words: Vec<_> = self.rows().map(|row| row.gpu).collect();
                words.dedup();
                if !words.is_empty() {
                    options.extend(["-options".into(), words.join(" ").into()]);
                }
            }
            Triple::Cpu => {
                let words: Vec<_> = self
                    .rows()
                    .filter(|row| row.cpu)
                    .map(|row| row.gpu)
                    .collect();
                if !words.is_empty() {
                    options.push(glue(["--bo=", &words.join(" ")]));
                }
            }
            _ => {
                options.extend(self.has(Switch::Debug).then(|| "-g".into()));
                if triple.is_jit() {
                    options.extend(
                        register_flags.map(|flag| glue([REGISTER_MODE_FLAG, "pvc:", flag])),
                    );
                    let rest = self
                        .rows()
                        .filter(|row| row.jit && row.switch != Switch::Debug);
                    options.extend(rest.map(|row| row.switch.name().into()));
                }
            }
        }
        options
    }
}
