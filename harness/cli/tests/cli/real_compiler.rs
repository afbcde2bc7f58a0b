//! Real compilers from the command line, played by shell scripts and by our own tools.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use assert_cmd::Command;
use fwdcheck_core::config::Config;
use fwdcheck_core::{Scenario, words};
use fwdcheck_toolchain::{Release, Settings, Toolchain};
use predicates::prelude::*;
use predicates::str::contains;
use rstest::rstest;
use serde_json::{Value, json};

use crate::support::{PROGRAM, Printed, Project, fwdcheck, icpx};

/// A compiler that hands its last argument to ocloc, unless that tells it to misbehave.
const MOCK: &str = r#"#!/bin/sh
for last; do :; done
echo "$last" >>"$MOCK_HOME/calls"
echo "clang version 99.0.0 (DPC++)" >&2
echo "InstalledDir: $MOCK_HOME/bin" >&2
echo "Configuration file: $MOCK_HOME/bin/clang++.cfg" >&2
touch "$TMPDIR/litter"
case $last in
-hang) sleep 600 & echo $! >"$MOCK_HOME/pid.new"; mv "$MOCK_HOME/pid.new" "$MOCK_HOME/pid"; wait ;;
-crash) kill -SEGV $$ ;;
-refuse-and-crash) echo "clang++: error: no" >&2; kill -SEGV $$ ;;
-flood) exec cat /dev/zero ;;
-fail) exit 3 ;;
-killed) kill -KILL $$ ;;
esac
echo ' "clang" "-cc1" "-fsycl-is-device"' >&2
echo " \"ocloc\" \"$last\"" >&2
"#;

/// Runs the script `mock`. With the mark, it passes for one of LLVM's own programs.
const NATIVE: &str = r#"#include <unistd.h>
const char *mark = MARK;
int main(int count, char **args) { return execv(SCRIPT, args); }
"#;

struct Mock {
    home: Project,
    compiler: &'static str,
}

impl Mock {
    fn new() -> Self {
        let mock = Self {
            home: Project::spaced(),
            compiler: "launcher/cxx",
        };
        fs::create_dir(mock.path("temp")).unwrap();
        mock.write("bin/clang++", MOCK);
        mock.write("bin/clang++.cfg", "");
        mock.write("bin/clang-linker-wrapper", "build 1");
        mock.write("lib/libLLVM.so", "build 1");
        mock.write("lib/dpcpp-7/sycl/libsycl-native-bfloat16.bc", "build 1");
        mock.write(
            "launcher/cxx",
            "#!/bin/sh\nexec \"$(dirname \"$0\")/inner\" \"$@\"\n",
        );
        mock.write(
            "launcher/inner",
            "#!/bin/sh\nexec \"$MOCK_HOME\"/bin/clang++ \"$@\"\n",
        );
        mock
    }

    /// One whose programs are machine code, as a cache needs.
    fn native() -> Self {
        let mock = Self {
            compiler: "bin/clang++",
            ..Self::new()
        };
        mock.write("mock", MOCK);
        mock.compile("bin/clang++", "LLVM ERROR");
        fs::copy(
            mock.path("bin/clang++"),
            mock.path("bin/clang-linker-wrapper"),
        )
        .unwrap();
        mock
    }

    fn compile(&self, program: &str, mark: &str) {
        Command::new("cc")
            .args([
                format!("-DMARK={mark:?}"),
                format!("-DSCRIPT={:?}", self.path("mock")),
            ])
            .args(["-x", "c", "-", "-o"])
            .arg(self.path(program))
            .write_stdin(NATIVE)
            .assert()
            .success();
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path(name)
    }

    fn write(&self, name: &str, content: &str) {
        self.home.write_program(name, content);
    }

    fn command(&self) -> std::process::Command {
        let mut command = std::process::Command::new(PROGRAM);
        command
            .args(["trace", "--format", "json", "--toolchain", self.compiler])
            .current_dir(self.home.root())
            .env("MOCK_HOME", self.home.root())
            .env("TMPDIR", self.path("temp"))
            .env("FWDCHECK_CACHE_DIR", self.path("cache"));
        command
    }

    /// Traces one scenario for each flag.
    fn trace(&self, options: &[&str], flags: &[&str]) -> Vec<Value> {
        let line = |flag| format!("{}\n", json!({"id": flag, "steps": [["-fsycl", flag]]}));
        let mut command = Command::from_std(self.command());
        command.args(options).args(["--scenarios", "-"]);
        command.write_stdin(flags.iter().map(line).collect::<String>());
        command.assert().success().records()
    }

