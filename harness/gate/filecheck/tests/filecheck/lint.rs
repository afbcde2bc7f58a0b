//! Dead directives.

use fwdcheck_filecheck::lint;
use rstest::rstest;

use crate::options;

fn lints(line: &str) -> Vec<String> {
    let runs = [options(&[]), options(&["--check-prefixes=PVC,CHK-OLD1"])];
    let lints = lint(&format!("// CHECK: a\r\n{line}\r\n"), &runs);
    assert!(lints.iter().all(|lint| lint.line == 2));
    lints.iter().map(ToString::to_string).collect()
}

#[rustfmt::skip]
#[rstest]
#[case("// CHECK-NXET: a", "`CHECK-NXET:` is not a directive: did you mean `CHECK-NEXT:`?")]
#[case("# CHECK_NOT: a", "`CHECK_NOT:` is not a directive: did you mean `CHECK-NOT:`?")]
#[case("CHECKNEXT: a", "`CHECKNEXT:` is not a directive: did you mean `CHECK-NEXT:`?")]
#[case("; PVC-dag: a", "`PVC-dag:` is not a directive: did you mean `PVC-DAG:`?")]
#[case("// CHECK-COUNT2: a", "`CHECK-COUNT2:` is not a directive: did you mean `CHECK-COUNT-2:`?")]
#[case("// CHECK{LITERL}: a", "`CHECK{LITERL}:` is not a directive: did you mean `CHECK{LITERAL}:`?")]
#[case("// CHECK{RAW}: a", "`CHECK{RAW}:` has an unknown modifier")]
#[case("// CHECK-ABSENT: a", "`CHECK-ABSENT:` needs FileCheck's `--extensions`")]
#[case("// CHEKC: a", "no run enables the prefix `CHEKC`: did you mean `CHECK:`?")]
#[case("// check-same: a", "no run enables the prefix `check`: did you mean `CHECK-SAME:`?")]
#[case("// CHECK-NEXT some words", "`CHECK-NEXT` lacks its colon: did you mean `CHECK-NEXT:`?")]
#[case("// CHECK \"-device\"", "`CHECK` lacks its colon: did you mean `CHECK:`?")]
#[case("// PVC : a", "`PVC` lacks its colon: did you mean `PVC:`?")]
#[case("// CHECK; a", "`CHECK` lacks its colon: did you mean `CHECK:`?")]
#[case("// CHECK-DG1: a", "no run enables the prefix `CHECK-DG1`")]
#[case("// CHK-OLD2: a", "no run enables the prefix `CHK-OLD2`")]
#[case("// DG1-NOT: a", "no run enables the prefix `DG1`")]
fn reports(#[case] line: &str, #[case] expected: &str) {
    assert_eq!(lints(line), [expected]);
}

#[rstest]
#[case("// PVC-COUNT-2{LITERAL}: CHEKC: a")]
#[case("// CHK-OLD1-NEXT: a")]
#[case("// COM: CHECK-NXET: a")]
#[case("// RUN: FileCheck %s")]
#[case("// NOTE: a")]
#[case("// MATRIX: a")]
#[case("// Check: the device")]
#[case("// CHECK lines follow")]
#[case("// PVC is the default")]
#[case("// PVC (12.60.7) is the default")]
#[case("// PVC")]
#[case("  CHECK(x == 1);")]
#[case("  CHECK::run();")]
#[case("public:")]
fn leaves_alone(#[case] line: &str) {
    assert_eq!(lints(line), [""; 0]);
}
