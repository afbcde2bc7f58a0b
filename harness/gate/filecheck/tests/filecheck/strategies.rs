//! Check files with inputs, from vocabularies so small that they often match.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

#[derive(Clone, Debug)]
pub struct Case {
    pub check: String,
    pub input: String,
    pub flags: Vec<&'static str>,
}

/// One of the words of `list`, which are separated by single `¦`.
fn any_of(list: &'static str) -> BoxedStrategy<String> {
    select(list.split('¦').collect::<Vec<_>>())
        .prop_map(str::to_owned)
        .boxed()
}

fn joined(
    part: impl Strategy<Value = String> + 'static,
    count: std::ops::Range<usize>,
) -> BoxedStrategy<String> {
    vec(part, count).prop_map(|parts| parts.concat()).boxed()
}

fn sequence<const N: usize>(parts: [BoxedStrategy<String>; N]) -> BoxedStrategy<String> {
    parts.prop_map(|parts| parts.concat()).boxed()
}

fn flags(list: &'static str, at_most: usize) -> impl Strategy<Value = Vec<&'static str>> {
    subsequence(list.split(' ').collect::<Vec<_>>(), 0..=at_most)
}

fn case(
    check: BoxedStrategy<String>,
    input: BoxedStrategy<String>,
    flags: impl Strategy<Value = Vec<&'static str>> + 'static,
    always: &'static [&'static str],
) -> BoxedStrategy<Case> {
    let build = move |(check, input, flags): (_, _, Vec<_>)| Case {
        check,
        input,
        flags: [&flags, always].concat(),
    };
    (check, input, flags).prop_map(build).boxed()
}

/// The order of directives, variables' scopes, white space and the flags.
pub fn directives() -> BoxedStrategy<Case> {
    let marker = any_of(
        "CHECK:¦CHECK:¦CHECK:¦CHECK-DAG:¦CHECK-DAG:¦CHECK-DAG:¦CHECK-NOT:¦CHECK-NOT:¦CHECK-NEXT:¦CHECK-SAME:¦\
         CHECK-COUNT-2:¦CHECK{LITERAL}:¦CHECK-DAG{LITERAL}:¦B:¦B-NOT:¦COM: CHECK:",
    );
    let word = any_of(
        "a¦a¦b¦b¦ b¦a  ¦A¦1¦a b¦{{.*}}¦{{.*}}¦{{.+}}¦{{^}}¦{{$}}¦{{ ?}}¦{{[^ ]+}}¦{{a|b}}¦{{[[:space:]]+}}¦\
         [[V:[^ ]+]]¦[[V:.]]¦[[V]]¦[[V]]¦[[$G:[ab]]]¦[[$G]]¦[[#N:]]¦[[#N]]¦[[#N+1]]¦[[#@LINE]]",
    );
    let directive = prop_oneof![
        12 => sequence([any_of("¦// ¦; "), marker, any_of(" ¦ ¦"), joined(word, 1..3), any_of("\n¦\n¦\n¦\r\n¦ \n")]),
        2 => any_of("CHECK-EMPTY:\n¦CHECK-LABEL: a\n¦CHECK-LABEL: {{b+}}\n¦CHECK-LABEL: [[#]]\n"),
    ];
    let line = sequence([
        joined(any_of("a¦a¦a ¦b¦b ¦a b¦ ¦\t¦A¦1¦2¦ 1 ¦é"), 0..6),
        any_of("\n¦\n¦\n¦\n¦\n¦\r\n¦\r¦"),
    ]);
    let flags = flags(
        "--match-full-lines --strict-whitespace --ignore-case --enable-var-scope --allow-empty \
         --allow-deprecated-dag-overlap --implicit-check-not=2 --implicit-check-not=[[V]]b \
         --implicit-check-not=[[#@LINE+1]] --check-prefixes=CHECK,B --comment-prefixes=B",
        3,
    );
    let always = &["-DV=a", "-D$G=b", "-D#N=1", "--allow-unused-prefixes"];
    let check = sequence([
        any_of("¦CHECK: a\n¦CHECK: {{^}}\n"),
        joined(directive, 1..5),
    ]);
    case(check, joined(line, 0..14), flags, always)
}

