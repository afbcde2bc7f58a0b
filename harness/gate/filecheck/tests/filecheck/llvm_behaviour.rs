//! Cases with the exit status of LLVM 22's FileCheck. With `FWDCHECK_LLVM_BIN` set, each status is
//! confirmed against the real program as well.

use rstest::rstest;

use crate::differential::llvm_status;
use crate::status;

#[track_caller]
fn assert_status(check: &str, input: &str, flags: &str, expected: u8) {
    let flags: Vec<&str> = flags.split_whitespace().collect();
    assert_eq!(status(check, input, &flags), expected);
    if std::env::var_os("FWDCHECK_LLVM_BIN").is_some() {
        let real = llvm_status(check, input, &flags, 60);
        assert_eq!(real, Some(expected), "LLVM differs");
    }
}

#[rustfmt::skip]
#[rstest]
#[case::plain_in_order("CHECK: a\nCHECK: b\n", "a b", "", 0)]
#[case::plain_out_of_order("CHECK: b\nCHECK: a\n", "a b", "", 1)]
#[case::next("CHECK: a\nCHECK-NEXT: b\n", "a\nb\n", "", 0)]
#[case::next_takes_the_first_match_only("CHECK: a\nCHECK-NEXT: b\n", "a b\nb\n", "", 1)]
#[case::next_after_a_lone_cr("CHECK: a\nCHECK-NEXT: b\n", "a\rb\n", "", 0)]
#[case::next_cannot_be_first("CHECK-DAG: a\nCHECK-NEXT: b\n", "a\nb\n", "", 2)]
#[case::same("CHECK: a\nCHECK-SAME: b\n", "a\nb\n", "", 1)]
#[case::not_covers_only_the_gap("CHECK: a\nCHECK-NOT: x\nCHECK: b\n", "x a b x", "", 0)]
#[case::not_at_the_end("CHECK: a\nCHECK-NOT: x\n", "a\nx", "", 1)]
#[case::not_with_an_undefined_variable("CHECK-NOT: [[V]]\n", "a", "", 1)]
#[case::equal_dags_need_two_matches("CHECK-DAG: a\nCHECK-DAG: a\n", "a", "", 1)]
#[case::equal_dags_may_overlap_on_request("CHECK-DAG: a\nCHECK-DAG: a\n", "a", "--allow-deprecated-dag-overlap", 0)]
#[case::dags_in_any_order("CHECK-DAG: b\nCHECK-DAG: a\nCHECK-DAG: b\n", "a b b", "", 0)]
#[case::not_orders_dag_groups("CHECK-DAG: b\nCHECK-NOT: x\nCHECK-DAG: a\n", "a b", "", 1)]
#[case::count_is_a_minimum("CHECK-COUNT-2: a\n", "a a a", "", 0)]
#[case::count_too_high("CHECK-COUNT-4: a\n", "a a a", "", 1)]
#[case::count_zero("CHECK-COUNT-0: a\n", "a", "", 2)]
#[case::count_too_large("CHECK-COUNT-2147483648: a\n", "a", "", 2)]
#[case::label_bounds_a_block("CHECK-LABEL: f\nCHECK: x\nCHECK-LABEL: g\n", "f g x", "", 1)]
#[case::label_with_a_variable("CHECK-LABEL: [[V:f]]\n", "f", "", 2)]
#[case::empty("CHECK: a\nCHECK-EMPTY:\nCHECK-NEXT: b\n", "a\n\nb\n", "", 0)]
#[case::empty_at_the_end_of_input("CHECK: a\nCHECK-EMPTY:\n", "a\n", "", 0)]
#[case::empty_without_a_final_newline("CHECK: a\nCHECK-EMPTY:", "a\n\n", "", 2)]
#[case::literal("CHECK{LITERAL}: [[a]] {{b}}\n", "[[a]] {{b}}", "", 0)]
#[case::comment_hides_a_directive("COM: CHECK: x\nRUN: CHECK: y\nCHECK: a\n", "a", "", 0)]
#[case::prefix_inside_a_word("XCHECK: x\nMY-CHECK: y\nCHECK: a\n", "a", "", 0)]
#[case::underscore("CHECK_NOT: x\nCHECK: a\n", "a", "", 2)]
#[case::not_with_another_suffix("CHECK: a\nCHECK-NEXT-NOT: x\n", "a", "", 2)]
#[case::extensions_are_text_by_default("CHECK: a\nCHECK-ABSENT: a\nCHECK{ARGS}: x\n", "a", "", 0)]
#[case::crlf_and_byte_order_mark("\u{feff}CHECK: a{{$}}\r\nCHECK-NEXT: b\r\n", "\u{feff}a\r\nb\r\n", "", 0)]
#[case::blanks_collapse("CHECK: a  b\n", "a\t b", "", 0)]
#[case::no_directive("nothing\n", "a", "", 2)]
#[case::empty_input("CHECK-NOT: a\n", "", "", 2)]
fn directives(#[case] check: &str, #[case] input: &str, #[case] flags: &str, #[case] expected: u8) {
    assert_status(check, input, flags, expected);
}

