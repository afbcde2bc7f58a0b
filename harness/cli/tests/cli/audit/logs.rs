//! Logs and pasted commands, as tools and people save them.

use rstest::rstest;

use super::*;
use crate::support::piped;

const VERDICTS: &str = "app=changed bin/my tool=same libk.so=fails";

fn commands() -> Vec<String> {
    vec![
        format!(
            "{COMPILE} -DX=\"\\\"a b\\\"\" -I/usr/include -MD -MT k.o -MF k.o.d -o k.o -c '/my src/k.cpp'"
        ),
        "g++ -O2 -c main.cpp".to_owned(),
        "ar rcs libk.a k.o".to_owned(),
        format!("{CHANGED} main.o libk.a -o app -lm"),
        format!("{SAME} k.o -o 'bin/my tool' /usr/lib/libpthread.a"),
        format!("{FAILS} -shared -Wl,-rpath,$ORIGIN k.o -o libk.so"),
    ]
}

#[rstest]
#[case::plain("", "\n")]
#[case::crlf("", "\r\n")]
#[case::blank_lines("  ", "\n\n")]
#[case::ninja("[3/10] : && ", " && :\n")]
#[case::terminal("\r[3/10] Building\x1b[K\r", "\n")]
#[case::github("2026-01-05T10:11:12.1234567Z \x1b[36;1m", "\x1b[0m\r\n")]
#[case::jenkins("[2026-01-05T10:11:12.123Z] + ", "\n")]
#[case::prompt("$ ", " 2>&1 | tee log\n")]
#[case::directory("cd '/my build' && ", "\n")]
#[case::subshell("(cd /b; ", ")\n")]
#[case::launcher("CCACHE_DIR=/c /usr/bin/ccache ", "\n")]
#[case::cmake_env("/usr/bin/cmake -E env LANG=C sccache ", "\n")]
#[case::quiet_lines("", "\n  CC       other.o\nar: creating libk.a\n")]
#[case::diagnostics("", "\nk.cpp:3:1: warning: don't\n  3 | #define A \\\n    |   ^\n")]
fn decoration_changes_nothing(#[case] before: &str, #[case] after: &str) {
    let log: String = commands()
        .iter()
        .map(|line| format!("{before}{line}{after}"))
        .collect();
    assert_eq!(verdicts(&audit_log(log)), VERDICTS);
}

#[test]
fn a_byte_order_mark_changes_nothing() {
    let log = format!("\u{feff}{}", commands().join("\r\n"));
    let utf16: Vec<u8> = log.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(verdicts(&audit_log(log)), VERDICTS);
    assert_eq!(verdicts(&audit_log(utf16)), VERDICTS);
}

#[rstest]
#[case("mpicxx -cxx=icpx")]
#[case("mpic++")]
#[case("/opt/llvm/bin/clang++-22")]
#[case("$CXX")]
fn any_compiler_with_fsycl_counts(#[case] compiler: &str) {
    let log = commands().join("\n").replace("icpx", compiler);
    assert_eq!(verdicts(&audit_log(log)), VERDICTS);
}

#[rstest]
#[case("\\")]
#[case("^")]
fn a_flag_is_placed_on_its_own_continued_line(#[case] sign: &str) {
    let log = format!(
        "{COMPILE} -c a.cpp\n{COMPILE} {sign}\r\n  -Xs \"-device dg1 -options '-DA -DB'\" {sign}\r\n  a.o -o app\r\n"
    );
    let targets = audit_log(log);
    assert_eq!(verdicts(&targets), "app=fails");
    assert_eq!(targets[0]["place"]["line"], 2);
    let flag = &targets[0]["flags"][0];
    assert!(flag["text"].text().starts_with("-Xs "));
    assert_eq!(flag["place"]["line"], 3);
}

#[test]
fn a_parallel_make_log_puts_each_link_in_its_folder() {
    let log = format!(
        "make[2]: Entering directory '/b'
cd /b/one && {COMPILE} -o CMakeFiles/one.dir/a.o -c /s/a.cpp
cd /b/two && g++ -o CMakeFiles/two.dir/a.o -c /s/a.cpp
cd /b/one && /usr/bin/cmake -E cmake_link_script CMakeFiles/one.dir/link.txt --verbose=1
cd /b/two && /usr/bin/cmake -E cmake_link_script CMakeFiles/two.dir/link.txt --verbose=1
/usr/bin/ar qc libone.a CMakeFiles/one.dir/a.o
{CHANGED} CMakeFiles/two.dir/a.o -o two ../one/libone.a
make[2]: Leaving directory '/b'
"
    );
    assert_eq!(verdicts(&audit_log(log)), "two=changed");
}

