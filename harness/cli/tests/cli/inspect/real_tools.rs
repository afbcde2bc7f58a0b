//! Programs that real compilers and the real ocloc have built.

use std::collections::BTreeSet;
use std::path::Path;

use fwdcheck_core::devices::OclocRelease;
use fwdcheck_ocloc::Ocloc;
use predicates::str::contains;
use regex::Regex;
use rstest::rstest;
use serde_json::{Value, json};

use super::{findings, inspect, records};
use crate::support::{Json, Project, icpx, search_path, strings, tool};

pub const SOURCE: &str = "
namespace sycl { inline namespace _V1 { enum class [[__sycl_detail__::sycl_type(aspect)]] aspect { fp64 = 6 }; } }
template <class N, class F> [[clang::sycl_kernel]] void launch(const F &f) { f(); }
class A; class B; class Double;
void a(float *p) { launch<A>([=] { *p = 1; }); }
void b(float *p) { launch<B>([=] { *p = 2; }); }
#ifdef DOUBLE
void d(double *p) { launch<Double>([=] { *p *= 3.1; }); }
#endif
int main() {}
";

pub const ESIMD_SOURCE: &str = "
template <class N, class F> [[clang::sycl_kernel]] void launch(const F &f) { f(); }
class Wide;
void w(float *p) { launch<Wide>([=]() [[intel::sycl_explicit_simd]] { *p = 1; }); }
__attribute__((weak)) int main() {}
";

pub const COMMUNITY_SOURCE: &str = "
template <class N, class... A> void sycl_kernel_launch(const char *, A...) {}
template <class N, class F> [[clang::sycl_kernel_entry_point(N)]] void launch(F f) { f(); }
class A;
void a(float *p) { launch<A>([=] { *p = 1; }); }
";

/// [`SOURCE`] as two files: kernel `A` with `main`, and kernel `B`.
pub fn kernels_apart() -> [String; 2] {
    let without = |name| SOURCE.replace(&format!("void {name}("), &format!("// void {name}("));
    [without("b"), without("a").replace("int main() {}", "")]
}

pub fn workshop(source: &str) -> Project {
    workshop_with(source, "FWDCHECK_OCLOC")
}

/// A folder with a source, and an `ocloc` that logs its arguments and then runs the real one.
fn workshop_with(source: &str, ocloc: &str) -> Project {
    let folder = Project::spaced().holding(&[("a.cpp", source), ("ocloc.log", "")]);
    let (log, real) = (folder.path("ocloc.log"), tool(ocloc));
    let script = format!("#!/bin/sh\nprintf '%s\\n' \"$@\" --- >>{log:?}\nexec {real:?} \"$@\"\n");
    for name in ["bin/ocloc", "bin/ocloc.exe"] {
        folder.write_program(name, &script);
    }
    folder
}

pub fn build(folder: &Project, flags: &str) {
    build_with(folder, &icpx(), flags);
}

pub fn build_with(folder: &Project, compiler: &str, flags: &str) {
    let root = Path::new(compiler).ancestors().nth(2).unwrap();
    let path = search_path(&[folder.path("bin/ocloc"), compiler.into()]);
    let mut command = folder.program(compiler, flags);
    command.env("OCL_ICD_VENDORS", root.join("etc/OpenCL/vendors"));
    command.env("PATH", path).assert().success();
}

pub fn images(folder: &Project, file: &str) -> Vec<Value> {
    records(folder, file)[0]["images"].items().to_vec()
}

/// Each GPU's version and options, as often as it is built.
fn built(folder: &Project, file: &str) -> Vec<(String, String)> {
    let images = images(folder, file);
    let builds = images.iter().flat_map(|it| it["builds"].items());
    let pair = |it: &Value| (it["ip"].text().to_owned(), it["options"].text().to_owned());
    let mut builds: Vec<_> = builds.map(pair).collect();
    builds.sort();
    builds
}

/// The same, by the model's reading of each call of ocloc.
fn called(folder: &Project) -> Vec<(String, String)> {
    let log = folder.read("ocloc.log");
    let model = Ocloc::model(OclocRelease::V26_27);
    let compile =
        |call: &str| fwdcheck_ocloc::compile(model, &Vec::from_iter(call.lines())).unwrap();
    let builds = log.split_terminator("---\n").flat_map(compile);
    let mut builds: Vec<_> = builds.map(|it| (it.ip.to_string(), it.options)).collect();
    builds.sort();
    builds
}