#[rustfmt::skip]
#[rstest]
#[case::gap_is_greedy("CHECK: a{{.*}}b\nCHECK: b\n", "a b b", "", 1)]
#[case::gap_stays_on_its_line("CHECK: a{{.*}}b\n", "a\nb", "", 1)]
#[case::gap_on_a_later_line("CHECK: a{{.*}}bb{{.*}}c\nCHECK-NEXT: d\n", "bb a c\na bb c\nd", "", 0)]
#[case::longest_alternative("CHECK: {{a|ab}}\nCHECK: b\n", "ab", "", 1)]
#[case::longest_capture("CHECK: [[V:a|ab]]{{.*}}\nCHECK: <[[V]]>\n", "abc\n<ab>", "", 0)]
#[case::earlier_capture_comes_first("CHECK: [[A:.*]] [[B:.*]]\nCHECK: <[[B]]>\n", "x y z\n<z>", "", 0)]
#[case::negated_set_stops_at_a_newline("CHECK: a{{[^x]}}b\n", "a\nb", "", 1)]
#[case::space_class_crosses_a_newline("CHECK: a{{[[:space:]]+}}b\n", "x\na\n\nb", "", 0)]
#[case::no_digit_escape("CHECK: {{\\d}}\n", "1", "", 1)]
#[case::caret_where_the_last_match_ends("CHECK: a\nCHECK: {{^}}b\n", "ab", "", 0)]
#[case::backslash_in_brackets("CHECK: {{[/\\]}}\n", "\\", "", 0)]
#[case::bracket_in_brackets("CHECK: {{[^[]}}\n", "[", "", 1)]
#[case::lone_brace("CHECK: {{a{}}\n", "a{", "", 0)]
#[case::regex_ends_at_the_first_braces("CHECK: {{a{2}}}\n", "aa", "", 2)]
#[case::word_bounds("CHECK: {{[[:<:]]a[[:>:]]}}\n", "ab ba", "", 1)]
#[case::empty_alternative("CHECK: {{a|}}\n", "a", "", 2)]
#[case::lazy_repeat("CHECK: {{a*?}}\n", "a", "", 2)]
#[case::use_on_the_defining_line("CHECK: [[V:[a-z]+]]=[[V]];\n", "ab=b;", "", 0)]
#[case::use_on_the_defining_line_differs("CHECK: [[V:[a-z]+]]=[[V]];\n", "ab=a;", "", 1)]
#[case::back_reference_past_nine_groups("CHECK: {{(a)(a)(a)(a)(a)(a)(a)(a)(a)}}[[V:b]][[V]]\n", "aaaaaaaaabb", "", 2)]
#[case::back_reference_to_overlapping_alternatives("CHECK: [[V:(.(ba|aa)?|[ab]{2})*]]{{((a|a){2}|[[:<:]]a)}}[[V]]\nCHECK: <[[V]]>\n", "Aabab \n#<><Aa><Aaba><Aabab ><><ab><abab><><ba><bab ><><ab><><b ><><>", "", 0)]
#[case::back_reference_repeats_its_anchor("CHECK: [[V:(.|^)]]a[[V]]\n", "ab", "", 1)]
#[case::optional_copies_come_first("CHECK: [[V:(..a|b){1,3}]]{{.*}}\nCHECK: <[[V]]>\n", "bba\n<bb>", "", 0)]
#[case::value_is_no_regex("CHECK: [[V]]\n", "ab", "-DV=a.", 1)]
#[case::lone_empty_variable("CHECK: [[V]]\n", "a", "-DV=", 1)]
#[case::stray_bracket("CHECK: [[a]b]]\n", "a", "", 1)]
#[case::three_brackets("CHECK: [[[V]]]\n", "[a]", "-DV=a", 0)]
#[case::number_and_successor("CHECK: r[[#N:]]\nCHECK: r[[#N+1]]\n", "r9 r10", "", 0)]
#[case::format_is_inherited("CHECK: [[#%#.4X,N:]]\nCHECK: [[#N+1]]\n", "0x00FF 0x0100", "", 0)]
#[case::formats_conflict("CHECK: [[#H+N]]\n", "2", "-D#%x,H=1 -D#N=1", 2)]
#[case::negative_needs_signed("CHECK: [[#N-2]]\n", "-1", "-D#N=1", 1)]
#[case::signed("CHECK: [[#%d,div(N-8, 2)]]\n", "-3", "-D#N=1", 0)]
#[case::radix_without_digits_is_zero("CHECK: <[[#(0x)+1]]>\n", "<1>", "", 0)]
#[case::radix_at_the_end("CHECK: [[#0x ]]\n", "0", "", 2)]
#[case::beyond_64_bits("CHECK: [[#mul(N, 2)]]\n", "36893488147419103230", "-D#N=0xffffffffffffffff", 0)]
#[case::division_by_zero("CHECK: [[#div(1, 0)]]\n", "0", "", 1)]
#[case::number_used_where_defined("CHECK: [[#N:]] [[#N]]\n", "1 1", "", 2)]
#[case::line("\nCHECK: [[@LINE+1]] [[#@LINE]]\n", "3 2", "", 0)]
fn patterns(#[case] check: &str, #[case] input: &str, #[case] flags: &str, #[case] expected: u8) {
    assert_status(check, input, flags, expected);
}

