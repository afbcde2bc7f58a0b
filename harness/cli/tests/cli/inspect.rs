//! `fwdcheck inspect`.

mod bad_input;
mod findings;
pub mod fixture;
mod folders;
mod gpu_code;
pub mod real_tools;

use std::io::Write;

use assert_cmd::assert::Assert;
use predicates::str::contains;
use rstest::rstest;
use serde_json::{Value, json};

use self::fixture::{DG1, Image, PVC, compressed, for_target, jit};
use crate::support::{Json, Printed, Project};

fn inspect(folder: &Project, args: &str) -> Assert {
    folder.fwdcheck(&format!("inspect {args}"))
}

fn records(folder: &Project, args: &str) -> Vec<Value> {
    folder.records(&format!("inspect {args}"))
}

/// `error[rule] subject` for each finding of all records.
fn findings(folder: &Project, args: &str) -> Vec<String> {
    let records = records(folder, args);
    assert!(!records.is_empty());
    let findings = records.iter().flat_map(|it| it["findings"].items());
    let line = |it: &Value| {
        let [severity, rule, subject] =
            ["severity", "rule", "subject"].map(|key| it[key].as_str().unwrap_or_default());
        format!("{severity}[{rule}] {subject}").trim().to_owned()
    };
    findings.map(line).collect()
}

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in members {
        zip.start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[rstest]
fn every_kind_of_link_gives_the_same_images(
    #[values("-shared -s", "-pie", "-no-pie -s", "-c", "-r")] flags: &str,
    #[values(2, 3)] version: u16,
) {
    let folder = Project::spaced();
    let fat = folder.aot(&[(PVC, "-DA -DB"), ([99, 1, 2], "-DA")], &["A", "B"]);
    let images = [compressed(fat), compressed(jit("-DJ", &["A", "B"]))];
    folder.link(
        "app",
        flags,
        &images.map(|image| Image { version, ..image }),
    );

    let [record] = &records(&folder, "app")[..] else {
        panic!()
    };
    let kernels = json!(["_ZTS1A", "_ZTS1B"]);
    let builds = json!([
        {"ip": "12.60.7", "device": "pvc", "options": "-DA -DB", "bytes": 0, "resources": []},
        {"ip": "99.1.2", "device": "99.1.2", "options": "-DA", "bytes": 0, "resources": []},
    ]);
    let fields = |image: &Value| {
        let mut image = image.clone();
        for build in image["builds"].as_array_mut().unwrap() {
            assert!(build["bytes"].take().as_u64() > Some(500));
            build["bytes"] = json!(0);
        }
        json!(
            [
                "target",
                "compile_options",
                "link_options",
                "kernels",
                "builds"
            ]
            .map(|key| &image[key])
        )
    };
    assert_eq!(
        Vec::from_iter(record["images"].items().iter().map(fields)),
        [
            json!(["spir64_gen", "", "", kernels, builds]),
            json!(["spir64", "-DJ", "", kernels, []])
        ]
    );
    assert_eq!(record["id"], "app");
    assert_eq!(record["findings"], json!([]));
}

#[test]
fn the_screen_tells_what_is_ready_and_what_falls_back() {
    let folder = Project::spaced();
    let needing_fp64 = |image| Image {
        needs_fp64: true,
        ..image
    };
    let images = [
        folder.aot(
            &[(DG1, "-DA"), (PVC, "-DA"), ([20, 1, 4], "-DB")],
            &["Float"],
        ),
        needing_fp64(folder.aot(&[(PVC, "-DA"), ([20, 1, 4], "-DB")], &["Double"])),
        jit("-DJ", &["Float"]),
    ];
    folder.library("libk.so", &images);
    insta::assert_snapshot!(
        "one_screen",
        inspect(&folder, "libk.so").success().printed()
    );
    inspect(&folder, "libk.so --details").stdout(contains(
        "image 2: spir64_gen, fat-archive, needs fp64
    built for pvc (12.60.7) -DA
    built for bmg-g21 (20.1.4) -DB
    kernel Double\n",
    ));
}

#[test]
fn many_files_and_option_sets_fit_one_screen() {
    let folder = Project::spaced();
    for file in 0..6 {
        let image = |n| {
            jit(
                format!("=-DF{file} -DN{n}").leak(),
                &[format!("K{n}").leak()],
            )
        };
        folder.library(
            &format!("lib/{file}.so"),
            &Vec::from_iter((0..40).map(image)),
        );
    }
    let text = inspect(&folder, "lib").code(1).printed();
    assert!(text.lines().count() <= 60, "{text}");
    assert!(text.contains("… and 3 files with other devices") && text.contains("6 errors"));
}

#[test]
fn a_folder_and_a_wheel_give_each_file_with_kernels_once() {
    let folder = Project::spaced();
    let library = folder.library("d/libk.so.1", &[jit("", &["A"])]);
    let host_only = folder.library("d/libhost.so", &[]);
    folder.link("d/k.o", "-c", &[jit("", &["A"])]);
    folder.write("d/MZ.txt", "MZ is how this text starts. ".repeat(9));
    std::os::unix::fs::symlink("libk.so.1", folder.path("d/libk.so")).unwrap();
    let members = [
        ("p/k.pyd", &library[..]),
        ("p/h.so", &host_only),
        ("p/a.py", b"pass"),
    ];
    folder.write("d/p.whl", zip(&members));

    let ids = |args| Vec::from_iter(records(&folder, args).iter().map(|it| it["id"].clone()));
    assert_eq!(ids("d"), ["d/libk.so.1", "d/p.whl/p/k.pyd"]);
    assert_eq!(ids("d/p.whl"), ["d/p.whl/p/k.pyd"]);
    inspect(&folder, "d")
        .success()
        .stdout(contains("2 other files without kernels; 1 object left out"));
}

#[rstest]
fn a_static_library_names_its_members(#[values("rcs", "rcsT")] mode: &str) {
    let folder = Project::spaced();
    folder.link("a.o", "-c", &[folder.aot(&[(PVC, "")], &["A"])]);
    folder.link("host.o", "-c", &[]);
    folder.execute("ar", &format!("{mode} libk.a a.o host.o"));
    let image = &records(&folder, "libk.a")[0]["images"][0];
    assert_eq!(image["member"], "a.o");
    assert_eq!(image["builds"][0]["device"], "pvc");
}

#[test]
fn two_builds_are_compared_by_kernel_and_device() {
    let folder = Project::spaced();
    let both = folder.aot(&[(DG1, "-DA"), (PVC, "-DA -DB")], &["A", "B"]);
    folder.library("old", &[both, jit("-DJ", &["A", "B"])]);
    let split = ["B", "A"]
        .map(|kernel| compressed(folder.aot(&[(PVC, "-DB -DA -DA"), (DG1, "-DA")], &[kernel])));
    folder.library(
        "respelt",
        &[&split[..], &[jit(" -DJ", &["B", "A"])]].concat(),
    );
    let images = [
        folder.aot(&[(PVC, "-DA -DB")], &["A", "B"]),
        for_target("intel_gpu_dg1", folder.aot(&[(DG1, "-DA -DB")], &["A"])),
    ];
    folder.library("new", &images);

    inspect(&folder, "old --against respelt")
        .success()
        .stdout(contains("same:"));
    inspect(&folder, "old --against new").code(1).stdout(
        "\
Problem: a device gets other code or options with the change
# before: old; after: new
changed: it builds before and after the change, with other devices or options
  - Iris Xe Max (dg1) is no longer built, for the kernel `B`
  - the JIT image is no longer built
  + Iris Xe Max (dg1) gains `-DB`, for the kernel `A`
",
    );
    let record = &records(&folder, "old --against new")[0];
    assert_eq!([&record["id"], &record["verdict"]], ["old", "changed"]);
    let change = ["kind", "device", "option", "kernels"].map(|key| &record["changes"][2][key]);
    assert_eq!(
        json!(change),
        json!(["option-gained", "dg1", "-DB", ["_ZTS1A"]])
    );
}

#[test]
fn a_namesake_does_not_hide_what_one_file_of_a_package_loses() {
    let folder = Project::spaced();
    let ready = [folder.aot(&[(PVC, "")], &["A"])];
    for name in ["old/a.so", "old/b.so", "new/a.so"] {
        folder.library(name, &ready);
    }
    folder.library("new/b.so", &[]);
    inspect(&folder, "old --against new")
        .code(1)
        .stdout(contains("# old/b.so\nchanged"));
}

#[test]
fn what_cannot_be_compared_is_not_the_same() {
    let folder = Project::spaced();
    folder.library("host", &[]);
    folder.library("unnamed", &[folder.aot(&[([0, 0, 0], "")], &["A"])]);
    for args in ["host --against host", "unnamed --against unnamed"] {
        inspect(&folder, args)
            .code(1)
            .stdout(contains("not judged"));
        assert_eq!(records(&folder, args)[0]["verdict"], "not-judged");
    }
}

#[test]
fn a_page_has_the_worst_file_first_and_keeps_markup_as_text() {
    let folder = Project::spaced();
    folder.library("fine", &[folder.aot(&[(PVC, "-D<b>x")], &["A"])]);
    folder.library("worse", &[folder.aot(&[(DG1, "")], &["A"])]);
    inspect(&folder, "fine worse --expect-device pvc --html p.html").code(1);
    let page = folder.read("p.html");
    assert!(page.find("<b>worse").unwrap() < page.find("<b>fine").unwrap());
    assert!(page.contains("-D&lt;b&gt;x") && page.contains("there is an error in"));
    inspect(&folder, "fine --against worse --html p.html").code(1);
    assert!(folder.read("p.html").contains("is no longer built"));
}
