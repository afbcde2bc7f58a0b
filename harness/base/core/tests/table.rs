//! The table is sound, and the parse settles contests between flags as icpx 2025.3 does.

use std::collections::HashSet;

use fwdcheck_core::flags::Switch::{Debug, NoOptimisation};
use fwdcheck_core::flags::words::split_gnu;
use fwdcheck_core::flags::{Arity, Flag, Invocation, Meaning, Switch, Syntax, TABLE};
use rstest::rstest;

#[test]
fn no_spelling_is_hidden_by_another_row() {
    let mut seen = HashSet::new();
    for row in TABLE {
        let is_prefix = matches!(row.arity, Arity::Joined | Arity::JoinedAndSeparate);
        for (spelling, _) in row.spellings() {
            assert!(
                seen.insert((spelling, is_prefix)),
                "{spelling} stands twice"
            );
        }
    }
}

#[test]
fn each_row_that_can_be_judged_has_examples_of_itself() {
    use Meaning::{Configuration, Unknown, Unmodelled};
    for row in TABLE
        .iter()
        .filter(|row| !matches!(row.meaning, Unmodelled | Unknown | Configuration))
    {
        let examples = row.examples();
        assert!(!examples.is_empty(), "{} has no values", row.name());
        for args in &examples {
            let flag = Syntax::Gnu
                .flag(&args[0], args.get(1).map(String::as_str))
                .unwrap();
            assert!(
                flag.row == row && !flag.lacks_value(),
                "{args:?} is read as {flag:?}"
            );
        }
    }
}

#[rstest]
#[case("-debug all -O0", &[NoOptimisation, Debug])]
#[case("-debug a.cpp", &[Debug])]
#[case("-debug all -g0", &[])]
#[case("-debug all -debug none", &[])]
#[case("-g -debug none", &[Debug])]
#[case("-g0 -debug parallel", &[Debug])]
#[case("-gdbx", &[Debug])]
#[case("-gsplit-dwarf -gcc-toolchain x", &[])]
#[case("-O0 -fast", &[])]
#[case("-fast -O0", &[NoOptimisation])]
#[case("-fprofile-sample-generate=max-fidelity -O2", &[NoOptimisation])]
#[case("-O0 -fprofile-sample-generate=none", &[NoOptimisation])]
#[case("-g -Xarch_device -g0", &[])]
#[case("-g -Xarch_host -g0", &[Debug])]
#[case("-Xs -g -D -O0", &[])]
#[case("--driver-mode=cl /Od /Z7", &[NoOptimisation, Debug])]
#[case("--driver-mode=cl /Od /Ob2 /Oi /clang:-gline-tables-only /link /O2", &[NoOptimisation, Debug])]
fn switches(#[case] line: &str, #[case] expected: &[Switch]) {
    let step = split_gnu(line);
    let on: Vec<_> = Invocation::parse(&step)
        .switches()
        .iter()
        .map(|it| it.0)
        .collect();
    assert_eq!(on, expected);
}

#[rstest]
#[case("-Xs a.o -Xsycl-target-backend=spir64 b.cpp -MF c.o -c src/d.cpp -Xsfoo pvc", &["src/d.cpp", "pvc"], "d.o")]
#[case("-debug all -debug a.cpp -object-file-name=x -ob", &["a.cpp"], "b")]
#[case("--driver-mode=cl /MT /a.cpp /I /inc /openmp /src/b.obj /Tpc.txt /Fe:x.exe", &["/a.cpp", "/src/b.obj", "c.txt"], "x.exe")]
#[case("--driver-mode=cl /c /FI/inc/pre.cpp a.cpp /Fo/out/a.obj", &["a.cpp"], "/out/a.obj")]
fn values_are_not_inputs(#[case] line: &str, #[case] inputs: &[&str], #[case] output: &str) {
    let step = split_gnu(line);
    let files = Invocation::parse(&step).files;
    assert_eq!(
        files.inputs.iter().map(|it| it.path).collect::<Vec<_>>(),
        inputs
    );
    assert_eq!(files.outputs(), [output]);
}

#[rstest]
#[case("-fsycl-target=intel_gpu_pvc", Some("-fsycl-targets=intel_gpu_pvc"))]
#[case("-ftarget-compile-fas", Some("-ftarget-compile-fast"))]
#[case("-Xsycl-target-backen", Some("-Xsycl-target-backend"))]
#[case("-fsycl-something-new", None)]
fn a_slip_gets_a_suggestion(#[case] typed: &str, #[case] expected: Option<&str>) {
    assert_eq!(
        Flag::alone(typed).unwrap().suggestion(2).as_deref(),
        expected
    );
}
