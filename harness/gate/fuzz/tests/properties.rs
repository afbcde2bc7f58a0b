//! The fuzzer's properties, seeded, and what a run on a faulty release has to give.

use std::collections::BTreeSet;

use fwdcheck_core::config::Config;
use fwdcheck_core::flags::{Syntax, Token, lex};
use fwdcheck_core::words::split_gnu;
use fwdcheck_core::{OffloadModel, Scenario, Step, Tool, Trace};
use fwdcheck_fuzz::generate::{Sample, device_list};
use fwdcheck_fuzz::{Campaign, Failure, identify};
use fwdcheck_ocloc::{Ocloc, compile};
use fwdcheck_rules::{Detail, Finding, Rule, program};
use fwdcheck_runtime::{Gpu, Launch};
use fwdcheck_toolchain::{Evaluator, Release, Settings, Toolchain};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rstest::rstest;

const FAULTS_OF_2025_3: [Rule; 6] = [
    Rule::Lost,
    Rule::Leaked,
    Rule::Split,
    Rule::Duplicated,
    Rule::WrongDevice,
    Rule::DeviceDisagreement,
];

fn toolchain(name: &str) -> Toolchain {
    Toolchain::resolve(name, &Settings::default(), Config::NONE).unwrap()
}

fn fuzz(toolchain: &Toolchain, seed: u64, cases: u64) -> Vec<Failure> {
    let sample = Sample {
        seed,
        ..Sample::default()
    };
    let mut campaign = Campaign::new(toolchain, Ocloc::usual(), sample, cases);
    let batches = std::iter::from_fn(|| campaign.next_batch(|_| ()).unwrap());
    batches.flatten().collect()
}

fn findings(toolchain: &Toolchain, scenario: &Scenario) -> Vec<Finding> {
    let evaluation = Evaluator::new(toolchain, Ocloc::usual()).evaluate(scenario);
    evaluation.unwrap().report.findings
}

fn breaks_its_rule(toolchain: &Toolchain, failure: &Failure) -> bool {
    let rule = failure.violation.finding.rule;
    let found = findings(toolchain, &failure.scenario);
    found.iter().any(|it| it.rule == rule)
}

#[test]
fn every_property_holds_on_the_reference() {
    assert_eq!(fuzz(&Release::Reference.into(), 1, 1500), []);
}

#[test]
fn the_faults_of_2025_3_are_found_and_shrunk() {
    let release = Release::OneApi2025_3.into();
    let failures = fuzz(&release, 2, 256);
    let rules = BTreeSet::from_iter(failures.iter().map(|it| it.violation.finding.rule));
    assert!(rules.is_superset(&FAULTS_OF_2025_3.into()), "{rules:?}");
    for failure in failures.iter().filter(|found| found.against.is_none()) {
        let flags = |step: &Step| {
            lex(step, Syntax::of(step))
                .filter(|it| matches!(it, Token::Flag(_)))
                .count()
        };
        let steps = failure.scenario.steps.iter();
        assert!(steps.map(flags).max() <= Some(8), "{failure:?}");
        assert!(breaks_its_rule(&release, failure), "{failure:?}");
        assert!(!failure.causes.is_empty(), "{failure:?}");
    }
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX"]
fn the_shrunk_lines_fail_alike_on_the_real_compiler() {
    let real = toolchain(&std::env::var("FWDCHECK_ICPX").unwrap());
    let failures = fuzz(&Release::OneApi2025_3.into(), 2, 256);
    for rule in FAULTS_OF_2025_3 {
        let of_rule =
            |found: &&Failure| found.violation.finding.rule == rule && found.against.is_none();
        let failures: Vec<_> = failures.iter().filter(of_rule).take(2).collect();
        assert!(!failures.is_empty(), "{rule}");
        for failure in failures {
            assert!(breaks_its_rule(&real, failure), "{failure:?}");
        }
    }
}

#[test]
fn the_number_of_workers_changes_nothing() {
    let damaged = toolchain("reference+first-device-wins");
    let with_workers = |count| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(count)
            .build()
            .unwrap();
        pool.install(|| fuzz(&damaged, 3, 160))
    };
    let alone = with_workers(1);
    assert!(!alone.is_empty());
    assert_eq!(alone, with_workers(3));
}

#[rstest]
#[case("oneapi-2025.2")]
#[case("oneapi-2025.3~image-cut-at-comma+newest-targets")]
fn identify_recovers_a_built_in_toolchain(#[case] name: &str) {
    let identity = identify(&toolchain(name)).unwrap();
    assert_eq!(identity.model.name(), name);
    assert_eq!(identity.unexplained, []);
}

