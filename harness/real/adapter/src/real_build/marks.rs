//! Sources whose kernels tell, by their names, which compile made them.

use std::fmt::Write;

use fwdcheck_core::program::Kernel;
use fwdcheck_core::{Mark, Triple};

use crate::printed::PrintedCall;

const MACRO_PREFIX: &str = "__SYCL_TARGET_";
pub const NAME: &str = "fwdcheck_kernel";
const FUNCTION: &str = "fwdcheck_source_";

const DPCPP_LAUNCH: &str = "\
    #ifdef __SYCL_DEVICE_ONLY__\n\
    namespace sycl { inline namespace _V1 {\n\
    enum class [[__sycl_detail__::sycl_type(aspect)]] aspect { fp64 = 6 };\n} }\n\
    #endif\n\
    template <class N, class F> [[clang::sycl_kernel]] void fwdcheck_launch(const F &f) { f(); }\n";

/// It also stands in for the runtime, which an installation may lack.
const COMMUNITY_LAUNCH: &str = "\
    #ifndef __SYCL_DEVICE_ONLY__\n\
    extern \"C\" __attribute__((weak)) void __sycl_register_lib() {}\n\
    extern \"C\" __attribute__((weak)) void __sycl_unregister_lib() {}\n\
    #endif\n\
    template <class N, class... T> void sycl_kernel_launch(const char *, T...) {}\n\
    template <class N, class F> [[clang::sycl_kernel_entry_point(N)]] void fwdcheck_launch(F f) { f(); }\n";

/// Each with the condition that holds in a compile for it. `spir64` matches its AOT variants too.
const TRIPLES: [(Triple, &str); 8] = [
    (Triple::Gpu, "__is_target_arch(spir64_gen)"),
    (Triple::Cpu, "__is_target_arch(spir64_x86_64)"),
    (Triple::Jit, "__is_target_arch(spir64)"),
    (Triple::Jit32, "__is_target_arch(spir)"),
    (Triple::Spirv, "__is_target_arch(spirv64)"),
    (Triple::Nvidia, "defined(__NVPTX__)"),
    (Triple::Amd, "defined(__AMDGCN__)"),
    (Triple::NativeCpu, "1"),
];

/// The sources and target macros of one build. A kernel's name holds their indices.
#[derive(Debug, Default)]
pub struct Marks {
    pub is_community: bool,
    /// Both kernels go into one module, which a GPU without fp64 would then lose whole.
    pub is_unsplit: bool,
    sources: Vec<String>,
    macros: Vec<String>,
}

/// The target macros that a `cc1` job defines.
pub fn target_macros(call: &PrintedCall) -> impl Iterator<Item = &str> {
    let definitions = call.args.iter().filter_map(|arg| arg.strip_prefix("-D"));
    let is_identifier = |name: &&str| {
        name.bytes()
            .all(|it| it.is_ascii_alphanumeric() || it == b'_')
    };
    definitions
        .filter(|name| name.starts_with(MACRO_PREFIX))
        .filter(is_identifier)
}

/// `intel_gpu_pvc` for `__SYCL_TARGET_INTEL_GPU_PVC__`. All CPUs share one macro, so it says nothing.
pub fn target_of_macro(name: &str) -> Option<String> {
    let target = name.strip_prefix(MACRO_PREFIX)?.trim_end_matches('_');
    target
        .contains("_GPU_")
        .then(|| target.to_ascii_lowercase())
}

impl Marks {
    /// Notes the macros that the compiler means to define, so that one for a new GPU is seen too.
    pub fn learn_macros(&mut self, calls: &[PrintedCall]) {
        for name in calls.iter().flat_map(target_macros) {
            if !self.macros.iter().any(|known| known == name) {
                self.macros.push(name.to_owned());
            }
        }
    }

    /// A name for this compile of the source `path` that no other has, and its text.
    ///
    /// The old model finds an archive's kernels by name, so theirs tell neither triple nor target.
    /// It needs no header. Its two kernels need different features, so they go into two modules.
    pub fn source(&mut self, path: &str, is_archived: bool) -> (String, String) {
        let index = self.sources.len();
        let name = match self.sources.iter().any(|known| known == path) {
            true => format!("{path}#{}", index + 1),
            false => path.to_owned(),
        };
        self.sources.push(name.clone());
        let (mut triples, mut targets) = (Vec::new(), Vec::new());
        if !is_archived {
            triples.extend(TRIPLES.map(|(_, it)| it.to_owned()));
            targets.extend(self.macros.iter().map(|it| format!("defined({it})")));
        }
        let triple = first_that_holds("TRIPLE", &triples);
        let target = first_that_holds("TARGET", &targets);
        let launch = if self.is_community {
            COMMUNITY_LAUNCH
        } else {
            DPCPP_LAUNCH
        };
        let second = if self.is_unsplit {
            "*single += 2;"
        } else {
            "*twice += 0.1;"
        };
        let text = format!(
            "#ifdef __clang__\n#pragma clang diagnostic ignored \"-Weverything\"\n{triple}{target}\
             #ifdef SYCL_LANGUAGE_VERSION\n{launch}\
             template <int, int, int, int> class {NAME};\n\
             extern \"C\" void {FUNCTION}{index}(float *single, double *twice) {{\n\
             fwdcheck_launch<{NAME}<{index}, FWDCHECK_TRIPLE, FWDCHECK_TARGET, 0>>([=] {{ *single += 1; }});\n\
             fwdcheck_launch<{NAME}<{index}, FWDCHECK_TRIPLE, FWDCHECK_TARGET, 1>>([=] {{ {second} }});\n\
             }}\n#endif\n#endif\n\
             __attribute__((weak)) int main(void) {{ return 0; }}\n"
        );
        (name, text)
    }

    /// Has a link refer to every source, as a program refers to the libraries that it needs. The old
    /// model leaves out the kernels of an archive's member that nothing refers to.
    pub fn references(&self) -> impl Iterator<Item = String> {
        (0..self.sources.len()).map(|index| format!("-Wl,--undefined={FUNCTION}{index}"))
    }

    /// The marks among `kernels`, sorted.
    pub fn read(&self, kernels: &[Kernel], of_image: Triple) -> Vec<Mark> {
        let mark = |kernel: &Kernel| {
            let name = kernel.to_string();
            let numbers = name.strip_prefix(NAME)?.trim_matches(['<', '>']);
            let numbers = numbers.split(", ").map(|it| it.parse().ok());
            let numbers: Vec<usize> = numbers.collect::<Option<_>>()?;
            let [source, triple, target, needs_fp64] = numbers[..] else {
                return None;
            };
            Some(Mark {
                source: self.sources.get(source)?.clone(),
                triple: triple
                    .checked_sub(1)
                    .map_or(Some(of_image), |it| Some(TRIPLES.get(it)?.0))?,
                target: (target.checked_sub(1))
                    .and_then(|it| target_of_macro(self.macros.get(it)?)),
                needs_fp64: needs_fp64 == 1,
            })
        };
        let mut marks: Vec<_> = kernels.iter().filter_map(mark).collect();
        marks.sort();
        marks
    }
}

/// Defines `FWDCHECK_NAME` as the number, from 1, of the first condition that holds, or else as 0.
fn first_that_holds(name: &str, conditions: &[String]) -> String {
    let mut text = "#if 0\n".to_owned();
    for (number, condition) in (1..).zip(conditions) {
        let _ = writeln!(text, "#elif {condition}\n#define FWDCHECK_{name} {number}");
    }
    text + &format!("#else\n#define FWDCHECK_{name} 0\n#endif\n")
}
