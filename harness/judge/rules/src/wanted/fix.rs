//! The flags that give a device AOT code, such that the program still builds.

use fwdcheck_core::Triple;
use fwdcheck_core::devices::targets::{INTEL_GPU_PREFIX, IntelGpu};
use fwdcheck_core::program::{Aspect, Program};
use fwdcheck_runtime::Lack;

use super::{Wanted, WantedKind};

pub fn to_build(wanted: &Wanted, program: &Program) -> String {
    let flags = match wanted.kind {
        WantedKind::Gpu(_) => for_gpu(wanted, program),
        WantedKind::Cpu => format!("add `{}` to `-fsycl-targets=`", Triple::Cpu.short_name()),
        WantedKind::Vendor(arch) if arch.triple() == Triple::Amd => {
            format!("add `amd_gpu_{arch}` to `-fsycl-targets=`")
        }
        WantedKind::Vendor(arch) => format!("add `nvidia_gpu_{arch}` to `-fsycl-targets=`"),
    };
    flags + ", at every compile and at the link"
}

/// ocloc refuses a kernel that its GPU cannot run, and only the old model's `intel_gpu_*` targets leave such a one out.
/// But beside `spir64_gen`, the run time may not choose that target's image.
fn for_gpu(wanted: &Wanted, program: &Program) -> String {
    let name = wanted.name();
    let images = || program.images.iter();
    let lacks = Vec::from_iter(images().filter_map(|it| wanted.gpu()?.lack(it)));
    let [has_targets, has_list] = [true, false].map(|is_marked| {
        images().any(|it| !it.builds.is_empty() && it.arch.is_some() == is_marked)
    });
    let lacks_fp64_alone = lacks.iter().all(|it| *it == Lack::Aspect(Aspect::FP64));
    let target = wanted
        .gpu()
        .and_then(|it| IntelGpu::named(it.arch))
        .map(|it| [INTEL_GPU_PREFIX, it.name].concat());
    let poison = if lacks.is_empty() {
        ""
    } else {
        " -options -cl-poison-unsupported-fp64-kernels"
    };
    match target {
        Some(target) if has_targets && !has_list => {
            format!("add `{target}` to `-fsycl-targets=`")
        }
        Some(target) if !lacks_fp64_alone => {
            format!(
                "in the old offload model, name each GPU as a target, such as `{target}`, and none by `spir64_gen`"
            )
        }
        _ => format!(
            "add {name} to the list of `-fsycl-targets=spir64_gen -Xsycl-target-backend=spir64_gen '-device {name}{poison}'`"
        ),
    }
}

pub const FOR_REMOVED_CODE: &str = "`-cl-poison-unsupported-fp64-kernels` removes a kernel that uses `double`: the program has to choose another on this GPU";

pub fn for_lack(lack: Lack) -> &'static str {
    match lack {
        Lack::Aspect(Aspect::FP64) => {
            "a kernel that uses no `double` needs an image of its own, by `-fsycl-device-code-split=per_kernel`; for one that does, the program has to choose another on this GPU"
        }
        _ => "no flag helps: the program has to choose other kernels on this GPU",
    }
}
