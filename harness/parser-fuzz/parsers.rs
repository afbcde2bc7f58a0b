//! Feeds text to the parser that `FWDCHECK_PARSER` names. Any result will do but a panic, a hang or
//! runaway memory.

#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;

use fwdcheck_audit::Question;
use fwdcheck_filecheck::Invocation;
use fwdcheck_runner::{RunOptions, Runner, Snapshot, Suite, SuiteOptions};
use fwdcheck_toolchain::{Release, Toolchain};
use fwdcheck_trace::words::split_gnu;
use fwdcheck_trace::{OffloadModel, Quirks, Scenario};

static PARSER: LazyLock<fn(&str)> =
    LazyLock::new(|| match std::env::var("FWDCHECK_PARSER").as_deref() {
        Ok("flags") => flags,
        Ok("ocloc") => ocloc,
        Ok("filecheck") => filecheck,
        Ok("case") => case,
        Ok("snapshot") => |text| drop(Snapshot::parse_file(text)),
        Ok("log") => |text| audit("build.log", text),
        Ok("ninja") => |text| audit("build.ninja", text),
        Ok("post-link") => post_link,
        other => panic!("FWDCHECK_PARSER is {other:?}"),
    });

libfuzzer_sys::fuzz_target!(|text: &str| PARSER(text));

/// A line is a step. It goes through the driver, the wrapper and the rules.
fn flags(text: &str) {
    let without_files = text.replace('@', "").replace("--config", "");
    let scenario = Scenario::new("fuzz", without_files.lines().map(split_gnu).collect());
    let toolchain = Toolchain::from(Release::ALL[text.len() % Release::ALL.len()]);
    let [old, new] = [OffloadModel::Old, OffloadModel::New].map(|model| {
        let scenario = scenario.in_model(model);
        let trace = toolchain.trace(&scenario).unwrap();
        fwdcheck_rules::check(&scenario, &trace, Default::default());
        trace
    });
    fwdcheck_rules::compare(&old, &new, Default::default());
}

fn ocloc(text: &str) {
    for release in fwdcheck_ocloc::Release::ALL {
        drop(fwdcheck_ocloc::compile(release, &split_gnu(text)));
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

fn written(name: &str, text: &str) -> [PathBuf; 1] {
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
    let question = Question {
        toolchain: &toolchain,
        against: None,
        ocloc: Default::default(),
    };
    drop(fwdcheck_audit::audit(&written(name, text), &question));
}

fn post_link(text: &str) {
    let args = split_gnu("-split=source -symbols -o intel_gpu_dg1,x.table in.ll");
    drop(
        fwdcheck_post_link::Request::parse(&args, Quirks::NONE)
            .unwrap()
            .run(text),
    );
}
