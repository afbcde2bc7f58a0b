//! What could change a verdict, and does not stand among a command's flags.

use predicates::str::contains;
use rstest::rstest;

use super::*;
use crate::support::{fwdcheck, piped};

const PVC: &str = "icpx -fsycl -fsycl-targets=intel_gpu_pvc";
const DG1: &str = "icpx -fsycl -fsycl-targets=intel_gpu_dg1";

fn causes(target: &Value) -> Vec<&str> {
    let all = target["unresolved"].items().iter();
    all.map(|it| it["cause"].text()).collect()
}

#[rstest]
#[case("-L/opt/dep -lkern", "unresolved")]
#[case("-L/opt/dep -l:libkern.a", "unresolved")]
#[case("-Wl,-lkern", "unresolved")]
#[case("-L/opt/dep -lm -lpthread -lsycl -lmkl_sycl_blas -l:libz.so.1", "same")]
fn a_library_that_was_not_seen_withholds_the_verdict(
    #[case] libraries: &str,
    #[case] verdict: &str,
) {
    let targets = audit_log(format!("{DG1} a.cpp {libraries} -o app"));
    assert_eq!(verdicts(&targets), format!("app={verdict}"));
}

#[rstest]
#[case("ar rcs /p/lib/libk.a k.o", "-L/opt/vendor -lk")]
#[case("ar rcs libk.a k.o", "-L/opt/vendor -lk")]
#[case("ar rcs lib/libk.a k.o", "-Lvendor -lk")]
#[case("icpx -c h.cpp -o /elsewhere/h.o", "h.o")]
fn a_file_is_not_taken_for_its_namesake(#[case] making: &str, #[case] taking: &str) {
    let targets = audit_log(format!(
        "icpx -c k.cpp\n{making}\n{DG1} a.cpp {taking} -o app"
    ));
    assert_eq!(verdicts(&targets), "app=unresolved");
}

/// An archive whose member has the old model's section for DG1, or no device code.
fn library(folder: &Project, has_kernels: bool) {
    let section = r#"__attribute__((used, section("__CLANG_OFFLOAD_BUNDLE__sycl-spir64_gen-unknown-unknown-dg1"))) char code[] = "code";"#;
    folder.write("k.c", if has_kernels { section } else { "int host;" });
    folder.execute("cc", "-c k.c");
    folder.execute("ar", "rcs libkern.a k.o");
}

#[rstest]
fn a_library_on_disk_is_read(
    #[values("-L. -lkern", "libkern.a")] taking: &str,
    #[values(true, false)] has_kernels: bool,
) {
    let folder = Project::spaced();
    library(&folder, has_kernels);
    let link = format!("{DG1} main.o {taking} -o app");
    let main = if has_kernels { "icpx" } else { DG1 };
    let commands = [format!("{main} -c main.cpp -o main.o"), link];
    let targets = audit(&folder, "-", commands.join("\n"));
    let verdict = if has_kernels { "changed" } else { "same" };
    assert_eq!(verdicts(&targets), format!("app={verdict}"));

    let diff = format!("diff -- '{}'", commands.join(" && "));
    folder.fwdcheck(&diff).code(i32::from(has_kernels));
    folder.remove("libkern.a");
    folder
        .fwdcheck(&diff)
        .code(1)
        .stdout(contains("not judged: no step makes"));
}

#[rstest]
#[case("CCC_OVERRIDE_OPTIONS=+-g ", "CCC_OVERRIDE_OPTIONS")]
#[case("env SOME_NEW_KNOB=1 ccache ", "SOME_NEW_KNOB")]
#[case("export ICPXCFG=/p/my.cfg\n", "ICPXCFG")]
#[case("cmake -E env IGC_ForceOCLSIMDWidth=16 ", "IGC_ForceOCLSIMDWidth")]
fn a_variable_that_could_steer_the_compiler_is_named(#[case] before: &str, #[case] name: &str) {
    let targets = audit_log(format!("{before}{DG1} a.cpp -o app"));
    assert_eq!(verdicts(&targets), "app=unresolved");
    assert!(targets[0]["summary"].text().contains(name));
}

#[test]
fn a_harmless_variable_is_no_obstacle_and_a_pasted_line_is_held_to_the_same() {
    let log =
        format!("export CL=/Od\nunset CL\nLC_ALL=C CCACHE_DIR=/c depbase=a {DG1} a.cpp -o app");
    assert_eq!(verdicts(&audit_log(log)), "app=same");
    let line = format!("ICPXCFG=my.cfg {DG1} a.cpp");
    for (command, code) in [("check", 2), ("diff", 1)] {
        fwdcheck(&format!("{command} -- '{line}'"))
            .code(code)
            .stdout(contains("`ICPXCFG` is set"));
    }
}