#[rstest]
#[case::program(
    "-fsycl-targets=intel_gpu_dg1,intel_gpu_pvc,spir64 -Xsycl-target-backend=intel_gpu_pvc '-options -DP'"
)]
#[case::stripped_pie(
    "-fPIE -pie -s -fsycl-targets=spir64_gen -Xs '-device 12.55.8 -options -DA' -fsycl-device-code-split=per_kernel"
)]
#[case::library(
    "-fPIC -shared -s -fuse-ld=lld -Wl,-z,pack-relative-relocs -fsycl-targets=intel_gpu_bmg_g21 -g -O2"
)]
#[case::compressed_fat(
    "-fsycl-targets=spir64_gen -Xs '-device xe2 -options -DA -device_options lnl-m -DL' COMPRESS"
)]
#[ignore = "needs DPC++ in FWDCHECK_ICPX, FWDCHECK_ICPX_2025_2 and FWDCHECK_ICPX_2025_1, and ocloc in FWDCHECK_OCLOC"]
fn a_program_holds_what_ocloc_was_called_with(
    #[case] flags: &str,
    #[values("FWDCHECK_ICPX", "FWDCHECK_ICPX_2025_2", "FWDCHECK_ICPX_2025_1")] compiler: &str,
    #[values(false, true)] is_new: bool,
) {
    let folder = workshop(SOURCE);
    // The new model of these releases cannot compress: it hands the flag to the host's linker.
    let (model, compress) = if is_new {
        ("--offload-new-driver", "")
    } else {
        ("", "--offload-compress")
    };
    let flags = flags.replace("COMPRESS", compress);
    let line = format!("-fsycl {model} {flags} a.cpp -o app");
    build_with(&folder, &tool(compiler), &line);

    assert!(!called(&folder).is_empty());
    assert_eq!(built(&folder, "app"), called(&folder));
    let images = images(&folder, "app");
    let kernels = BTreeSet::from_iter(images.iter().flat_map(|it| strings(&it["kernels"])));
    assert_eq!(kernels, ["_ZTS1A", "_ZTS1B"].into());
    assert_eq!(images[0]["compressed"], flags.contains("compress"));
    inspect(&folder, "app").stdout(contains(
        "built by Intel(R) oneAPI DPC++/C++ Compiler 2025.",
    ));
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX and ocloc in FWDCHECK_OCLOC"]
fn the_readmes_leak_is_visible_in_the_program() {
    let folder = workshop(SOURCE);
    for (name, model) in [("old", ""), ("new", "--offload-new-driver")] {
        let flags = format!("-fsycl {model} -fsycl-targets=intel_gpu_dg1,intel_gpu_rkl");
        build(&folder, &format!("{flags} -c a.cpp"));
        let link =
            format!("{flags} -Xsycl-target-backend=intel_gpu_rkl '-options -DRKL' a.o -o {name}");
        build(&folder, &link);
    }
    inspect(&folder, "new").stdout(contains("AOT       rkl, dg1        2  -DRKL\n"));
    inspect(&folder, "old --against new")
        .code(1)
        .stdout(contains("  + Iris Xe Max (dg1) gains `-DRKL`\n"));
}

#[rstest]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX and ocloc in FWDCHECK_OCLOC"]
fn objects_and_archives_list_their_kernels(
    #[values("", "--offload-new-driver")] model: &str,
    #[values("", "-g --target=x86_64-pc-windows-msvc")] host: &str,
) {
    let folder = workshop(SOURCE);
    let targets = "-fsycl-targets=intel_gpu_dg1,spir64";
    build(
        &folder,
        &format!("-fsycl {model} {host} {targets} -c a.cpp -o a.o"),
    );
    folder.execute("ar", "rc liba.a a.o");
    for file in ["a.o", "liba.a"] {
        let facts =
            |it: &Value| json!([it["target"], it["arch"], it["kernels"], it["linked"]]).to_string();
        assert_eq!(
            BTreeSet::from_iter(images(&folder, file).iter().map(facts)),
            [
                r#"["spir64",null,["_ZTS1A","_ZTS1B"],false]"#,
                r#"["spir64_gen","dg1",["_ZTS1A","_ZTS1B"],false]"#
            ]
            .map(str::to_owned)
            .into()
        );
    }
}

#[rstest]
#[case("-fsycl-link")]
#[case("--offload-new-driver -fsycl-link")]
#[case("-fno-sycl-rdc -c")]
#[case("--offload-new-driver -fsyclbin=executable")]
#[case(
    "-fsycl-link --target=x86_64-pc-windows-msvc -fno-sycl-device-lib=all -fno-sycl-instrument-device-code"
)]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX and ocloc in FWDCHECK_OCLOC"]
fn finished_code_outside_a_program_is_read(#[case] flags: &str) {
    let folder = workshop(SOURCE);

    let target = "-fsycl-targets=intel_gpu_dg1 -Xs '-options -DA'";
    build(&folder, &format!("-fsycl {flags} {target} a.cpp -o out"));
    assert_eq!(built(&folder, "out"), called(&folder));
    if flags.contains("windows") {
        let linker = Path::new(&icpx()).with_file_name("compiler/lld-link");
        let args = "/force:unresolved /entry:x /subsystem:console out /out:app.exe";
        folder.execute(linker, args);
        assert_eq!(images(&folder, "app.exe"), images(&folder, "out"));
    }
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX and ocloc in FWDCHECK_OCLOC"]
fn cpu_and_amd_images_are_named_and_fp64_is_filtered_on_purpose() {
    let folder = workshop(SOURCE);
    let targets =
        "intel_gpu_dg1,intel_gpu_pvc,spir64_x86_64,amd_gpu_gfx90a -nogpulib -fno-sycl-libspirv";
    build(
        &folder,
        &format!("-fsycl -DDOUBLE -fsycl-targets={targets} a.cpp -o app"),
    );
    inspect(&folder, "app")
        .success()
        .stdout(contains("(1 left out for want of fp64)"));
    assert_eq!(
        findings(&folder, "app --expect-device pvc,cpu,gfx90a"),
        [""; 0]
    );
    assert_eq!(
        findings(&folder, "app --expect-device gfx942"),
        ["error[device-missing] gfx942"]
    );
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX and ocloc 22.43 in FWDCHECK_OCLOC_22"]
fn an_old_ocloc_names_its_gpus_only_in_a_list() {
    let folder = workshop_with(SOURCE, "FWDCHECK_OCLOC_22");
    for (devices, expected) in [("skl,dg1", &[][..]), ("skl", &["error[not-judged] skl"])] {
        let flags = format!(
            "-fsycl -fsycl-targets=spir64_gen -Xs '-device {devices} -options -DA' a.cpp -o app"
        );
        build(&folder, &flags);
        assert_eq!(findings(&folder, "app --expect-device skl"), expected);
        assert_eq!(images(&folder, "app")[0]["builds"][0]["options"], "-DA");
    }
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX and ocloc in FWDCHECK_OCLOC"]
fn each_known_fault_of_the_program_shows_in_it() {
    let page = include_str!("../../../../../docs/known-faults.md");
    let (_, section) = page.split_once("## In the linked program").unwrap();
    let (section, _) = section.split_once("\n## ").unwrap();
    let entry = Regex::new(r"(?s)`inspect` reports `(\S+)`.+?```sh\nicpx (.+?)\n```").unwrap();
    assert_eq!(
        entry.captures_iter(section).count(),
        section.matches("\n### ").count()
    );
    for (_, [rule, flags]) in entry.captures_iter(section).map(|it| it.extract()) {
        let folder = workshop(SOURCE);
        folder.write("esimd.cpp", ESIMD_SOURCE);
        flags
            .replace("\\\n", "")
            .split("\nicpx ")
            .for_each(|it| build(&folder, it));
        let found = findings(&folder, "a.out --on B580");
        assert!(
            found.iter().any(|it| it.contains(&format!("[{rule}]"))),
            "{flags}: {found:?}"
        );
    }
}

#[test]
#[ignore = "needs clang 24 in FWDCHECK_CLANG_24 and ocloc in FWDCHECK_OCLOC"]
fn community_clang_24_is_read() {
    let folder = workshop(COMMUNITY_SOURCE);
    let build = |flags: &str| {
        let common = "-fsycl --no-offloadlib -nolibsycl -fPIC a.cpp -o out";
        let clang = tool("FWDCHECK_CLANG_24");
        build_with(&folder, &clang, &format!("{common} {flags}"));
        let image = &images(&folder, "out")[0];
        json!([image["target"], image["kernels"], image["linked"]])
    };
    assert_eq!(build("-c"), json!(["spirv64", ["_ZTS1A"], false]));
    assert_eq!(build("-shared"), json!(["spirv64", ["_ZTS1A"], true]));
    build(
        "-shared -s --offload-targets=spirv64-unknown-unknown --offload-arch=bmg_g21 -Xoffload-linker --ocloc-options=-options -Xoffload-linker --ocloc-options=-DA",
    );
    assert_eq!(
        built(&folder, "out"),
        [("20.1.0".to_owned(), "-DA".to_owned())]
    );
}
