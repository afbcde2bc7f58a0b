//! Files that are damaged, hostile, or no SYCL binaries.

use fwdcheck_rules::wanted::WantedDevices;
use predicates::prelude::*;
use predicates::str::contains;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::fixture::{Image, PVC, archive, compressed, jit};
use super::{inspect, zip};
use crate::support::{Printed, Project};

fn sample(folder: &Project, flags: &str) -> Vec<u8> {
    let fat = folder.aot(&[(PVC, "-DA"), (PVC, "")], &["A"]);
    let images = [fat.clone(), compressed(fat), jit("-DJ", &["A"])];
    folder.link("app", flags, &images)
}

#[test]
fn a_file_without_sycl_code_is_no_pass() {
    let folder = Project::spaced();
    folder.library("host", &[]);
    folder.write("empty/notes.txt", "text");
    for name in ["host", "empty"] {
        inspect(&folder, name)
            .code(1)
            .stdout(contains("it holds no SYCL device code"));
    }
    inspect(&folder, "empty/notes.txt")
        .code(2)
        .stderr(contains("empty/notes.txt: not a program"));
    inspect(&folder, "gone")
        .code(2)
        .stderr(contains("gone: No such file"));
    folder.execute("mkfifo", "pipe");
    inspect(&folder, "pipe").code(2).stderr(contains("a pipe"));
}

#[test]
fn a_damaged_file_is_named_and_the_others_are_still_shown() {
    let folder = Project::spaced();
    let whole = folder.library("d/good.so", &[jit("", &["A"])]);
    folder.write("d/cut.so", &whole[..whole.len() / 2]);
    inspect(&folder, "d")
        .code(2)
        .stderr(contains("d/cut.so: truncated or damaged"))
        .stdout(contains("d/good.so").and(contains("1 file not judged")));

    let wheel = zip(&[("k.so", &whole)]);
    folder.write("cut.whl", &wheel[..wheel.len() - 30]);
    inspect(&folder, "cut.whl")
        .code(2)
        .stderr(contains("truncated or damaged"));
}

#[test]
fn a_damaged_image_is_named_by_its_place() {
    let folder = Project::spaced();
    let mut cut = compressed(folder.aot(&[(PVC, "")], &["A"]));
    cut.code.truncate(cut.code.len() - 9);
    folder.library("app", &[jit("", &["A"]), cut]);
    inspect(&folder, "app").code(2).stderr(contains(
        "app: image 2 (spir64_gen): truncated or damaged: cannot unpack",
    ));
}

#[test]
fn an_image_of_an_unknown_layout_does_not_vanish() {
    let folder = Project::spaced();
    let unknown = Image {
        version: 300,
        ..jit("", &["B"])
    };
    folder.library("app", &[jit("", &["A"]), unknown]);
    inspect(&folder, "app")
        .code(2)
        .stderr(contains("lists 2 images, and number 2 has no descriptor"));
}

#[test]
fn deep_nesting_and_bombs_are_refused() {
    let folder = Project::spaced();
    let object = sample(&folder, "-c");
    folder.write(
        "deep.a",
        (0..9).fold(object.clone(), |inner, _| archive(&[("x", &inner)])),
    );
    folder.write(
        "deep.zip",
        (0..9).fold(object, |inner, _| zip(&[("x", &inner)])),
    );
    for name in ["deep.a", "deep.zip"] {
        inspect(&folder, name)
            .code(2)
            .stderr(contains("may nest 8 deep"));
    }
    // A frame that declares a terabyte.
    let code = [
        &[0x28, 0xb5, 0x2f, 0xfd, 0xc0, 0][..],
        &(1u64 << 40).to_le_bytes(),
        &[0; 8],
    ]
    .concat();
    let bomb = Image {
        target: "spir64_gen",
        code,
        ..Image::default()
    };
    folder.library("bomb", &[bomb]);
    inspect(&folder, "bomb")
        .code(2)
        .stderr(contains("may unpack to 256 MiB"));
}

#[test]
fn a_binarys_text_cannot_steer_the_terminal() {
    let folder = Project::spaced();
    folder.library("app", &[jit("=-D\u{1b}]0;x\u{7}\n::error::forged", &["A"])]);
    let text = inspect(&folder, "app --details").printed();
    assert!(text.contains(r"\u{1b}]0;x"), "{text}");
    assert!(
        !text.lines().any(|line| line.trim().starts_with("::")),
        "{text}"
    );
}

#[test]
fn no_truncation_loses_images_in_silence() {
    let whole = sample(&Project::spaced(), "-shared");
    for len in (0..whole.len()).step_by(61) {
        assert!(fwdcheck_binary::read_bytes(&whole[..len]).is_err(), "{len}");
    }
}

#[test]
fn no_changed_bytes_cause_a_panic() {
    let folder = Project::spaced();
    for whole in [
        sample(&folder, "-shared -s -Wl,-z,noseparate-code"),
        sample(&folder, "-c"),
    ] {
        let config = Config {
            cases: 1000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        };
        let changes = prop::collection::vec(
            (0..whole.len(), prop_oneof![any::<u8>(), Just(0xff)]),
            1..24,
        );
        let read = TestRunner::new(config).run(&changes, |changes| {
            let mut bytes = whole.clone();
            changes.into_iter().for_each(|(at, byte)| bytes[at] = byte);
            if let Ok(binary) = fwdcheck_binary::read_bytes(bytes) {
                fwdcheck_diagnose::inspect::findings(&binary, WantedDevices::NONE);
            }
            Ok(())
        });
        read.unwrap();
    }
}
