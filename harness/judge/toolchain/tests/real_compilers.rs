//! The adapter on real compilers.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use fwdcheck_core::{FailureKind, Scenario, Tool, Trace, words};
use fwdcheck_toolchain::process::Scratch;
use fwdcheck_toolchain::{RealCompiler, Release, Settings};
use rstest::rstest;

const NEW: &str = "-fsycl --offload-new-driver";

static ICPX: LazyLock<RealCompiler> = LazyLock::new(|| open(&variable("FWDCHECK_ICPX")));
static CLANG: LazyLock<RealCompiler> =
    LazyLock::new(|| open(&format!("{}/clang++", variable("FWDCHECK_LLVM_BIN"))));

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("set {name}; scripts/install-tools installs the tool"))
}

fn open(path: &str) -> RealCompiler {
    let settings = Settings {
        cache: false,
        ..Settings::default()
    };
    RealCompiler::open(path, &settings, &Default::default()).unwrap()
}

/// Steps joined by `&&`. `NEW` selects the new model, and `DG1` that target.
fn scenario(line: &str) -> Scenario {
    let line = line
        .replace("NEW", NEW)
        .replace("DG1", "-fsycl-targets=intel_gpu_dg1");
    Scenario::new("test", line.split("&&").map(words::split_gnu))
}

fn trace(compiler: &RealCompiler, line: &str) -> Trace {
    compiler.trace(&scenario(line)).unwrap()
}

/// Each backend call as its step, its tool and its arguments, without those that name files.
fn backends(trace: &Trace) -> Vec<String> {
    assert_eq!(trace.failure, None);
    let fixed = [
        "-output_no_suffix",
        "-spirv_input",
        "-output",
        "-file",
        "-o",
        "-kind=sycl",
        "-batch",
    ];
    let describe = |job: &fwdcheck_core::Job| {
        let mut args = job.args.clone();
        args.retain(|arg| {
            !fixed.contains(&&**arg) && !arg.contains("<tmp>") && !arg.starts_with("-host=")
        });
        format!("{} {} {}", job.step, job.tool, words::join_gnu(&args))
    };
    trace
        .chains()
        .iter()
        .map(|chain| describe(chain.backend))
        .collect()
}

#[test]
#[ignore = "needs DPC++ 2025.3"]
fn knows_its_release() {
    assert_eq!(ICPX.release(), Some(Release::OneApi2025_3));
    assert!(ICPX.tools_folder().join("clang-linker-wrapper").is_file());
}

#[rstest]
#[case::old_keeps_boundaries(r#"-fsycl DG1 -Xs "-options '-DA -DB'" a.cpp"#, &[r#"0 ocloc -device dg1 -options "-DA -DB""#])]
#[case::new_splits(r#"NEW DG1 -c a.cpp && NEW DG1 -Xs "-options '-DA -DB'" a.o"#, &["1 ocloc -device dg1 -options -DA -DB"])]
#[case::chains_in_order(
    "NEW -fsycl-targets=spir64_x86_64,spir64,intel_gpu_dg1 -Xs -DA a.cpp",
    &["0 ocloc -device dg1 -DA -DA", "0 jit-image -compile-opts==-DA -target=spir64", "0 opencl-aot --device=cpu -DA -DA"]
)]
#[case::jit_code_in_an_old_object(
    "-fsycl -c a.cpp && -fsycl DG1 a.o",
    &["1 ocloc -device dg1", "1 offload-wrapper -compile-opts=-ftarget-register-alloc-mode=pvc:-ze-intel-enable-auto-large-GRF-mode -target=spir64"]
)]
#[case::plain_host_object("-fsycl DG1 a.cpp b.o libx.a liby.so", &["0 ocloc -device dg1"])]
#[case::absent_things("NEW DG1 -include x.h -lfoo -L/no -Wl,--version-script=no.map a.cpp b.o libx.a liby.so", &["0 ocloc -device dg1"])]
#[case::device_link("NEW DG1 -Xs -DA -c a.cpp && NEW DG1 -fsycl-link a.o -o d.o && NEW DG1 d.o", &["1 ocloc -device dg1 -DA"])]
#[case::no_rdc("-fsycl DG1 -fno-sycl-rdc -Xs -DA -c a.cpp", &["0 ocloc -device dg1 -DA"])]
#[case::partial_link("NEW DG1 -c a.cpp && NEW DG1 -r a.o -o r.o && NEW DG1 r.o", &["1 ocloc -device dg1"])]
#[case::saved_temps("NEW DG1 -save-temps a.cpp", &["0 ocloc -device dg1"])]
#[case::post_link_library("NEW DG1 -Wl,--no-use-sycl-post-link-tool a.cpp", &["0 ocloc -device dg1"])]
#[case::cl("--driver-mode=cl NEW DG1 /Od /c a.cpp /Foobj/x.obj && --driver-mode=cl NEW DG1 obj/x.obj", &["1 ocloc -device dg1 -options -cl-opt-disable"])]
#[case::nvidia("-fsycl -fsycl-targets=nvidia_gpu_sm_80 -nogpulib -fno-sycl-libspirv -Xs -DA a.cpp", &["0 offload-wrapper -compile-opts=-DA -target=nvptx64"])]
#[case::amd("NEW -fsycl-targets=amd_gpu_gfx90a -nogpulib -fno-sycl-libspirv a.cpp", &["0 jit-image -target=amdgcn"])]
#[ignore = "needs DPC++ 2025.3"]
fn shows_each_backend_call(#[case] line: &str, #[case] expected: &[&str]) {
    assert_eq!(backends(&trace(&ICPX, line)), expected);
}

