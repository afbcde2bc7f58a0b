//! Feeds input to the parser that `FWDCHECK_PARSER` names. Any result will do but a panic, a hang or
//! runaway memory.

#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;

use fwdcheck_core::config::Config;
use fwdcheck_core::devices::OclocRelease;
use fwdcheck_core::words::split_gnu;
use fwdcheck_core::{Quirks, Scenario};
use fwdcheck_diagnose::audit::Input;
use fwdcheck_diagnose::inspect::Inspection;
use fwdcheck_filecheck::Invocation;
use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::wanted::{Wanted, WantedDevices};
use fwdcheck_runner::{RunOptions, Runner, Snapshot, Suite, SuiteOptions};
use fwdcheck_toolchain::{Evaluator, Question, Release, Toolchain};

static PARSER: LazyLock<String> = LazyLock::new(|| std::env::var("FWDCHECK_PARSER").unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = || String::from_utf8_lossy(bytes);
    match PARSER.as_str() {
        "flags" => flags(&text()),
        "ocloc" => ocloc(&text()),
        "filecheck" => filecheck(&text()),
        "case" => case(&text()),
        "snapshot" => drop(Snapshot::parse_file(&text())),
        "log" => audit("build.log", &text()),
        "ninja" => audit("build.ninja", &text()),
        "post-link" => post_link(&text()),
        "binary" | "gpu-binary" => binary(bytes),
        other => panic!("FWDCHECK_PARSER is {other:?}"),
    }
});

/// A line is a step. It goes through the driver, the wrapper and the rules.
fn flags(text: &str) {
    let without_files = text.replace('@', "").replace("--config", "");
    let scenario = Scenario::new("fuzz", without_files.lines().map(split_gnu));
    let toolchain = Toolchain::from(Release::ALL[text.len() % Release::ALL.len()]);
    let question = Question::from(Evaluator {
        explains: true,
        ..Evaluator::new(&toolchain, Ocloc::usual())
    });
    let [before, after] = question.evaluate_both(&scenario).unwrap();
    drop(question.compare(&before, &after));
}

fn ocloc(text: &str) {
    for release in OclocRelease::ALL {
        drop(fwdcheck_ocloc::compile(
            Ocloc::model(release),
            &split_gnu(text),
        ));
    }
}

/// The text is both the check file and the input, as in most lit tests.
fn filecheck(text: &str) {
    let flags = if text.len() % 2 == 0 {
        ["file", "--extensions"]
    } else {
        ["file", "--match-full-lines"]
    };
    let options = Invocation::parse(&flags).unwrap().options;
    drop(fwdcheck_filecheck::run(text, text, &options));
}

fn written(name: &str, text: impl AsRef<[u8]>) -> [PathBuf; 1] {
    let path = std::env::temp_dir().join(name);
    std::fs::write(&path, text).unwrap();
    [path]
}

/// Only our own cases, which start no program.
fn case(text: &str) {
    let toolchain = Release::Reference.into();
    let Ok(suite) = Suite::open(&written("fuzz.test", text), &SuiteOptions::default()) else {
        return;
    };
    let runner = Runner::new(&suite, &toolchain, RunOptions::default()).unwrap();
    suite
        .cases()
        .iter()
        .take(8)
        .for_each(|case| drop(runner.run(case)));
}

fn audit(name: &str, text: &str) {
    let toolchain = Release::OneApi2025_3.into();
    let question = Question::from(Evaluator::new(&toolchain, Ocloc::usual()));
    drop(Input::read(&written(name, text), Config::NONE).and_then(|it| it.diagnose(&question)));
}

fn post_link(text: &str) {
    let args = split_gnu("-split=source -symbols -o intel_gpu_dg1,x.table in.ll");
    drop(
        fwdcheck_compiler::post_link::Request::parse(&args, Quirks::NONE)
            .unwrap()
            .run(text),
    );
}

/// Through a file, as only that way leads into a wheel.
fn binary(bytes: &[u8]) {
    let wanted = WantedDevices {
        on: Vec::new(),
        expected: Wanted::parse_list("pvc,dg1,sm_80").unwrap(),
    };
    let inspection = Inspection::of(&written("fuzz.bin", bytes), &wanted);
    inspection.against(&inspection, &wanted);
    let verbosity = fwdcheck_report::Verbosity::All;
    fwdcheck_report::write_inspection(&mut std::io::sink(), &inspection, verbosity).unwrap();
}
