//! `fwdcheck trace`, and the input that it shares with `check` and `diff`.

use std::io::Read;
use std::process::Stdio;

use assert_cmd::assert::OutputAssertExt;
use predicates::str::contains;
use rstest::rstest;
use serde_json::{Value, json};

use crate::check::LEAK;
use crate::support::{Json, PROGRAM, Printed, Project, fwdcheck, piped, records, strings};

const SCENARIO: &str =
    r#"{"id": "x", "steps": [["-fsycl", "-fsycl-targets=intel_gpu_dg1", "-Xs", "-DA", "a.cpp"]]}"#;

/// The arguments of each.
pub fn ocloc_calls(trace: &Value) -> Vec<Vec<&str>> {
    let jobs = trace["jobs"].items().iter();
    let calls = jobs.filter(|job| job["tool"] == "ocloc");
    calls.map(|job| strings(&job["args"])).collect()
}

/// What follows `-spirv_input` in each ocloc call, without the files.
fn ocloc_options(trace: &Value) -> Vec<String> {
    let options = |args: &Vec<&str>| {
        let rest = args.iter().copied().skip_while(|it| *it != "-spirv_input");
        Vec::from_iter(rest.skip(1).take_while(|it| *it != "-output")).join("|")
    };
    ocloc_calls(trace).iter().map(options).collect()
}

#[rstest]
fn on_the_reference_each_gpu_gets_its_own_options(
    #[values("--no-offload-new-driver", "--offload-new-driver")] model: &str,
) {
    let record = &records(&format!("trace -- -fsycl {model} {LEAK}"))[0];
    assert_eq!(
        ocloc_options(record),
        [
            "-device|dg1|-options|-extraopt_dg1",
            "-device_options|pvc|-ze-intel-enable-auto-large-GRF-mode|-device|pvc|-options|-extraopt_pvc"
        ]
    );
}

#[test]
fn a_link_of_unknown_objects_takes_them_as_compiled_for_its_targets() {
    let flags = "-fsycl --offload-new-driver -fsycl-targets=intel_gpu_dg1 -Xs -DA a.o b.o";
    let record = &records(&format!("trace -- {flags}"))[0];
    assert_eq!(ocloc_options(record), ["-device|dg1|-DA"]);
    assert_eq!(record["jobs"][0]["tool"], "linker-wrapper");
}

#[test]
fn a_refusal_fails_one_command_line_but_not_a_batch() {
    let flags = ["-fsycl", "-Xsycl-target-backend", "-device", "pvc", "a.cpp"];
    let refusal = "no such file or directory: 'pvc'";
    fwdcheck(&format!("trace -- {}", flags.join(" ")))
        .code(1)
        .stdout(contains(refusal));
    let batch = json!({"id": "x", "steps": [flags]}).to_string();
    piped("trace --format json --scenarios -", batch)
        .success()
        .stdout(contains(r#""ok":false"#))
        .stdout(contains(refusal));
}

#[rstest]
#[case::clean(SCENARIO.into())]
#[case::windows(format!("\u{feff}\r\n{SCENARIO}\r\n\r\n").into())]
#[case::utf16(format!("\u{feff}{SCENARIO}").encode_utf16().flat_map(u16::to_le_bytes).collect())]
#[case::indented(SCENARIO.replace(", ", ",\n  ").into())]
fn scenarios_read_the_same_however_they_were_saved(#[case] bytes: Vec<u8>) {
    let run = piped("trace --format json --scenarios -", bytes).success();
    assert_eq!(ocloc_options(&run.record()), ["-device|dg1|-DA"]);
}

#[rstest]
#[case::cut_off(format!("{SCENARIO}\n{}", &SCENARIO[..30]), "standard input:2:30: the JSON is cut off")]
#[case::no_steps(r#"{"id": "x"}"#.into(), "standard input:1:11: missing field `steps`")]
#[case::empty_step(r#"{"id": "x", "steps": [[]]}"#.into(), "each step an argument")]
#[case::deep(format!(r#"{{"id": "x", "steps": {}"#, "[".repeat(100_000)), "standard input:1:")]
#[case::array(format!("[{SCENARIO}]"), "standard input:1: a JSON array")]
#[case::binary("\0\0".into(), "standard input:1: not text")]
#[case::nothing("\n".into(), "standard input is empty")]
fn bad_scenarios_are_refused_with_their_place(#[case] text: String, #[case] message: &str) {
    piped("trace --scenarios -", text)
        .code(2)
        .stdout("")
        .stderr(contains(message));
}

#[rstest]
#[case("oneapi-2025.4x", "did you mean `oneapi-2025.")]
#[case("refrence", "did you mean `reference`?")]
#[case("reference+pooled-link-option", "did you mean `pooled-link-options`?")]
fn an_unknown_toolchain_gets_a_suggestion(#[case] name: &str, #[case] message: &str) {
    fwdcheck(&format!("trace --toolchain {name} -- a.cpp"))
        .code(2)
        .stderr(contains(message));
}

#[rstest]
#[case::nested(&[("a", "-fsycl @b"), ("b", "\u{feff}-fsycl-targets=intel_gpu_dg1\r\n-Xs \"-DA\"\r\n")], "@a")]
#[case::config(&[("a", "# comment\n-fsycl \\\n -fsycl-targets=intel_gpu_dg1\n-Xs -DA")], "--config=./a")]
fn flags_come_from_response_and_config_files(#[case] files: &[(&str, &str)], #[case] flag: &str) {
    let run = Project::with(files).fwdcheck(&format!("trace --format json -- {flag} a.cpp"));
    assert_eq!(ocloc_options(&run.success().record()), ["-device|dg1|-DA"]);
}

#[rstest]
#[case::itself(1, |_| "@0".to_owned(), "includes itself")]
#[case::deep(40, |n| format!("@{}", n + 1), "nested deeper than the limit of 32")]
#[case::multiplying(20, |n| format!("@{} ", n + 1).repeat(10), "past the limit of 10000 files")]
fn response_files_that_never_end_are_refused(
    #[case] count: usize,
    #[case] text: fn(usize) -> String,
    #[case] message: &str,
) {
    let project = Project::new();
    for n in 0..count {
        project.write(&n.to_string(), text(n));
    }
    project
        .fwdcheck("trace -- @0")
        .code(2)
        .stderr(contains(message));
}

#[test]
fn a_closed_pipe_is_quiet() {
    let project = Project::new();
    project.write("many.jsonl", SCENARIO.repeat(2000));
    let mut child = std::process::Command::new(PROGRAM)
        .args(["trace", "--format", "json", "--scenarios"])
        .arg(project.path("many.jsonl"))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let output = child.wait_with_output().unwrap();
    output.assert().code(141).stderr("");
}