#[rstest]
#[case::by_path("lib/libx.a")]
#[case::by_name("-Llib -lx")]
#[ignore = "needs DPC++ 2025.3"]
fn links_an_archives_device_code(#[case] library: &str) {
    let line = format!("NEW DG1 -c a.cpp && ar rcs lib/libx.a a.o && NEW DG1 b.cpp {library}");
    let trace = trace(&ICPX, &line);
    let first_link = trace.jobs_of(&Tool::LlvmLink).next().unwrap();
    assert_eq!(first_link.args[..3], ["<tmp>", "<tmp>", "-o"]);
}

#[rstest]
#[case(
    "-fsycl -Xs -device pvc a.cpp",
    FailureKind::Refused,
    "icpx: error: no such file or directory: 'pvc'"
)]
#[case(
    "NEW --offload-compress a.cpp",
    FailureKind::ToolFailed,
    "clang-linker-wrapper: error: 'ld' failed"
)]
#[case(
    "NEW -Xspirv-translator -nope a.cpp",
    FailureKind::ToolFailed,
    "clang-linker-wrapper: error: 'llvm-spirv' failed"
)]
#[case(
    "NEW -fsycl-targets=spir64,spir64_gen -fsycl-link a.cpp",
    FailureKind::ToolFailed,
    "clang-linker-wrapper: error: Expect single output from the device linker."
)]
#[case(
    "-fsycl -fsycl-targets=nvidia_gpu_sm_80 --cuda-path=none a.cpp",
    FailureKind::Unsupported,
    "icpx: error: cannot find libdevice"
)]
#[ignore = "needs DPC++ 2025.3"]
fn tells_failures_apart(#[case] line: &str, #[case] kind: FailureKind, #[case] start: &str) {
    let failure = trace(&ICPX, line).failure.unwrap();
    assert!(failure.message.starts_with(start), "{failure:?}");
    assert_eq!(failure.kind, kind);
}

#[rstest]
#[ignore = "needs DPC++ 2025.3"]
fn leaves_the_users_folders_alone(#[values("-fsycl", NEW)] model: &str) {
    let scratch = Scratch::new().unwrap();
    let dir = scratch.path().display();
    let line = format!(
        "{model} DG1 -MD -MF {dir}/a.d -ftime-trace={dir}/a.json --serialize-diagnostics {dir}/a.dia \
             -save-temps=obj -c '../my src/a.cpp' -o {dir}/a.o && \
         {model} DG1 -fsycl-dump-device-code={dir}/dump -Wl,-Map={dir}/map -Xs '-output {dir}/x' \
             {dir}/sub/../a.o -o{dir}/app"
    );
    let trace = trace(&ICPX, &line);
    assert_eq!(trace.failure, None);
    assert_eq!(trace.jobs_of(&Tool::Ocloc).count(), 1);
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);
    let args: BTreeSet<_> = trace.jobs.iter().flat_map(|job| job.words()).collect();
    for typed in [
        "../my src/a.cpp".to_owned(),
        format!("{dir}/app"),
        format!("{dir}/a.d"),
    ] {
        assert!(args.contains(&typed), "{typed}");
    }
}

