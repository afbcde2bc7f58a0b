//! `fwdcheck ocloc`, on the model and on the real releases.

use fwdcheck_core::devices::OclocRelease;
use fwdcheck_fuzz::ocloc_lines::ocloc_args;
use fwdcheck_ocloc::Answer;
use predicates::str::contains;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rstest::rstest;
use serde_json::{Value, json};

use crate::support::{Json, Printed, fwdcheck, number_from, piped, tool};

#[test]
fn shows_what_each_device_gets() {
    fwdcheck("ocloc -- -device dg1,pvc -device_options pvc -DB -internal_options -i -32")
        .success()
        .stdout(
            "\
# ocloc 26.27 (simulated)
dg1         12.10.0   (no options)
           internal:  -i
           settings:  -32
pvc         12.60.7   -DB
           internal:  -i
           settings:  -32
",
        );
}

#[test]
fn one_refusal_fails() {
    let refused = contains("refused: Could not determine device target: skl.");
    fwdcheck("ocloc -- -device skl").code(1).stdout(refused);
    fwdcheck("ocloc --release 22.43 -- -device skl").success();
}

#[test]
fn a_batch_reports_refusals_as_results() {
    let calls = "\u{feff}{\"id\": \"a\", \"args\": [\"-device\", \"pvc\", \"-options\", \"-DA\"]}\r\n\r\n\
                 {\"id\": \"b\", \"args\": [], \"other\": 1}";
    let run = piped("ocloc --format json --scenarios -", calls).success();
    assert_eq!(
        run.records(),
        [
            json!({"id": "a", "release": "26.27", "args": ["-device", "pvc", "-options", "-DA"], "ok": true,
                   "builds": [{"ip": "12.60.7", "options": "-DA"}]}),
            json!({"id": "b", "release": "26.27", "args": [], "ok": false,
                   "error": "Error: Device name missing.", "builds": []}),
        ]
    );
}

#[rstest]
#[case("", "", "give ocloc's arguments after `--`")]
#[case("--release 25 -- -q", "", "the releases are 26.31, 26.27, 22.43")]
#[case("--scenarios -", r#"{"id": "a", "steps": []}"#, "missing field `args`")]
#[case("--scenarios -", r#"{"id": "a", "args": ["#, "cut off")]
#[case("--real ./absent -- -q", "", "there is no program `./absent`")]
#[case("--real true -- -q", "", "does not answer")]
fn bad_input_names_its_cause(#[case] line: &str, #[case] input: &str, #[case] message: &str) {
    piped(&format!("ocloc {line}"), input)
        .code(2)
        .stderr(contains(message));
}

fn answers(selector: &str, value: &str, calls: &[Value]) -> Vec<Value> {
    let input: String = calls.iter().map(|call| format!("{call}\n")).collect();
    let line = format!("ocloc --format json --scenarios - {selector} {value}");
    piped(&line, input).success().records()
}

/// `FWDCHECK_SEED` and `FWDCHECK_CASES` choose another sample.
#[rstest]
#[case(OclocRelease::V26_27, "FWDCHECK_OCLOC")]
#[case(OclocRelease::V22_43, "FWDCHECK_OCLOC_22")]
#[ignore = "needs ocloc 26.27 and 22.43 (scripts/install-ocloc)"]
fn the_model_equals_the_real_ocloc(#[case] release: OclocRelease, #[case] variable: &str) {
    let program = tool(variable);
    let seed = number_from("FWDCHECK_SEED", 2);
    let mut runner = TestRunner::new(Config {
        rng_seed: RngSeed::Fixed(seed),
        ..Config::default()
    });
    let strategy = ocloc_args(release);
    let calls: Vec<_> = (0..number_from("FWDCHECK_CASES", 120))
        .map(|index| {
            let args = strategy.new_tree(&mut runner).unwrap().current();
            json!({"id": format!("seed-{seed}-{index}"), "args": args})
        })
        .collect();

    let real = answers("--real", &program, &calls);
    let model = answers("--release", release.name(), &calls);
    assert_eq!(real[0]["release"].text().parse(), Ok(release));
    let answer = |record: &Value| serde_json::from_value::<Answer>(record.clone()).unwrap();
    let built = real.iter().filter(|record| answer(record).ok).count();
    assert!(built > calls.len() / 5, "only {built} calls build anything");
    let differences: Vec<_> = (real.iter().zip(&model))
        .filter(|(real, model)| !answer(real).agrees_with(&answer(model)))
        .map(|(real, model)| format!("real:  {real}\nmodel: {model}\n"))
        .collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