fn regex() -> BoxedStrategy<String> {
    let repeat = || any_of("¦¦¦¦*¦+¦?¦{2}¦{0,2}¦{1,}¦{1,3}");
    let atom = any_of("a¦a¦a¦b¦b¦b¦ab¦.¦[ab]¦[^a]¦[[:upper:]]¦A¦ ¦[a-b ]");
    let leaf = prop_oneof![
        12 => sequence([atom, repeat()]),
        // A byte stands beside each anchor: LLVM matches none right after a word boundary or its own copy.
        1 => any_of("^a¦^.¦b$¦.$¦[[:<:]]a¦[[:>:]].¦()¦a{0}"),
    ];
    let tree = leaf.prop_recursive(2, 6, 3, move |inner| {
        let branch = || joined(inner.clone(), 1..3);
        // Without the inner parentheses, LLVM can start a match too late.
        let two = sequence([branch(), any_of("|("), branch(), any_of(")")]);
        let alternatives = prop_oneof![branch(), two].boxed();
        sequence([any_of("("), alternatives, any_of(")"), repeat()])
    });
    // A regex cannot end in a brace, which would close its block.
    let close = |regex: String| {
        if regex.ends_with('}') {
            format!("({regex})")
        } else {
            regex
        }
    };
    joined(tree, 1..3).prop_map(close).boxed()
}

/// What a regex matches and captures. The exit status tells whether a capture is among those on
/// the input's last line, which has half of all that are possible.
pub fn regexes() -> BoxedStrategy<Case> {
    let block = |open, close| sequence([any_of(open), regex(), any_of(close)]);
    let optional = move || prop_oneof![any_of("¦¦a¦b¦{{.*}}"), block("{{", "}}")].boxed();
    let pattern = sequence([
        optional(),
        block("[[V:", "]]"),
        optional(),
        any_of("¦¦¦¦¦[[V]]"),
        any_of("¦{{.*}}"),
    ]);
    let text = joined(any_of("a¦a¦a¦b¦b¦ab¦ ¦A"), 1..9);
    let build = |(pattern, text, parity, shows_rest, flags): (String, String, usize, bool, _)| {
        let mut input = format!("{text}\n#");
        for start in 0..=text.len() {
            for end in (start + parity..=text.len()).step_by(2) {
                input += &format!("<{}>", &text[start..end]);
            }
        }
        let probe = if shows_rest {
            "CHECK-SAME: {{^}}[[V:.*]]\n"
        } else {
            ""
        };
        let check = format!("CHECK: {pattern}\n{probe}CHECK: <[[V]]>\n");
        Case {
            check,
            input,
            flags,
        }
    };
    let flags = flags("--ignore-case --strict-whitespace", 1);
    (pattern, text, 0..2_usize, any::<bool>(), flags)
        .prop_map(build)
        .boxed()
}

/// Formats, expressions and numeric variables. No result passes our limit of 128 bits.
pub fn numbers() -> BoxedStrategy<Case> {
    let operand = any_of("N¦N¦N¦H¦M¦X¦@LINE¦1¦2¦-1¦0¦0xA¦010¦0b11¦2147483648");
    let expression = operand.prop_recursive(2, 4, 2, |inner| {
        prop_oneof![
            sequence([inner.clone(), any_of("+¦-¦ + ¦ - "), inner.clone()]),
            sequence([
                any_of("add(¦sub(¦mul(¦div(¦min(¦max ("),
                inner.clone(),
                any_of(",¦, "),
                inner,
                any_of(")")
            ]),
        ]
    });
    let format = any_of("¦¦¦¦%u,¦%d,¦%d,¦%x,¦%X, ¦%#x,¦%#X,¦%.2u,¦%.2d,¦%#.2x,¦%.2,¦%,");
    let value = prop_oneof![3 => any_of(""), 5 => expression.clone(), 1 => sequence([any_of("== "), expression.boxed()])];
    let block = sequence([
        any_of("[[#¦[[# "),
        format,
        any_of("¦¦¦¦X:¦X:¦ Y :¦N:"),
        value.boxed(),
        any_of("]]¦]] "),
    ]);
    let block = prop_oneof![12 => block, 1 => any_of("[[@LINE]]¦[[@LINE+1]]¦[[@LINE-2]]¦[[#Y]]")];
    let directive = sequence([
        any_of("CHECK: ¦CHECK: ¦CHECK: <¦CHECK-DAG: <¦CHECK-NOT: <¦CHECK-LABEL: ¦CHECK-COUNT-2: "),
        joined(block, 1..3),
        any_of("\n¦>\n"),
    ]);
    let number = any_of("0¦1¦2¦3¦4¦8¦10¦-1¦-2¦-02¦02¦03¦a¦A¦b¦0a¦0xa¦0xA¦0x02¦0x2¦4294967296");
    let input = joined(sequence([any_of("<"), number, any_of(">¦>\n")]), 10..50);
    let flags = flags(
        "--enable-var-scope --ignore-case -D#X=N+1 -D#%x,X=H -D#Y=M -DY=1 -D#N=3",
        1,
    );
    let always = &["-D#N=2", "-D#%x,H=10", "-D#%d,M=-2"];
    case(joined(directive, 1..3), input, flags, always)
}