    /// How often the compiler was run with `flag`.
    fn calls(&self, flag: &str) -> usize {
        let calls = self.home.read("calls");
        calls.lines().filter(|last| *last == flag).count()
    }

    #[track_caller]
    fn assert_left_nothing(&self) {
        assert_eq!(fs::read_dir(self.path("temp")).unwrap().count(), 0);
        if let Ok(pid) = fs::read_to_string(self.path("pid")) {
            // A zombie has an empty command line.
            let command_line = format!("/proc/{}/cmdline", pid.trim());
            eventually(|| fs::read(&command_line).map_or(true, |line| line.is_empty()));
        }
    }
}

#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    let pauses = (0..1000).take_while(|_| !holds());
    pauses.for_each(|_| thread::sleep(Duration::from_millis(20)));
    assert!(holds());
}

#[rstest]
#[case("./absent", "there is no such file")]
#[case("/", "it is a folder")]
#[case("/bin/true", "is not a SYCL compiler")]
#[case("/etc/passwd", "cannot run the compiler")]
#[case("no-such-compiler", "neither a built-in toolchain nor a program")]
fn says_what_to_install(#[case] compiler: &str, #[case] cause: &str) {
    fwdcheck(&format!("trace --toolchain {compiler} -- -fsycl a.cpp"))
        .code(2)
        .stderr(contains(cause).and(contains("scripts/install-tools")));
}

#[test]
fn a_clang_without_sycl_is_unsuitable() {
    let mock = Mock::new();
    let answer = "clang version 14.0.6\nclang: error: unknown argument: '-fsycl'";
    mock.write(
        "bin/clang++",
        &format!("#!/bin/sh\necho \"{answer}\"; exit 1"),
    );
    Command::from_std(mock.command())
        .args(["--", "a.cpp"])
        .assert()
        .code(2)
        .stderr(contains("not a SYCL compiler").and(contains("unknown argument")));
}

#[rstest]
#[case("-hang", "timed-out", "cxx: error: cxx timed out after 3s")]
#[case("-crash", "crashed", "cxx: error: cxx was killed by signal 11")]
#[case("-refuse-and-crash", "crashed", "clang++: error: no")]
#[case("-flood", "crashed", "cxx: error: cxx wrote more than 64 MiB")]
#[case("-fail", "refused", "cxx: error: cxx exited with status 3")]
fn misbehaviour_fails_one_scenario(#[case] flag: &str, #[case] kind: &str, #[case] error: &str) {
    let mock = Mock::new();
    let timeout = if flag == "-hang" { "3" } else { "60" };
    let traces = mock.trace(&["--timeout", timeout], &[flag, "-fine"]);
    assert_eq!(
        [&traces[0]["error_kind"], &traces[0]["error"]],
        [kind, error]
    );
    assert_eq!(traces[1]["jobs"][1]["args"], json!(["-fine"]));
    mock.assert_left_nothing();
}

#[rstest]
fn an_interrupt_leaves_nothing(#[values("-INT", "-TERM")] signal: &str) {
    let mock = Mock::new();
    let mut command = mock.command();
    command.args(["--", "-hang"]).stdout(Stdio::null());
    let mut child = command.spawn().unwrap();
    eventually(|| mock.path("pid").exists());
    let kill = format!("kill {signal} {}", child.id());
    Command::new("sh").args(["-c", &kill]).assert().success();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    mock.assert_left_nothing();
}

#[test]
fn a_repeat_comes_from_the_cache() {
    let mock = Mock::native();
    let first = mock.trace(&["--no-cache"], &["-a"]);
    assert!(!mock.path("cache").exists());
    assert_eq!(mock.trace(&[], &["-a"]), first);
    assert_eq!(mock.trace(&[], &["-a", "-b"])[0], first[0]);
    assert_eq!((mock.calls("-a"), mock.calls("-b")), (2, 1));
    mock.trace(&["--no-cache"], &["-a"]);
    assert_eq!(mock.calls("-a"), 3);
}

