//! Programs that real compilers and the real ocloc have built.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use fwdcheck_core::devices::OclocRelease;
use fwdcheck_core::words::split_gnu;
use fwdcheck_ocloc::Ocloc;
use predicates::str::contains;
use regex::Regex;
use rstest::rstest;
use serde_json::{Value, json};

use super::fixture::Folder;
use super::{findings, inspect, records};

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

pub fn tool(variable: &str) -> PathBuf {
    std::env::var_os(variable)
        .unwrap_or_else(|| panic!("{variable} is not set"))
        .into()
}

/// A folder with a source, and an `ocloc` that logs its arguments and then runs the real one.
pub fn workshop(source: &str, ocloc: &str) -> Folder {
    let folder = Folder::new();
    folder.write("a.cpp", source);
    let (log, real) = (folder.write("ocloc.log", ""), tool(ocloc));
    let script = format!("#!/bin/sh\nprintf '%s\\n' \"$@\" --- >>{log:?}\nexec {real:?} \"$@\"\n");
    for name in ["bin/ocloc", "bin/ocloc.exe"] {
        let executable = std::fs::Permissions::from_mode(0o755);
        std::fs::set_permissions(folder.write(name, &script), executable).unwrap();
    }
    folder
}

pub fn build(folder: &Folder, compiler: &Path, flags: &str) {
    let root = compiler.parent().unwrap().parent().unwrap();
    let [ours, theirs] = [folder.path(), root].map(|it| it.join("bin").display().to_string());
    let mut args = vec![
        format!("PATH={ours}:{theirs}:{}", std::env::var("PATH").unwrap()),
        format!("OCL_ICD_VENDORS={}/etc/OpenCL/vendors", root.display()),
        compiler.display().to_string(),
    ];
    args.extend(split_gnu(flags));
    folder.run("env", &Vec::from_iter(args.iter().map(String::as_str)));
}

pub fn images(folder: &Folder, file: &str) -> Vec<Value> {
    records(folder, file)[0]["images"]
        .as_array()
        .unwrap()
        .clone()
}

/// Each GPU's version and options, as often as it is built.
fn built(folder: &Folder, file: &str) -> Vec<(String, String)> {
    let builds = images(folder, file)
        .into_iter()
        .flat_map(|it| it["builds"].as_array().unwrap().clone());
    let pair = |build: Value| {
        ["ip", "options"]
            .map(|key| build[key].as_str().unwrap().to_owned())
            .into()
    };
    let mut builds: Vec<_> = builds.map(pair).collect();
    builds.sort();
    builds
}

/// The same, by the model's reading of each call of ocloc.
fn called(folder: &Folder) -> Vec<(String, String)> {
    let log = std::fs::read_to_string(folder.path().join("ocloc.log")).unwrap();
    let compile = |call: &str| {
        fwdcheck_ocloc::compile(
            Ocloc::model(OclocRelease::V26_27),
            &Vec::from_iter(call.lines()),
        )
        .unwrap()
    };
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
    let folder = workshop(SOURCE, "FWDCHECK_OCLOC");
    // The new model of these releases cannot compress: it hands the flag to the host's linker.
    let (model, compress) = if is_new {
        ("--offload-new-driver", "")
    } else {
        ("", "--offload-compress")
    };
    let flags = flags.replace("COMPRESS", compress);
    build(
        &folder,
        &tool(compiler),
        &format!("-fsycl {model} {flags} a.cpp -o app"),
    );

    assert!(!called(&folder).is_empty());
    assert_eq!(built(&folder, "app"), called(&folder));
    let images = images(&folder, "app");
    let kernels = images
        .iter()
        .flat_map(|it| it["kernels"].as_array().unwrap());
    let kernels: BTreeSet<_> = kernels.map(|it| it.as_str().unwrap()).collect();
    assert_eq!(kernels, ["_ZTS1A", "_ZTS1B"].into());
    assert_eq!(images[0]["compressed"], flags.contains("compress"));
    inspect(&folder, "app").stdout(contains(
        "built by Intel(R) oneAPI DPC++/C++ Compiler 2025.",
    ));
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX and ocloc in FWDCHECK_OCLOC"]
fn the_readmes_leak_is_visible_in_the_program() {
    let folder = workshop(SOURCE, "FWDCHECK_OCLOC");
    for (name, model) in [("old", ""), ("new", "--offload-new-driver")] {
        let flags = format!("-fsycl {model} -fsycl-targets=intel_gpu_dg1,intel_gpu_rkl");
        build(
            &folder,
            &tool("FWDCHECK_ICPX"),
            &format!("{flags} -c a.cpp"),
        );
        let link =
            format!("{flags} -Xsycl-target-backend=intel_gpu_rkl '-options -DRKL' a.o -o {name}");
        build(&folder, &tool("FWDCHECK_ICPX"), &link);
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
    let folder = workshop(SOURCE, "FWDCHECK_OCLOC");
    let targets = "-fsycl-targets=intel_gpu_dg1,spir64";
    build(
        &folder,
        &tool("FWDCHECK_ICPX"),
        &format!("-fsycl {model} {host} {targets} -c a.cpp -o a.o"),
    );
    folder.run("ar", &["rc", "liba.a", "a.o"]);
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
    let folder = workshop(SOURCE, "FWDCHECK_OCLOC");
    let icpx = tool("FWDCHECK_ICPX");
    let target = "-fsycl-targets=intel_gpu_dg1 -Xs '-options -DA'";
    build(
        &folder,
        &icpx,
        &format!("-fsycl {flags} {target} a.cpp -o out"),
    );
    assert_eq!(built(&folder, "out"), called(&folder));
    if flags.contains("windows") {
        let linker = icpx.with_file_name("compiler/lld-link");
        let args = [
            "/force:unresolved",
            "/entry:x",
            "/subsystem:console",
            "out",
            "/out:app.exe",
        ];
        folder.run(linker.to_str().unwrap(), &args);
        assert_eq!(images(&folder, "app.exe"), images(&folder, "out"));
    }
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX and ocloc in FWDCHECK_OCLOC"]
fn cpu_and_amd_images_are_named_and_fp64_is_filtered_on_purpose() {
    let folder = workshop(SOURCE, "FWDCHECK_OCLOC");
    let targets =
        "intel_gpu_dg1,intel_gpu_pvc,spir64_x86_64,amd_gpu_gfx90a -nogpulib -fno-sycl-libspirv";
    build(
        &folder,
        &tool("FWDCHECK_ICPX"),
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
    let folder = workshop(SOURCE, "FWDCHECK_OCLOC_22");
    for (devices, expected) in [("skl,dg1", &[][..]), ("skl", &["error[not-judged] skl"])] {
        let flags = format!(
            "-fsycl -fsycl-targets=spir64_gen -Xs '-device {devices} -options -DA' a.cpp -o app"
        );
        build(&folder, &tool("FWDCHECK_ICPX"), &flags);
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
        let folder = workshop(SOURCE, "FWDCHECK_OCLOC");
        folder.write("esimd.cpp", ESIMD_SOURCE);
        flags
            .replace("\\\n", "")
            .split("\nicpx ")
            .for_each(|it| build(&folder, &tool("FWDCHECK_ICPX"), it));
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
    let folder = workshop(COMMUNITY_SOURCE, "FWDCHECK_OCLOC");
    let build = |flags: &str| {
        let common = "-fsycl --no-offloadlib -nolibsycl -fPIC a.cpp -o out";
        build(
            &folder,
            &tool("FWDCHECK_CLANG_24"),
            &format!("{common} {flags}"),
        );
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
