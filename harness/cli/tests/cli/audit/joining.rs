//! Which compile steps a link is judged with, and what is named when one is not there.

use rstest::rstest;

use super::*;

/// Expands `COMPILE`, `SAME`, `CHANGED` and `FAILS`, and takes `;` for the end of a line.
fn expand(script: &str) -> String {
    let names = [
        ("COMPILE", COMPILE),
        ("SAME", SAME),
        ("CHANGED", CHANGED),
        ("FAILS", FAILS),
        ("; ", "\n"),
    ];
    names.iter().fold(script.to_owned(), |log, (name, text)| {
        log.replace(name, text)
    })
}

#[rstest]
#[case::archive(
    "COMPILE -c k.cpp; llvm-ar rcs lib/libk.a k.o; CHANGED -Llib -lk -lm -o app",
    "app=changed"
)]
#[case::archive_in_parts(
    "COMPILE -c k.cpp; g++ -c h.cpp; ar qc libk.a k.o; ar q libk.a h.o; CHANGED libk.a -o app",
    "app=changed"
)]
#[case::whole_archive(
    "COMPILE -c k.cpp; ar rcs libk.a k.o; CHANGED -Wl,--whole-archive,libk.a -o app",
    "app=changed"
)]
#[case::partial_link(
    "COMPILE -c k.cpp; ld -r k.o -o all.o; CHANGED all.o -o app",
    "app=changed"
)]
#[case::rebuilt(
    "COMPILE -c a.cpp; CHANGED a.o -o one; g++ -c a.cpp; CHANGED a.o -o two",
    "one=changed two=same"
)]
#[case::repeated(
    "COMPILE -c a.cpp; CHANGED a.o -o app; CHANGED a.o -o app",
    "app=changed"
)]
#[case::shared(
    "COMPILE -c k.cpp; FAILS -shared k.o -o libk.so; g++ main.cpp -L. -lk -o app",
    "app=same libk.so=fails"
)]
#[case::device_link(
    "COMPILE -c k.cpp; CHANGED -fsycl-link k.o -o dev.o; g++ k.o dev.o -lsycl -o app",
    "app=changed dev.o=changed"
)]
#[case::finished_at_compile(
    "icpx -fsycl -fno-sycl-rdc -fsycl-targets=intel_gpu_dg1 -c k.cpp; g++ k.o -o app",
    "app=changed"
)]
#[case::absolute_and_relative(
    "COMPILE -c k.cpp; cd /b/sub && CHANGED /b/k.o -o app",
    "app=changed"
)]
#[case::system_files(
    "COMPILE -c k.cpp; SAME /usr/lib/crt1.o k.o /opt/mkl/libmkl_core.a /opt/libx.so -lhwloc -o app",
    "app=same"
)]
fn joins(#[case] script: &str, #[case] expected: &str) {
    assert_eq!(verdicts(&audit_log(expand(script))), expected);
}

#[rstest]
#[case::object("SAME k.o other.o -o app", "missing-compile", "`other.o`")]
#[case::namesake("SAME k.o /opt/k.o -o app", "missing-compile", "`/opt/k.o`")]
#[case::archive(
    "SAME k.o /opt/libmkl_sycl.a -o app",
    "foreign-archive",
    "libmkl_sycl.a"
)]
#[case::library("SAME k.o -L. -lkernels -o app", "foreign-archive", "-lkernels")]
#[case::variable("SAME $LDFLAGS k.o -o app", "variable", "$LDFLAGS")]
#[case::variable_in_value("SAME -Xs \"-options ${X}\" k.o -o app", "variable", "${X}")]
#[case::response_file("SAME k.o @gone.rsp -o app", "response-file", "gone.rsp")]
#[case::stray_word("SAME k.o stray -o app", "stray-word", "lost its quotes")]
#[case::open_quote(
    "COMPILE k.o -o app -Xs \"-device dg",
    "cut-off",
    "quote is still open"
)]
#[case::no_value("COMPILE k.o -o app -Xs", "cut-off", "lacks its value")]
#[case::continuation("SAME k.o -o app \\", "cut-off", "line continuation")]
#[case::ninja_frame(": && SAME k.o -o app", "cut-off", "closing")]
#[case::ellipsis("SAME k.o -o app -Wl,--as-nee...", "cut-off", "ellipsis")]
#[case::writes_file(
    "SAME -Xspirv-translator '-o x' k.o -o app",
    "withheld-flag",
    "not run"
)]
#[case::host_link("g++ k.o -o app", "missing-link", "without -fsycl")]
fn what_is_unknown_is_named_and_never_same(
    #[case] link: &str,
    #[case] cause: &str,
    #[case] words: &str,
) {
    let targets = audit_log(expand(&format!("COMPILE -c k.cpp; {link}")));
    assert_eq!(verdicts(&targets), "app=unresolved");
    let doubt = &targets[0]["unresolved"][0];
    assert_eq!(doubt["cause"], cause);
    assert!(doubt["message"].text().contains(words), "{doubt}");
    assert_eq!(doubt["place"]["line"], 2);
}

#[test]
fn a_line_cut_off_before_its_flags_is_named() {
    let targets = audit_log(expand(
        "COMPILE -c k.cpp; SAME k.o -o app; : && icpx -O2 -fsy",
    ));
    assert_eq!(verdicts(&targets), "app=same standard input:3=unresolved");
    assert_eq!(targets[1]["unresolved"][0]["cause"], "cut-off");
}

#[test]
fn a_doubt_about_a_compile_step_reaches_its_link() {
    let targets = audit_log(expand(
        "COMPILE -c k.cpp; icpx $FLAGS -c h.cpp; ar rcs libh.a h.o; SAME k.o libh.a -o app",
    ));
    assert_eq!(verdicts(&targets), "app=unresolved");
    assert_eq!(targets[0]["unresolved"][0]["place"]["line"], 2);
}

#[rstest]
#[case::lone_link("FAILS a.o -o app", "app")]
#[case::lone_compile("FAILS -c a.cpp", "a.o")]
#[case::unlinked_archive("FAILS -c a.cpp; ar rcs liba.a a.o", "liba.a")]
fn half_a_build_still_gets_what_can_be_said(#[case] script: &str, #[case] id: &str) {
    let targets = audit_log(expand(script));
    assert_eq!(verdicts(&targets), format!("{id}=unresolved"));
    assert_eq!(targets[0]["verdict_of_steps"], "fails");
    assert!(targets[0]["rewrite"].is_object());
}

#[test]
fn equal_flag_sets_are_one_step() {
    let compiles: String = (0..300)
        .map(|n| format!("{COMPILE} -O{} -DN={n} -c s{n}.cpp\n", 2 + n % 2))
        .collect();
    let objects: String = (0..300).map(|n| format!(" s{n}.o")).collect();
    let targets = audit_log(format!("{compiles}{SAME}{objects}\n"));
    assert_eq!(verdicts(&targets), "a.out=same");
    assert_eq!(targets[0]["steps"].items().len(), 3);
}

#[test]
fn archives_too_deep_within_each_other_name_the_limit() {
    let nested = (1..=40).map(|depth| format!("ar qcT l{depth}.a l{}.a\n", depth - 1));
    let nested: String = nested.collect();
    let log = format!("{COMPILE} -c a.cpp\nar qc l0.a a.o\n{nested}{SAME} l40.a -o app");
    let targets = audit_log(log);
    let app = targets.iter().find(|it| it["id"] == "app").unwrap();
    assert_eq!(app["unresolved"][0]["cause"], "not-judged");
    assert!(app["summary"].text().contains("limit of 32"));
}