#[rstest]
fn a_rebuilt_compiler_is_asked_again(
    #[values(
        "bin/clang++",
        "bin/clang++.cfg",
        "bin/clang-linker-wrapper",
        "lib/libLLVM.so",
        "lib/dpcpp-7/sycl/libsycl-native-bfloat16.bc"
    )]
    file: &str,
) {
    let mock = Mock::native();
    let content = fs::read(mock.path(file)).unwrap();
    // The same size and the same time of modification: only the content tells.
    for build in ["1", "2", "1"] {
        fs::write(
            mock.path(file),
            [&content, b"# ".as_slice(), build.as_bytes()].concat(),
        )
        .unwrap();
        let written = fs::File::open(mock.path(file)).unwrap();
        written.set_modified(std::time::UNIX_EPOCH).unwrap();
        mock.trace(&[], &["-a"]);
    }
    assert_eq!(mock.calls("-a"), 2);
}

#[test]
fn the_key_holds_response_files_and_the_environment() {
    let mock = Mock::native();
    for (flag, override_options) in [("-a", ""), ("-b", ""), ("-a", "+-g"), ("-a", "")] {
        mock.write("flags.rsp", flag);
        Command::from_std(mock.command())
            .env("CCC_OVERRIDE_OPTIONS", override_options)
            .args(["--", "@flags.rsp"])
            .assert()
            .stdout(contains(format!(r#""args":["{flag}"]"#)));
    }
    assert_eq!((mock.calls("-a"), mock.calls("-b")), (2, 1));
}

#[rstest]
#[case::script_in_front(|it: &mut Mock| it.compiler = "launcher/cxx")]
#[case::script_as_the_driver(|it: &mut Mock| it.write("bin/clang++", MOCK))]
#[case::script_as_a_tool(|it: &mut Mock| it.write("bin/sycl-post-link", "#!/bin/sh"))]
#[case::script_as_the_linker(|it: &mut Mock| it.write("bin/ld", "exec true"))]
#[case::launcher_as_the_driver(|it: &mut Mock| it.compile("bin/clang++", "ccache"))]
#[case::launcher_as_a_tool(|it: &mut Mock| it.compile("bin/clang-linker-wrapper", "ccache"))]
#[case::link_to_a_launcher(|it: &mut Mock| {
    it.compile("bin/ccache", "ccache");
    std::os::unix::fs::symlink("../bin/ccache", it.path("launcher/icpx")).unwrap();
    it.compiler = "launcher/icpx";
})]
#[case::tool_of_no_release(|it: &mut Mock| {
    it.write("mock", &format!("{MOCK}echo ' \"novel\"' >&2"));
    it.write("bin/novel", "#!/bin/sh");
})]
fn the_cache_does_not_answer_for_what_it_cannot_know(#[case] change: fn(&mut Mock)) {
    let mut mock = Mock::native();
    change(&mut mock);
    assert_eq!(mock.trace(&[], &["-a"]), mock.trace(&[], &["-a"]));
    assert_eq!(mock.calls("-a"), 2);
}

#[rstest]
fn a_failure_that_the_flags_do_not_explain_is_not_cached(#[values("-crash", "-fail")] flag: &str) {
    let mock = Mock::native();
    assert_eq!(mock.trace(&[], &[flag]), mock.trace(&[], &[flag]));
    assert_eq!(mock.calls(flag), 2);
}

#[test]
fn a_tool_that_the_machine_kills_is_not_blamed() {
    Command::from_std(Mock::new().command())
        .args(["--", "-killed"])
        .assert()
        .code(2)
        .stderr(contains("want of memory"));
}

#[rstest]
fn an_awkward_temporary_folder_changes_no_result(
    #[values(
        "a,b",
        "a b",
        "a'b",
        "a\"b",
        "a:b",
        "a=b",
        "a\\b",
        "é",
        "a-windows-wrapper"
    )]
    name: &str,
) {
    let project = Project::with_compiler("oneapi-2025.3");
    fs::create_dir(project.path(name)).unwrap();
    let trace = |temp| {
        let line = "trace --toolchain bin/icpx --forwarding -- -fsycl --offload-new-driver \
                    -fsycl-targets=intel_gpu_pvc,spir64 -Xs -DA a.cpp";
        let mut command = project.command(line);
        command.env("TMPDIR", project.path(temp));
        command.assert().success().printed()
    };
    assert_eq!(trace(name), trace(""));
}

#[test]
#[ignore = "needs DPC++ 2025.3"]
fn a_changed_configuration_file_shows_at_once() {
    let project = Project::with(&[("my.cfg", "@included.cfg")]);
    for option in ["-DONE", "-DONE", "-DTWO"] {
        project.write("included.cfg", format!("-Xs {option}"));
        project
            .command(&format!("trace --toolchain {} -- -fsycl a.cpp", icpx()))
            .env("ICPXCFG", project.path("my.cfg"))
            .assert()
            .stdout(contains(format!(" {option}\"")));
    }
}

