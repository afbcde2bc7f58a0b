//! `ABSENT` and `{ARGS}`.

use rstest::rstest;

use crate::status;

const JOBS: &str = r#"ocloc "-device" "dg1" "-options" "-DA -DB" "-g"
ocloc "-device" "pvc" "-options" "-DS=\"\$x\"" "" "-o" "pvc.bin"
link "dg1.bin" "pvc.bin" "-n" "7"
"#;

#[rustfmt::skip]
#[rstest]
#[case::elsewhere("CHECK: \"pvc\"\nCHECK-ABSENT: -DA", 0)]
#[case::before_the_match("CHECK: -DB\nCHECK-ABSENT: dg1", 1)]
#[case::after_a_later_match("CHECK: dg1\nCHECK-ABSENT: -g\nCHECK-SAME: -DA", 1)]
#[case::past_a_not("CHECK: dg1\nCHECK-NOT: none\nCHECK-ABSENT: pvc\nCHECK-ABSENT: ocloc", 1)]
#[case::each_line_of_a_count("CHECK-COUNT-2: ocloc\nCHECK-ABSENT: pvc.bin", 1)]
#[case::own_line_of_each_dag("CHECK-DAG: \"pvc\"\nCHECK-ABSENT: dg1\nCHECK-DAG: \"dg1\"\nCHECK-ABSENT: pvc", 0)]
#[case::line_of_a_dag("CHECK-DAG: link\nCHECK-DAG: \"dg1\"\nCHECK-ABSENT: -g", 1)]
#[case::line_of_a_label("CHECK-LABEL: link\nCHECK-ABSENT: pvc", 1)]
#[case::first("CHECK-ABSENT: x\nCHECK: ocloc", 2)]
#[case::empty_at_the_end_of_the_file("CHECK: link\nCHECK-EMPTY:", 0)]
fn absent(#[case] check: &str, #[case] expected: u8) {
    assert_eq!(status(check, JOBS, &["--extensions"]), expected);
}

#[rustfmt::skip]
#[rstest]
#[case::quoted("CHECK{ARGS}: -options '-DA -DB'", 0)]
#[case::split("CHECK{ARGS}: -options -DA -DB", 1)]
#[case::part_of_an_argument("CHECK{ARGS}: -DA", 1)]
#[case::not_consecutive("CHECK{ARGS}: ocloc dg1", 1)]
#[case::gaps("CHECK{ARGS}: ocloc ... pvc ... -o pvc.bin", 0)]
#[case::empty_gap("CHECK{ARGS}: ocloc ... -device", 0)]
#[case::gap_stays_in_its_command("CHECK{ARGS}: dg1 ... -o", 1)]
#[case::quoted_dots_are_text("CHECK{ARGS}: ocloc '...' dg1", 1)]
#[case::escapes(r#"CHECK{ARGS}: '-DS="$x"' '' -o"#, 0)]
#[case::shell_escapes(r#"CHECK{ARGS}: "-DS=\""\$x\""#, 0)]
#[case::regex("CHECK{ARGS}: -device {{pvc|bmg}} -options -DS{{.*}}", 0)]
#[case::regex_stays_in_its_argument("CHECK{ARGS}: -device{{.*}}-g", 1)]
#[case::regex_covers_its_argument("CHECK{ARGS}: {{pv}}", 1)]
#[case::variable("CHECK{ARGS}: -o [[OUT:.*]]\nCHECK-NEXT{ARGS}: link ... [[OUT]] -n [[#6+1]]", 0)]
#[case::variable_of_an_earlier_argument("CHECK{ARGS}: [[D:[a-z]+]] ... -o [[D]].bin", 0)]
#[case::undefined_variable("CHECK-NOT{ARGS}: none [[X]]", 1)]
#[case::literal("CHECK{ARGS,LITERAL}: {{.*}}", 1)]
#[case::same("CHECK{ARGS}: dg1\nCHECK-SAME{ARGS}: -g", 0)]
#[case::same_on_another_line("CHECK{ARGS}: dg1\nCHECK-SAME{ARGS}: -o", 1)]
#[case::rest_of_an_argument("CHECK: -DA\nCHECK{ARGS}: -DB", 1)]
#[case::not("CHECK{ARGS}: link\nCHECK-NOT{ARGS}: pvc", 0)]
#[case::count("CHECK-COUNT-2{ARGS}: pvc.bin", 0)]
#[case::count_too_high("CHECK-COUNT-2{ARGS}: pvc", 1)]
#[case::dag("CHECK-DAG{ARGS}: -device pvc\nCHECK-DAG{ARGS}: -device dg1", 0)]
#[case::dag_overlap("CHECK-DAG{ARGS}: -device pvc\nCHECK-DAG{ARGS}: pvc", 1)]
#[case::absent("CHECK{ARGS}: -o\nCHECK-ABSENT{ARGS}: pvc", 1)]
#[case::absent_but_for_a_part("CHECK{ARGS}: link\nCHECK-ABSENT{ARGS}: pvc", 0)]
#[case::open_quote("CHECK{ARGS}: '-DA", 2)]
#[case::only_a_gap("CHECK{ARGS}: ...", 2)]
fn arguments(#[case] check: &str, #[case] expected: u8) {
    assert_eq!(status(check, JOBS, &["--extensions"]), expected);
}

#[rstest]
#[case("--match-full-lines", "CHECK{ARGS}: link ... 7", 0)]
#[case("--match-full-lines", "CHECK{ARGS}: link ...", 0)]
#[case("--match-full-lines", "CHECK{ARGS}: link ... -n", 1)]
#[case("--match-full-lines", "CHECK{ARGS}: -n 7", 1)]
#[case("--ignore-case", "CHECK{ARGS}: PVC -OPTIONS", 0)]
#[case("--implicit-check-not={{", "CHECK: link", 2)]
fn with_flags(#[case] flag: &str, #[case] check: &str, #[case] expected: u8) {
    assert_eq!(status(check, JOBS, &["--extensions", flag]), expected);
}