/// Tokens of markers, blocks, regexes and expressions in any order.
pub fn broken_syntax() -> BoxedStrategy<Case> {
    let marker = any_of(
        "CHECK¦CHECK¦CHECK-¦-¦_¦:¦:¦ ¦NOT¦-NOT¦-DAG¦-NEXT¦-EMPTY¦-LABEL¦-COUNT-¦1¦0¦{LITERAL}¦{¦LITERAL¦,¦}¦RUN¦COM:¦x¦\n¦\r",
    );
    let in_regex = any_of(
        "a¦a¦b¦1¦(¦)¦(a)¦|¦*¦+¦?¦{¦}¦{1¦{1}¦,¦{256}¦[¦[¦]¦]¦^¦$¦-¦\\¦\\1¦.¦[:alpha:]¦[:x:]¦[.a.]¦[=a=]¦é",
    );
    let in_number = any_of("N¦N¦V¦X¦$¦@LINE¦@¦1¦0¦0x¦08¦+¦-¦(¦)¦,¦:¦==¦=¦%¦#¦.¦x¦u¦ ¦add(¦N,¦1)");
    let in_string = any_of("V¦V¦N¦X¦$¦@LINE¦@¦:¦:¦a¦1¦+¦-¦ ¦[¦]¦\\¦.*");
    let outside =
        any_of("a¦a¦1¦[¦]¦[[¦]]¦{¦}¦{{¦}}¦|¦\\¦(¦ ¦{{a{}}¦[[V]]¦[[E]]¦[[X:a]]¦[[X]]¦{{(a)(a)(a)}}");
    let block = |open, inside, close| sequence([any_of(open), joined(inside, 0..5), any_of(close)]);
    let pattern = prop_oneof![
        3 => block("{{", in_regex.clone(), "}}"),
        2 => block("{{[¦{{[^", in_regex, "]}}"),
        3 => block("[[#", in_number, "]]"),
        2 => block("[[", in_string, "]]"),
        2 => joined(outside, 1..6),
    ];
    let check = prop_oneof![
        3 => sequence([any_of("CHECK: ¦CHECK: ¦CHECK-NOT: ¦CHECK-LABEL: "), pattern.boxed(), any_of("\n")]),
        1 => sequence([any_of("CHECK¦CHECK: a\nCHECK"), joined(marker, 0..6), any_of(": a\n¦: b\n¦:¦:\n")]),
    ];
    let input = joined(any_of("a¦a¦aaa¦b¦1¦0¦2¦-¦[¦]¦{¦}¦\\¦^¦,¦:¦ ¦\n¦é"), 1..16);
    let flags = flags(
        "--match-full-lines --implicit-check-not=b{{ --implicit-check-not={{*}} --check-prefixes=CHECK,CHECK-",
        1,
    );
    case(
        check.boxed(),
        input,
        flags,
        &["-DV=a", "-DE=", "-D#N=1", "--allow-unused-prefixes"],
    )
}