#[rstest]
#[case("icpx -fsycl -Xarch_device -mllvm=-x a.cpp -o app")]
#[case("icpx -fsycl -Xarch_pvc -Wl,x a.cpp -o app")]
#[case("icpx -fiopenmp --offload-arch=pvc a.cpp -o app")]
#[case("icpx --offload-link a.cpp -o app")]
fn a_flag_that_is_not_modelled_is_not_passed_over(#[case] line: &str) {
    assert_eq!(causes(&audit_log(line)[0]), ["not-judged"]);
}

#[rstest]
#[case("/opt/intel/oneapi/compiler/2025.1/bin/", "oneapi-2025.1")]
#[case(
    "-- The CXX compiler identification is IntelLLVM 2025.2.1\n",
    "oneapi-2025.2"
)]
#[case(
    "Intel(R) oneAPI DPC++/C++ Compiler 2025.1.0 (2025.1.0.20250317)\n",
    "oneapi-2025.1"
)]
#[case("/opt/intel/oneapi/compiler/latest/bin/", "oneapi-2025.3")]
fn the_release_that_the_log_names_is_used(#[case] before: &str, #[case] release: &str) {
    let log = format!("{before}{DG1} a.cpp");
    assert_eq!(audit_log(&*log)[0]["toolchain"], release);
    let given = audit(&Project::new(), "--toolchain=reference -", &*log);
    assert_eq!(given[0]["toolchain"], "reference");
    if !before.ends_with('\n') {
        fwdcheck(&format!("check -- '{log}'"))
            .stdout(contains(format!("# judged with the simulated {release}")));
    }
}

#[test]
fn two_releases_in_one_log_are_not_guessed_between() {
    let log = ["2025.1", "2025.3"]
        .map(|it| format!("/oneapi/compiler/{it}/bin/{DG1} a.cpp\n"))
        .concat();
    piped("audit -", log)
        .code(2)
        .stderr(contains("input:2: this names another release"));
}

#[rstest]
fn a_change_of_encoding_is_named_by_its_line(
    #[values(0, 300)] filler: usize,
    #[values(true, false)] starts_wide: bool,
) {
    let start = format!(
        "{DG1} u.cpp -o u\r\n{}",
        "-- Detecting features\r\n".repeat(filler)
    );
    let rest = format!("{PVC} -g -O0 a.cpp -o app\r\n");
    let wide = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let log = match starts_wide {
        true => [wide(&format!("\u{feff}{start}")), rest.into_bytes()].concat(),
        false => [start.into_bytes(), wide(&rest)].concat(),
    };
    let place = format!("input:{}: the encoding changes", filler + 2);
    piped("audit -", log).code(2).stderr(contains(place));
}

/// The compile and the link of `a`, which fails in the new model, and of `b`.
fn two_folders() -> [(&'static str, String); 4] {
    [
        ("a", format!("{PVC} -g -O0 -c main.cpp -o main.o")),
        ("b", format!("{PVC} -c main.cpp -o main.o")),
        ("a", format!("{PVC} main.o -o app_a")),
        ("b", format!("{PVC} main.o -o app_b")),
    ]
}

#[rstest]
#[case("3.456 cd /p/DIR && CMD")]
#[case("0: cd /p/DIR && CMD")]
#[case("Jan 05 10:11:12 box make[7]: cd /p/DIR && CMD")]
#[case("[me@box p]$ cd /p/DIR\n[me@box DIR]$ CMD")]
#[case(
    "node1: make[1]: Entering directory '/p/DIR'\nCMD\nnode1: make[1]: Leaving directory '/p/DIR'"
)]
#[case(
    "make[1]: Verzeichnis „/p/DIR“ wird betreten\nCMD\nmake[1]: Verzeichnis „/p/DIR“ wird verlassen"
)]
#[case(
    "make[1] : on entre dans le répertoire « /p/DIR »\nCMD\nmake[1] : on quitte le répertoire « /p/DIR »"
)]
#[case("make[1]: 进入目录“/p/DIR”\nCMD\nmake[1]: 离开目录“/p/DIR”")]
fn the_folder_is_followed_in_any_dress(#[case] dress: &str) {
    let lines = two_folders()
        .map(|(folder, command)| dress.replace("DIR", folder).replace("CMD", &command));
    assert_eq!(
        verdicts(&audit_log(lines.join("\n"))),
        "app_a=fails app_b=same"
    );
}

#[rstest]
fn a_folder_that_cannot_be_told_withholds_the_verdict(#[values(true, false)] names_folders: bool) {
    let mut lines = Vec::new();
    for (index, (folder, command)) in two_folders().into_iter().enumerate() {
        lines.extend(
            (names_folders && index < 2)
                .then(|| format!("make[1]: Entering directory '/p/{folder}'")),
        );
        lines.push(command);
    }
    let targets = audit_log(lines.join("\n"));
    assert_eq!(verdicts(&targets[..2]), "app_a=unresolved app_b=unresolved");
    assert_eq!(causes(&targets[0]), ["unknown-folder"]);
}