#[test]
fn recursive_make_keeps_objects_of_one_name_apart() {
    let log = format!(
        "make[1]: Entering directory '/p/gpu'
{COMPILE} -c k.cpp
make[1]: Leaving directory '/p/gpu'
make[1]: Entering directory '/p/host'
g++ -c k.cpp
{CHANGED} k.o -o host
{CHANGED} ../gpu/k.o -o gpu
"
    );
    assert_eq!(verdicts(&audit_log(log)), "gpu=changed host=same");
}

#[test]
fn reads_windows_commands() {
    let log = r#"[1/3] C:\PROGRA~2\Intel\bin\icx.exe /nologo /TP /EHsc /O2 -fsycl -fsycl-targets=spir64_gen /FoCMakeFiles\k.dir\k.cpp.obj /FdCMakeFiles\k.dir\ -c -- "C:\my src\k.cpp"
[2/3] cmd.exe /C "cd . && C:\VS\lib.exe /nologo /out:K.lib CMakeFiles\k.dir\k.cpp.obj && cd ."
[3/3] cmd.exe /C "cd . && "C:\Program Files\CMake\bin\cmake.exe" -E vs_link_exe --intdir=CMakeFiles\app.dir --manifests -- C:\PROGRA~2\Intel\bin\icx.exe /nologo -fsycl -fsycl-targets=spir64_gen /Xs "-device dg1 -options \"-DA -DB\"" /Qoption,link,/machine:x64 k.lib /link /out:app.exe /implib:app.lib kernel32.lib && cd ."
icx-cl -fsycl /Od -fsycl-targets=intel_gpu_dg1 src\one.cpp /Fe:one.exe
"#;
    let targets = audit_log(log);
    assert_eq!(verdicts(&targets), "app.exe=changed one.exe=same");
    let link = targets[0]["steps"].items().last().unwrap();
    assert!(strings(link).contains(&r#"-device dg1 -options "-DA -DB""#));
    assert!(strings(&targets[1]["steps"][0]).contains(&"/Od"));
}

#[test]
fn response_files_are_found_beside_the_log() {
    let folder = folder_with(&[
        (
            "logs/build.log",
            &format!("{COMPILE} -c a.cpp\nicpx @link.rsp -o app\n"),
        ),
        (
            "logs/link.rsp",
            &format!("\u{feff}{}\r\n@objects.rsp", &FAILS[5..]),
        ),
        ("logs/objects.rsp", "a.o"),
    ]);
    assert_eq!(verdicts(&audit(&folder, "logs/build.log", "")), "app=fails");
}

#[test]
fn only_offloading_flags_are_run_and_nothing_of_the_log() {
    let folder = Project::spaced();
    let log = "touch ran && icpx -fsycl -O2 -Wall -DA -fplugin=x.so -B /tmp -fuse-ld=x -fsycl-host-compiler=g++ -fsycl-host-compiler-options=-Bx -I$(touch ran) x.cpp; touch ran";
    let targets = audit(&folder, "-", log);
    assert_eq!(
        strings(&targets[0]["steps"][0]),
        ["-fsycl", "-O2", "-fsycl-host-compiler=g++", "a.cpp"]
    );
    assert!(!folder.path("ran").exists());
}

#[test]
fn the_text_puts_the_worst_first() {
    let log = commands().join("\n")
        + "\nicpx -fsycl -fsycl-targets=intel_gpu_dg1 -Xsycl-target-backend=spir64 -DX a.cpp -o idle\n";
    let text = piped("audit -", log).code(1).printed();
    let in_order = [
        "Problem: `libk.so` builds today, but not with",
        "oneapi-2025.3",
        "error[fails]",
        "--> standard input:6, in libk.so",
        "| link: -Xs ",
        "error[changed]",
        "Max 1550 (pvc)",
        "warning[ineffective]",
        "Fix for 2 targets",
        "-Wl,--whole-archive libk.a",
        "4 targets: 1 fails, 1 changed, 2 same",
    ];
    in_order.iter().fold(&*text, |rest, part| {
        rest.split_once(part)
            .unwrap_or_else(|| panic!("no `{part}` in its place in:\n{text}"))
            .1
    });
}

#[test]
fn against_compares_two_toolchains_in_the_model_of_the_build() {
    let log = format!("{FAILS} a.cpp -o old\n{FAILS} --offload-new-driver a.cpp -o new\n");
    let args = "--toolchain reference --against oneapi-2025.3 -";
    let targets = audit(&Project::spaced(), args, log);
    assert_eq!(verdicts(&targets), "new=fails old=same");
}

#[test]
fn a_command_glued_to_a_progress_line_is_judged() {
    let log = format!("{SAME} a.cpp -o one\n[ 9%] Building CXX object x.o{FAILS} a.cpp -o two");
    assert_eq!(verdicts(&audit_log(log)), "one=same two=fails");
}
