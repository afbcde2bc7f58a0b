use fwdcheck_ocloc::Ocloc;
use fwdcheck_rules::{ChangeKind, Verdict, changes, program};
use rstest::rstest;

use crate::{compare, trace};

#[rstest]
#[case::respelt("ocloc -device dg1,rkl", "ocloc -device RKL; ocloc -device 12.10.0")]
#[case::reordered(
    "ocloc -device dg1 -options '-DA -DB'",
    "ocloc -options -DB -options -DA -device dg1"
)]
#[case::repeated("opencl-aot -march=avx2", "opencl-aot -march=avx2 -march=avx2")]
#[case::quieter("ocloc -device dg1", "ocloc -device dg1 -q")]
#[case::for_another_device("ocloc -device dg1", "ocloc -device dg1 -device_options pvc -DA")]
#[case::embedded(
    "offload-wrapper -compile-opts=-DA -target=spir64",
    "jit-image -compile-opts=-DA -target=spir64"
)]
fn is_the_same(#[case] old: &str, #[case] new: &str) {
    let comparison = compare(&trace(old), &trace(new));
    assert_eq!(
        (comparison.verdict, comparison.changes),
        (Verdict::Same, vec![])
    );
}

#[rstest]
#[case(
    "ocloc -device dg1,pvc",
    "ocloc -device pvc; ocloc -device pvc",
    "changed: Iris Xe Max (dg1) is no longer built"
)]
#[case(
    "ocloc -device dg1",
    "ocloc -device dg1,rkl",
    "changed: Rocket Lake (rkl) is now built too"
)]
#[case(
    "ocloc -device dg1 -options -DA",
    "ocloc -device dg1 -internal_options -DA",
    "changed: Iris Xe Max (dg1) loses `-DA`; Iris Xe Max (dg1) gains the internal option `-DA`"
)]
#[case(
    "ocloc -device dg1",
    "ocloc -device dg1; ocloc -device dg1 -exclude_ir",
    "changed: Iris Xe Max (dg1) gains `-exclude_ir`"
)]
#[case(
    "opencl-aot -march=avx -march=avx2",
    "opencl-aot -march=avx2 -march=avx",
    "changed: the CPU now gets `-march=avx` last, so that it overrides `-march=avx2`"
)]
#[case(
    "llvm-spirv -x; ocloc -device dg1",
    "llvm-spirv; ocloc -device dg1",
    "changed: Iris Xe Max (dg1) loses the translator option `-x`"
)]
#[case(
    "jit-image -link-opts=-DL -target=spir64",
    "jit-image -target=spir64",
    "changed: the JIT image loses the link option `-DL`"
)]
#[case(
    "ocloc -device dg1",
    "ocloc",
    "fails: the build fails after the change: ocloc: Error: Device name missing"
)]
#[case(
    "ocloc",
    "ocloc -device dg1",
    "old-fails: the build fails before the change: ocloc: Error: Device name missing"
)]
fn differs(#[case] old: &str, #[case] new: &str, #[case] expected: &str) {
    let comparison = compare(&trace(old), &trace(new));
    let messages: Vec<_> = comparison
        .changes
        .into_iter()
        .map(|it| it.message)
        .collect();
    assert_eq!(
        format!("{}: {}", comparison.verdict, messages.join("; ")),
        expected
    );
}

#[test]
fn both_fail_with_each_reason() {
    let comparison = compare(&trace("ocloc"), &trace("ocloc"));
    let kinds: Vec<_> = comparison.changes.iter().map(|it| it.kind).collect();
    assert_eq!(comparison.verdict, Verdict::BothFail);
    assert_eq!(kinds, [ChangeKind::NewFails, ChangeKind::OldFails]);
}

#[test]
fn libraries_and_filtering_change_a_delivery_but_no_verdict() {
    let old = trace(
        "llvm-link libsycl-asan.bc; sycl-post-link -o intel_gpu_dg1,<tmp>; ocloc -device dg1",
    );
    let new = trace("ocloc -device dg1");
    assert_eq!(compare(&old, &new).verdict, Verdict::Same);
    let [old, new] = [old, new].map(|trace| program::of_calls(&trace, Ocloc::usual()));
    let kinds: Vec<_> = changes(&old, &new).iter().map(|it| it.kind).collect();
    assert_eq!(kinds, [ChangeKind::Library, ChangeKind::PostLinkTarget]);
}