#[rustfmt::skip]
#[rstest]
#[case::one_dash_and_separate_value("A: a\n", "a", "-check-prefix A", 0)]
#[case::list_needs_the_plural("A: a\nB: b\n", "a b", "--check-prefix=A,B", 2)]
#[case::unused_prefix("A: a\n", "a", "--check-prefixes=A,B", 2)]
#[case::unused_prefix_allowed("A: a\n", "a", "--check-prefixes=A,B --allow-unused-prefixes", 0)]
#[case::all_prefixes_unused("C: a\n", "a", "--check-prefixes=A,B --allow-unused-prefixes", 2)]
#[case::repeated_prefix("A: a\n", "a", "--check-prefixes=A,A", 2)]
#[case::comment_prefix_as_check_prefix("RUN: a\n", "a", "--check-prefix=RUN", 2)]
#[case::own_comment_prefix("X: CHECK: x\nRUN: CHECK: a\n", "a", "--comment-prefixes=X", 0)]
#[case::implicit_not_alone("nothing\n", "a", "--implicit-check-not=x", 0)]
#[case::implicit_not_before_the_first_match("CHECK: a\n", "x a", "--implicit-check-not x", 1)]
#[case::implicit_not_skips_the_gap_after_dags("CHECK-DAG: a\nCHECK: b\n", "a x b", "--implicit-check-not=x", 0)]
#[case::broken_implicit_not_keeps_its_start("CHECK: a\n", "a b", "--implicit-check-not=b{{", 1)]
#[case::full_lines("CHECK: a\n", "a b", "--match-full-lines", 1)]
#[case::full_lines_spares_literal("CHECK{LITERAL}: a\n", "a b", "--match-full-lines", 0)]
#[case::full_strict_lines_keep_the_leading_blank("CHECK: a\n", "a", "--match-full-lines --strict-whitespace", 1)]
#[case::ignore_case("CHECK: Ab{{[C-D][^e]}}\n", "aBcF", "--ignore-case", 0)]
#[case::switch_turned_off("CHECK: A\n", "a", "--ignore-case=false", 1)]
#[case::allow_empty("CHECK-NOT: a\n", "", "--allow-empty", 0)]
#[case::scope_ends_at_a_label("CHECK: [[V:a]]\nCHECK-LABEL: f\nCHECK: [[V]]\n", "a f a", "--enable-var-scope", 1)]
#[case::global_outlives_a_label("CHECK: [[$V:a]]\nCHECK-LABEL: f\nCHECK: [[$V]]\n", "a f a", "--enable-var-scope", 0)]
#[case::redefined_number_is_forgotten_again("CHECK-LABEL: f\nCHECK: [[#N:]]\nCHECK-LABEL: g\nCHECK: [[#N]]\n", "f 1 g 1", "--enable-var-scope", 1)]
#[case::first_definition_counts("CHECK: [[V]]\n", "1", "-DV=1 -DV=2", 0)]
#[case::definition_without_equals("CHECK: a\n", "a", "-DV", 2)]
#[case::definition_as_separate_argument("CHECK: a\n", "a", "-D V=1", 1)]
#[case::diagnostic_flags("CHECK: a\n", "a", "-v -vv --color --dump-input fail --dump-input-context=2 --dump-input-filter=all", 0)]
#[case::unknown_flag("CHECK: a\n", "a", "--check-prefixs=A", 1)]
#[case::second_file("CHECK: a\n", "a", "other", 1)]
fn command_line(#[case] check: &str, #[case] input: &str, #[case] flags: &str, #[case] expected: u8) {
    assert_status(check, input, flags, expected);
}

#[test]
fn neither_file_has_to_be_utf8() {
    assert_eq!(status(b"CHECK: \xff{{.}}\0b\n", b"a\xff\xfe\0b", &[]), 0);
    assert_eq!(status(b"CHECK: \xff\n", b"\xfe", &[]), 1);
}
