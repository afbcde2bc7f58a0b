//! What the messages of tools in a log mean.

use std::sync::LazyLock;

use fwdcheck_core::devices::targets::IntelGpu;
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::{Finding, Rule};
use regex::{Regex, RegexSet};

use crate::advice::device::{LEGACY_FIX, is_legacy};
use crate::advice::driver::invalid_target;
use crate::advice::ocloc_call::{invalid_option, no_device, of_ocloc_call};

/// It gets the text of the pattern's first group.
type Reading = fn(&str) -> Finding;

const UPDATE_OCLOC: &str = "install a newer ocloc (`intel-ocloc`, from Intel's compute runtime); no change of the flags helps";

fn installation(message: impl Into<String>, fix: &str) -> Finding {
    Finding::error(Rule::Installation, message).with_fix(fix)
}

#[rustfmt::skip]
const MESSAGES: &[(&str, Reading)] = &[
    (r"(?:Could not determine device target:|Cannot get HW Info for device|Unknown device :|Failed to parse target(?: devices from)? :) *(\S+?)\.?(?: |$)", unknown_device),
    (r"Device name missing", |_| no_device()),
    (r"Invalid option \(arg \d+\): (.+)", |word| invalid_option(word.trim(), Ocloc::usual())),
    (r"Loading of (IGC|FCL) library has failed", |library| installation(
        format!("ocloc cannot load its {library} library, so it builds nothing, whatever the flags"),
        "install Intel's graphics compiler (`libigc` and `libigdfcl`) in the version that ocloc was built for, and put it on the loader's path",
    )),
    (r"Incompatible interface in (IGC|FCL)", |library| installation(
        format!("ocloc and its {library} library are of different releases"),
        "install ocloc and Intel's graphics compiler from one release of the compute runtime",
    )),
    (r"error while loading shared libraries: (lib(?:ocloc|igc|igdfcl|LLVM)\S*?):", |library| installation(
        format!("a tool cannot load `{library}`"),
        "install it, or put its folder on the loader's path",
    )),
    (r"(?:(ocloc|opencl-aot) tool could not be found|[Uu]nable to find '(ocloc|opencl-aot)'|(ocloc|opencl-aot)(?:\.exe)?: (?:command )?not found|Executable .(ocloc|opencl-aot)\S* doesn't exist)", |tool| installation(
        format!("`{tool}` is not on PATH, and an AOT target needs it"),
        "install it (ocloc comes with Intel's compute runtime, as `intel-ocloc`), or build for `spir64` alone",
    )),
    (r"llvm-foreach: No such file or directory", |_| installation(
        "the AOT compiler, ocloc or opencl-aot, is not on PATH",
        "install it (ocloc comes with Intel's compute runtime, as `intel-ocloc`), or build for `spir64` alone",
    )),
    (r"OpenCL platform ID is empty|Failed to find any of these OpenCL platforms", |_| installation(
        "opencl-aot finds no OpenCL runtime for the CPU",
        "install Intel's CPU runtime for OpenCL, and name it in `OCL_ICD_FILENAMES`",
    )),
    (r"cannot find (libdevice|CUDA installation|ROCm device library|HIP runtime)", |part| installation(
        format!("the compiler finds no {part} for another vendor's target"),
        "install that vendor's SDK, and name it with `--cuda-path=` or `--rocm-path=`",
    )),
    (r"(?:unrecognized command[- ]line option|unknown argument:?|ignoring unknown option) [‘'](-fsycl)[’']", |_| super::compiler_without_sycl()),
    (r"'-fsycl-targets\S*' must be used in conjunction with '-fsycl'", |_| super::targets_without_sycl()),
    (r"SYCL target is invalid: '([^']*)'", |target| match IntelGpu::of_target(target) {
        Some(gpu) => installation(
            format!("the installed compiler is older than the target `{target}`"),
            &format!("update it, or write `-fsycl-targets=spir64_gen -Xsycl-target-backend=spir64_gen '-device {}'`", gpu.name),
        ),
        None => invalid_target(target),
    }),
    (r"linked binaries do not contain expected '([^']*)' target", |target| Finding::warning(
        Rule::CodeLeftOut,
        format!("no input of the link is compiled for `{target}`, so that target gets no kernel"),
    ).with_fix("give each compile the `-fsycl-targets=` of the link")),
    (r"undefined (?:reference to|symbol:) .?(__sycl_register_lib|sycl::_V1::)", |_| Finding::error(
        Rule::HostLink,
        "the link lacks the SYCL runtime, as a link without `-fsycl` does",
    ).with_fix("link with the SYCL compiler, and with `-fsycl` and the compile step's `-fsycl-targets=`")),
    (r"No kernel named \S+ was found", |_| Finding::error(
        Rule::CodeLeftOut,
        "the program has no device code for a kernel that it runs",
    ).with_fix("link it with `-fsycl` and the compile step's `-fsycl-targets=`; `fwdcheck inspect` shows what it holds")),
    (r"Undefined function (\S+) found in", |name| Finding::warning(
        Rule::DeviceCode,
        format!("a kernel calls `{name}`, and no input of the link has device code for it"),
    ).with_fix("mark it `SYCL_EXTERNAL`, and link its object or static library, compiled for the same targets and without `-fno-sycl-rdc`; a shared library needs `-fsycl-allow-device-image-dependencies`")),
    (r"Double type is not supported on this platform|FP64 operation is not supported", |_| Finding::error(
        Rule::DeviceCode,
        "a kernel uses `double`, and ocloc builds it for a GPU that has none",
    ).with_fix("name that GPU as an `intel_gpu_*` target, which leaves such kernels out, or add `-options -cl-poison-unsupported-fp64-kernels`")),
    (r"relocation truncated to fit|PC-relative offset overflow|relocation R_X86_64_\w+ out of range", |_| Finding::error(
        Rule::DeviceCode,
        "the program is larger than 2 GB, as device code for many GPUs can make it",
    ).with_fix("add `-flink-huge-device-code` to the link, or `--offload-compress`, or build for fewer GPUs")),
    (r"Internal Compiler Error|Build failed with error code|(?:gen|x86_64) compiler command failed|'(?:ocloc|opencl-aot)' failed", |_| Finding::error(
        Rule::ToolFails,
        "the AOT compiler fails, and no flag is to blame as far as the log shows",
    ).with_fix("read its own lines before this one; a crash may go with a newer ocloc, and a kill with fewer parallel links")),
];

