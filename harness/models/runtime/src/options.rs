//! The options with which the GPU driver compiles at run time.

use fwdcheck_core::program::Image;

use crate::Gpu;

const REGISTER_MODE: &str = "-ftarget-register-alloc-mode=pvc:";
const ROUNDING: &str = "-ze-fp32-correctly-rounded-divide-sqrt";

/// The flags that an image stores for the run time to translate.
const TRANSLATED: [(&str, &str); 3] = [
    (
        "-ftarget-compile-fast",
        "-igc_opts 'PartitionUnit=1,SubroutineThreshold=50000'",
    ),
    ("-foffload-fp32-prec-div", ROUNDING),
    ("-foffload-fp32-prec-sqrt", ROUNDING),
];

/// The stored compile options, then those of the image's properties, then the link options.
pub fn at_run_time(image: &Image, gpu: &Gpu) -> String {
    let properties = image.properties;
    let registers = match properties.registers {
        Some(256) if properties.is_esimd => Some("-doubleGRF"),
        Some(256) => Some("-ze-opt-large-register-file"),
        Some(0) => Some("-ze-intel-enable-auto-large-GRF-mode"),
        _ => None,
    };
    // The driver takes what a binary records. Of what the run time passes, it keeps only what it makes internal.
    if let Some(ir) = &image.ir {
        let added = if properties.is_esimd {
            Some("-vc-codegen")
        } else {
            registers
        };
        let added = added
            .filter(|it| !ir.options.contains(it))
            .unwrap_or_default();
        return [ir.options.trim(), added].join(" ").trim().to_owned();
    }
    let resolved = |word| match (
        TRANSLATED.iter().find(|it| it.0 == word),
        str::strip_prefix(word, REGISTER_MODE),
    ) {
        (Some((_, option)), _) => Some(*option),
        (_, Some(option)) => gpu.is_pvc().then_some(option),
        _ => Some(word),
    };
    let mut words: Vec<_> = image
        .compile_options
        .split_whitespace()
        .filter_map(resolved)
        .collect();
    words.extend(registers);
    words.extend(match properties.optimisation_level {
        _ if properties.is_esimd => Some("-vc-codegen -disable-finalizer-msg"),
        Some(0) => Some("-ze-opt-disable"),
        Some(_) => Some("-ze-opt-level=2"),
        None => None,
    });
    words.extend(image.link_options.split_whitespace());
    words.join(" ")
}

/// Whether the run time makes an option of this flag in a JIT image.
pub fn is_translated(flag: &str) -> bool {
    flag.starts_with(REGISTER_MODE) || TRANSLATED.iter().any(|it| it.0 == flag)
}