#[test]
#[ignore = "needs DPC++ 2025.3"]
fn a_trace_holds_nothing_of_the_run() {
    let line = "NEW -fsycl-targets=spir64,spir64_gen -Xsycl-target-backend=spir64_gen '-device pvc,dg1' 'a, b.cpp' -o /x/y";
    let first = trace(&ICPX, line);
    assert_eq!(first, trace(&ICPX, line));
    let installation = ICPX.path().ancestors().nth(2).unwrap().to_str().unwrap();
    let text = serde_json::to_string(&first).unwrap();
    assert!(
        !text.contains("fwdcheck") && !text.contains(installation),
        "{text}"
    );
}

#[test]
#[ignore = "needs DPC++ 2025.3"]
fn reads_a_response_file() {
    let scratch = Scratch::new().unwrap();
    let file = scratch.path().join("flags.rsp");
    fs::write(
        &file,
        "\u{feff}-fsycl-targets=intel_gpu_dg1\r\n-Xs \"-DA -DB\"\r\nsrc/a.cpp\r\n",
    )
    .unwrap();
    let trace = trace(&ICPX, &format!("-fsycl @{}", file.display()));
    assert_eq!(backends(&trace), ["0 ocloc -device dg1 -DA -DB"]);
}

/// The check on all the short cuts: a compile and link as a user would run it.
#[test]
#[ignore = "needs DPC++ 2025.3"]
fn equals_a_plain_build() {
    let line = r#"NEW -fsycl-targets=intel_gpu_pvc,spir64,intel_gpu_dg1 -O0 -Xs "-options '-DA -DB'" -Xsycl-target-linker=spir64 -DLINK a.cpp"#;
    let scratch = Scratch::new().unwrap();
    let file = |name: &str| scratch.path().join(name);
    fs::write(file("a.cpp"), "int main() {}").unwrap();
    let ocloc = r#"#!/bin/sh
        for arg; do
            [ "$previous" != -output ] || echo binary >"$arg"
            case $arg in /*) printf '<tmp>|' ;; *) printf '%s|' "$arg" ;; esac
            previous=$arg
        done >>calls"#;
    fs::write(file("ocloc"), ocloc).unwrap();
    fs::set_permissions(file("ocloc"), PermissionsExt::from_mode(0o755)).unwrap();
    let built = Command::new(ICPX.path())
        .args(&scenario(line).steps[0])
        .current_dir(scratch.path())
        .env("TMPDIR", scratch.path())
        .env(
            "PATH",
            format!("{}:{}", scratch.path().display(), variable("PATH")),
        )
        .status();
    assert!(built.unwrap().success());

    let trace = trace(&ICPX, line);
    let calls = trace
        .jobs_of(&Tool::Ocloc)
        .map(|job| job.args.join("|") + "|");
    assert_eq!(
        calls.collect::<String>(),
        fs::read_to_string(file("calls")).unwrap()
    );
    let image = trace.jobs_of(&Tool::JitImage).next().unwrap();
    let binary = String::from_utf8_lossy(&fs::read(file("a.out")).unwrap()).into_owned();
    for key in ["-compile-opts=", "-link-opts="] {
        let options = image.values(key).next().unwrap();
        assert!(binary.contains(&format!("\0{options}\0")), "{options}");
    }
}

#[rstest]
#[case("-fsycl a.cpp", "0 jit-image -target=spirv64")]
#[case(
    "-fsycl --offload-targets=spirv64-unknown-unknown --offload-arch=bmg_g21 -Xoffload-linker '--ocloc-options=-a -b' a.cpp",
    "0 ocloc -device bmg_g21 -a -b"
)]
#[ignore = "needs LLVM 22"]
fn follows_community_clang(#[case] line: &str, #[case] expected: &str) {
    assert!(!CLANG.lacks_a_flag_of(&scenario(line)));
    let trace = trace(&CLANG, line);
    assert_eq!(backends(&trace), [expected]);
    assert!(
        trace
            .jobs
            .iter()
            .any(|job| job.tool.name() == "clang-sycl-linker")
    );
}

#[test]
#[ignore = "needs LLVM 22"]
fn community_clang_lacks_the_flags_of_dpcpp() {
    assert_eq!(
        (CLANG.snapshot_folder(), CLANG.release()),
        ("clang-22".to_owned(), None)
    );
    assert!(CLANG.tools_folder().join("clang").is_file());
    let line = "-fsycl -c a.cpp && -fsycl DG1 a.o";
    let reason = "clang 22 does not have DPC++'s `-fsycl-targets=`";
    assert!(CLANG.lacks_a_flag_of(&scenario(line)));
    let failure = trace(&CLANG, line).failure.unwrap();
    assert_eq!(failure.message, reason);
    assert_eq!((failure.step, failure.kind), (1, FailureKind::Unsupported));
}