fn unknown_device(name: &str) -> Finding {
    let call = ["-device", name].map(str::to_owned);
    match of_ocloc_call(&call, Ocloc::usual()) {
        None => installation(
            format!(
                "the installed ocloc does not know `{name}`, though ocloc {} does: it is too old",
                Ocloc::usual()
            ),
            UPDATE_OCLOC,
        ),
        Some(_) if is_legacy(name) => Finding::error(
            Rule::UnknownDevice,
            format!("the installed ocloc no longer builds `{name}`"),
        )
        .with_fix(LEGACY_FIX),
        Some(advice) => advice,
    }
}

/// What a line of a log says has gone wrong, if it is a tool's message that is known.
pub fn of_message(line: &str) -> Option<Finding> {
    static ANY: LazyLock<RegexSet> = LazyLock::new(|| {
        RegexSet::new(MESSAGES.iter().map(|(pattern, _)| pattern)).expect("the patterns are fixed")
    });
    static EACH: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        ANY.patterns()
            .iter()
            .flat_map(|it| Regex::new(it))
            .collect()
    });
    if !ANY.is_match(line) {
        return None;
    }
    let index = ANY.matches(line).into_iter().next()?;
    let groups = EACH[index].captures(line)?;
    let word = groups.iter().skip(1).flatten().next();
    Some(MESSAGES[index].1(word.map_or("", |it| it.as_str())))
}