#[test]
fn a_time_out_is_not_cached() {
    let mock = Mock::native();
    for _ in 0..2 {
        mock.trace(&["--timeout", "2"], &["-hang"]);
    }
    assert_eq!(mock.calls("-hang"), 2);
}

#[test]
fn a_damaged_or_unwritable_cache_changes_no_result() {
    let mock = Mock::native();
    let first = mock.trace(&[], &["-a"]);
    for entry in walkdir::WalkDir::new(mock.path("cache/traces")) {
        let path = entry.unwrap().into_path();
        if let Ok(mut bytes) = fs::read(&path)
            && let Some(flag) = bytes.windows(4).position(|text| text == b"\"-a\"")
        {
            // Still valid JSON, with another argument.
            bytes[flag + 2] = b'z';
            fs::write(path, bytes).unwrap();
        }
    }
    assert_eq!(mock.trace(&[], &["-a"]), first);
    fs::remove_dir_all(mock.path("cache")).unwrap();
    mock.write("cache", "a file where the folder should be");
    assert_eq!(mock.trace(&[], &["-a"]), first);
    assert_eq!(mock.calls("-a"), 3);
}

#[test]
fn two_runs_share_one_cache() {
    let mock = Mock::native();
    let flags = ["-a", "-b", "-c", "-d"];
    let expected = mock.trace(&["--no-cache"], &flags);
    thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| assert_eq!(mock.trace(&[], &flags), expected));
        }
    });
    let calls = mock.calls("-a");
    assert_eq!(mock.trace(&[], &flags), expected);
    assert_eq!(mock.calls("-a"), calls);
}

/// Steps are joined by `&&`. `NEW` and `OLD` select an offload model, and `TWO` two GPUs.
const FORWARDING: [&str; 9] = [
    r#"NEW TWO -Xsycl-target-backend=intel_gpu_dg1 "-options '-DA -DB=1,2'" -Xsycl-target-backend=spir64_gen "-device pvc" a.cpp"#,
    "NEW -fsycl-targets=intel_gpu_pvc,spir64,spir64_x86_64 -O0 -g -Xs -DA -Xsycl-target-linker=spir64 -DL a.cpp",
    "NEW -Xs -DA -c src/a.cpp -o /out/a.o && NEW -Xs -DB /out/a.o host.o -lm",
    "NEW --offload-arch=pvc -c a.cpp && ar rcs libx.a a.o && NEW --offload-arch=pvc -Xs -DB b.cpp libx.a",
    "NEW -fsycl-targets=intel_gpu_pvc -Xs -DA -c a.cpp && NEW -fsycl-targets=intel_gpu_pvc -Xs -DB b.cpp a.o",
    "NEW -fsycl-targets=spir64,spir64_gen -fsycl-link a.cpp -o b.o",
    "NEW TWO -Xsycl-target-backend -DA a.cpp",
    "OLD -Xs -DA -c a.cpp && OLD TWO -Xs -DB a.o",
    "OLD -fsycl-targets=spir64_x86_64 -Xs -DA a.cpp pvc",
];

/// The only builds at hand of the later wrapper dialects, and of the packager's new name, are ours.
#[rstest]
fn our_own_tools_trace_like_their_model(
    #[values(
        Release::Reference,
        Release::OneApi2025_1,
        Release::OneApi2025_2,
        Release::OneApi2025_3,
        Release::UpstreamJoined,
        Release::UpstreamTokens,
        Release::UpstreamRouted
    )]
    release: Release,
) {
    let home = Project::spaced();
    let install = format!("driver --toolchain {} --install bin", release.name());
    let programs = home.fwdcheck(&install).success().printed();
    let settings = Settings {
        cache: false,
        ..Settings::default()
    };
    let real =
        Toolchain::resolve(programs.lines().next().unwrap(), &settings, Config::NONE).unwrap();
    for line in FORWARDING {
        let line = line
            .replace("NEW", "-fsycl --offload-new-driver")
            .replace("OLD", "-fsycl")
            .replace("TWO", "-fsycl-targets=intel_gpu_dg1,spir64_gen");
        let scenario = Scenario::new("", line.split("&&").map(words::split_gnu));
        let view = |toolchain: &Toolchain| toolchain.trace(&scenario).unwrap().forwarding();
        assert_eq!(view(&real), view(&release.into()), "{line}");
    }
}
