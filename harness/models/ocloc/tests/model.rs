//! The model against recordings of the real releases, and what no recording shows.

use std::path::Path;

use fwdcheck_core::devices::OclocRelease;
use fwdcheck_core::words;
use fwdcheck_ocloc::{Answer, Ocloc, Refusal, compile, known_options, select_devices};
use fwdcheck_system::input;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rstest::rstest;
use serde::Deserialize;

const NEW: OclocRelease = OclocRelease::V26_27;
const OLD: OclocRelease = OclocRelease::V22_43;

#[derive(Deserialize)]
struct Recorded {
    id: String,
    args: Vec<String>,
    #[serde(flatten)]
    answer: Answer,
}

fn recording(release: OclocRelease) -> Vec<Recorded> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("recordings");
    input::read_json_lines(&folder.join(format!("ocloc-{release}.jsonl"))).unwrap()
}

#[rstest]
fn equals_the_recording(#[values(NEW, OLD)] release: OclocRelease) {
    for Recorded { id, args, answer } in recording(release) {
        let model = Answer::from(compile(Ocloc::model(release), &args));
        assert!(
            model.agrees_with(&answer),
            "{id}: {args:?}\nreal:  {answer:?}\nmodel: {model:?}"
        );
    }
}

#[rstest]
fn the_recording_has_every_name_and_option(#[values(NEW, OLD)] release: OclocRelease) {
    let catalogue = release.catalogue();
    let recording = recording(release);
    let recorded: Vec<_> = recording
        .iter()
        .flat_map(|call| &call.args)
        .map(String::as_str)
        .collect();
    let missing: Vec<_> = known_options(Ocloc::model(release))
        .chain(
            catalogue
                .devices()
                .iter()
                .flat_map(|device| device.all_names()),
        )
        .chain(catalogue.groups().iter().map(|group| group.name.as_str()))
        .chain(catalogue.products().map(|product| product.name()))
        .filter(|name| !recorded.contains(name))
        .collect();
    assert_eq!(missing, [""; 0]);
}

#[rstest]
#[case::last_device(NEW, "-device pvc -device dg1", "12.10.0[]")]
#[case::first_device_decides_fat(
    NEW,
    "-device dg1 -device pvc,dg1",
    "Could not determine device target: pvc,dg1."
)]
#[case::options_are_joined(NEW, "-device pvc -options -DA -options -DB", "12.60.7[-DA -DB]")]
#[case::last_options_win(OLD, "-device pvc -options -DA -options -DB", "12.60.7[-DB]")]
#[case::split_options(NEW, "-device pvc -options -DA -DB", "Invalid option (arg 11): -DB")]
#[case::own_files(
    NEW,
    "compile -file a.spv -spirv_input -DB",
    "Invalid option (arg 5): -DB"
)]
#[case::repeat_builds_once(NEW, "-device pvc,pvc", "12.60.7[]")]
#[case::repeat_builds_twice(OLD, "-device pvc,pvc", "12.60.7[] 12.60.7[]")]
#[case::list_is_not_folded(
    NEW,
    "-device acm_g12,pvc",
    "Failed to parse target : acmg12 - invalid device:"
)]
#[case::key_is_text(NEW, "-device PVC -device_options pvc -DA", "12.60.7[]")]
#[case::version_key_reaches_all(NEW, "-device PVC -device_options 12.60.7 -DA", "12.60.7[-DA]")]
#[case::key_of_another_stepping(NEW, "-device 0x0BD5 -device_options pvc -DA", "12.60.3[-DA]")]
#[case::id_is_no_key(
    NEW,
    "-device pvc -device_options 0x0BD5 -DA",
    "Error: Invalid device in -device_options: 0x0BD5"
)]
#[case::no_device_options(
    OLD,
    "-device pvc -device_options pvc -DA",
    "Invalid option (arg 9): -device_options"
)]
#[case::revision(NEW, "-device pvc -revision_id 0x2f", "12.60.7[]")]
#[case::missing_value_in_fat(NEW, "-device pvc, -options", "12.60.7[-exclude_ir]")]
#[case::vector_compiler(
    NEW,
    "-device pvc -options '-vc-codegen -x -y -z'",
    "invalid api option: -z"
)]
fn builds_or_refuses(#[case] release: OclocRelease, #[case] line: &str, #[case] expected: &str) {
    let summary = match compile(Ocloc::model(release), &words::split_gnu(line)) {
        Ok(builds) => {
            let builds: Vec<_> = builds
                .iter()
                .map(|build| format!("{}[{}]", build.ip, build.options))
                .collect();
            builds.join(" ")
        }
        Err(refusal) => refusal.to_string(),
    };
    assert_eq!(summary, expected);
}

#[test]
fn settings_have_one_spelling_and_order() {
    let build = |line| {
        compile(Ocloc::model(NEW), &words::split_gnu(line))
            .unwrap()
            .remove(0)
    };
    let plain = build("-device pvc -32 -revision_id 3 -internal_options '-a -b'");
    let settings: Vec<_> = plain.settings.iter().map(ToString::to_string).collect();
    assert_eq!(settings, ["-32", "-revision_id 3"]);
    assert_eq!(plain.internal_options, "-a -b");
    let wordy = "-revision_id 5 -internal_options -a -revision_id 0x3 -m32 -q --format zebin \
                 -heapless_mode enable -heapless_mode default -device pvc -internal_options -b";
    assert_eq!(build(wordy), plain);
}

#[rstest]
fn a_selection_is_what_gets_built(#[values(NEW, OLD)] release: OclocRelease) {
    for call in recording(release) {
        for value in call.args.iter().filter(|arg| !arg.is_empty()) {
            let built = compile(Ocloc::model(release), &["-device", value]);
            let built = built.map(|builds| builds.iter().map(|build| build.ip).collect());
            assert_eq!(
                select_devices(Ocloc::model(release), value),
                built,
                "{value}"
            );
        }
    }
}

#[test]
fn lists_that_multiply_are_refused() {
    let many = "PVC,".repeat(1_000_000);
    let some = "PVC,".repeat(1000);
    let long = "-DA ".repeat(250_000);
    for args in [
        &["-device", &many][..],
        &["-device", &some, "-options", &long],
        &["-device", "PVC", "-device_options", &some, &long],
    ] {
        assert!(matches!(
            compile(Ocloc::model(NEW), args),
            Err(Refusal::Limit(_))
        ));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 1000, ..ProptestConfig::default() })]

    #[test]
    fn any_value_gives_known_devices_or_a_refusal(
        release in proptest::sample::select(&OclocRelease::ALL[..]),
        option in proptest::sample::select(&["-device", "-revision_id", "-config", "-options"][..]),
        value in "(pvc|xe|dg1|12|60|0x|_core|-vc-codegen|[-+0-9.,:*_x 'é]){0,6}",
    ) {
        for build in compile(Ocloc::model(release), &["-device", "dg1,pvc", option, &value]).unwrap_or_default() {
            prop_assert!(release.catalogue().by_ip(build.ip).is_some());
        }
    }
}