fn trace_with_devices(value: &str, model: OffloadModel) -> Trace {
    let step = ["-fsycl", "-fsycl-targets=spir64_gen", "-Xs", value, "a.cpp"];
    let scenario = Scenario::new("", [Step::from_iter(step)]).in_model(model);
    toolchain("reference").trace(&scenario).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// The GPU driver is the fourth party.
    #[test]
    fn each_gpu_that_ocloc_builds_finds_its_code(devices in device_list(), model in prop::sample::select(&[OffloadModel::Old, OffloadModel::New][..])) {
        let program = program::of_calls(&trace_with_devices(&format!("-device {devices}"), model), Ocloc::usual());
        let named = fwdcheck_ocloc::select_devices(Ocloc::usual(), &devices.to_string()).unwrap_or_default();
        for group in program.kernel_groups() {
            for gpu in named.iter().filter_map(|it| Gpu::built_as(*it)) {
                prop_assert_eq!(Launch::of(&program, &group, gpu).reason, fwdcheck_runtime::Reason::OwnCode, "{}", gpu);
            }
        }
    }

    /// Without the rules: ocloc builds the last `-device`, and what follows the device follows that one.
    #[test]
    fn driver_wrapper_and_ocloc_agree_that_the_last_device_wins(
        first in device_list(),
        last in device_list(),
        model in prop::sample::select(&[OffloadModel::Old, OffloadModel::New][..]),
    ) {
        let outcome = |value: String| {
            let trace = trace_with_devices(&value, model).forwarding();
            let mut builds = compile(Ocloc::usual(), &trace.jobs_of(&Tool::Ocloc).next()?.args).ok()?;
            // The first `-device` also decides whether the result is an archive.
            builds.iter_mut().for_each(|it| it.member = None);
            let mut jobs = trace.jobs;
            jobs.retain(|job| [Tool::LlvmLink, Tool::SyclPostLink].contains(&job.tool));
            Some((builds, jobs))
        };
        // The first `-device` decides whether ocloc takes a list at all, so it may refuse the pair.
        if let (Some(both), Some(alone)) =
            (outcome(format!("-device {first} -device {last}")), outcome(format!("-device {last}")))
        {
            prop_assert_eq!(both, alone);
        }
    }
}

fn scenario(steps: &[&str]) -> Scenario {
    Scenario::new("", steps.iter().map(|step| split_gnu(step)))
}

#[test]
fn two_targets_for_one_gpu_are_told_apart_by_how_often_an_option_is_given() {
    let flags = "-fsycl --offload-new-driver -fsycl-targets=spir64_gen,intel_gpu_dg1";
    let line = scenario(&[
        &format!(
            "{flags} -Xsycl-target-backend=intel_gpu_dg1 '-revision_id 3 -revision_id 3' -c a.cpp"
        ),
        &format!("{flags} -Xsycl-target-backend=spir64_gen '-device dg1' -Xs '-revision_id 3' a.o"),
    ]);
    assert_eq!(findings(&toolchain("reference"), &line), []);
}

#[test]
fn a_jit_image_keeps_its_libraries_in_a_device_link_of_several_targets() {
    let line = scenario(&[
        "-fsycl -fsycl-targets=spir64,intel_gpu_pvc -fsanitize=address -fsycl-link a.cpp",
    ]);
    let trace = toolchain("reference").trace(&line).unwrap();
    let program = program::of_calls(&trace, Ocloc::usual());
    let makings = program.images.iter().flat_map(|it| &it.making);
    let libraries = BTreeSet::from_iter(makings.map(|it| it.libraries.join(" ")));
    assert_eq!(
        Vec::from_iter(libraries),
        ["libsycl-asan", "libsycl-asan-pvc libsycl-native-bfloat16"]
    );
}

#[test]
fn an_amd_arch_in_a_jit_image_is_a_leak() {
    let line = scenario(&["-fsycl -fsycl-targets=amd_gpu_gfx90a,spir64 a.cpp"]);
    let found = findings(&toolchain("oneapi-2025.3"), &line);
    let found = Vec::from_iter(found.iter().map(|it| (it.rule, it.option.as_deref())));
    assert_eq!(found, [(Rule::Leaked, Some("--offload-arch=gfx90a"))]);
}

/// Two steppings of one GPU, and a finished object whose `-device` the link overrides.
#[rstest]
#[case(&["-fsycl -fsycl-targets=intel_gpu_pvc,spir64_gen -Xsycl-target-backend=spir64_gen '-device pvc-xt-a0' a.cpp"])]
#[case(&[
    "-fsycl --offload-new-driver -fsycl-targets=spir64_gen -Xs '-device dg1' -fno-sycl-rdc -c a.cpp -o a.o",
    "-fsycl --offload-new-driver -fsycl-targets=spir64_gen -Xs '-device pvc' a.o",
])]
fn contrary_flags_are_not_the_toolchains_fault(#[case] steps: &[&str]) {
    let found = findings(&toolchain("reference"), &scenario(steps));
    let wrong = found.iter().find(|it| it.rule == Rule::WrongImage).unwrap();
    assert_eq!(wrong.detail, Detail::ContraryFlags);
}
