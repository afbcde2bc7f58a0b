//! The pages, in a real browser.

mod narrow;

use rstest::rstest;
use serde_json::{Value, json};

use crate::browser::Browser;
use crate::report::{audited, with_markup};
use crate::support::{Json, Printed, Project};

const ROWS: &str = "$$('.item:not([hidden]) .name').map((it) => it.firstChild.textContent)";
const COUNT: &str = "$('#shown').textContent";
const GROUP: &str = "#groups button";

/// A run with a crash, changed options and changes of spelling.
fn red_run() -> Project {
    let project = Project::new();
    let damaged = "oneapi-2025.3+arch-options-swapped";
    project
        .run(&format!("--toolchain {damaged} --html r.html"))
        .code(1);
    project
}

fn shows_its_cases_at_the_top(browser: &mut Browser) {
    let top = browser.ask("$('.item:not([hidden])').getBoundingClientRect().top");
    assert!((0.0..150.0).contains(&top.as_f64().unwrap()), "{top}");
    let cases = browser.ask("$('#groups [aria-pressed=true]').textContent.split(' ')[0]");
    assert_eq!(browser.ask(&format!("{COUNT}.split(' ')[0]")), cases);
}

#[rstest]
#[ignore = "needs chromium"]
fn a_group_is_clicked_shared_and_left_again(#[values(1280, 900)] width: u32) {
    let (project, mut browser) = (red_run(), Browser::new(width, 800));
    browser.open(&project.path("r.html"), "");
    browser.assert("$('#groups button').getBoundingClientRect().bottom < 400");
    browser.assert("$('#groups h2').classList.contains('fail')");
    let all = browser.ask(COUNT);

    browser.click(GROUP);
    shows_its_cases_at_the_top(&mut browser);
    assert_eq!(browser.ask("document.activeElement.id"), "items");
    let address = browser.ask("location.hash");
    browser.back();
    assert_eq!(browser.ask(COUNT), all);
    browser.assert("scrollY < 400");

    browser.open(&project.path("r.html"), address.text());
    shows_its_cases_at_the_top(&mut browser);
}

#[test]
#[ignore = "needs chromium"]
fn tab_reaches_the_filter_and_each_printed_word_finds_its_cases() {
    let (project, mut browser) = (red_run(), Browser::new(1280, 800));
    browser.open(&project.path("r.html"), "");
    browser.press("Tab");
    assert_eq!(browser.ask("document.activeElement.id"), "filter");
    let printed =
        browser.ask("[$('#groups td:last-child code').textContent, $('.causes b').textContent]");
    let printed = printed.items().iter().flat_map(Value::as_str);
    for word in printed.chain([
        "status:failed",
        "status:xfail",
        "judged:no",
        "nothing-like-it",
    ]) {
        browser.filter(word);
        let is_empty = word == "nothing-like-it";
        assert_eq!(
            browser.ask(&format!("[{ROWS}.length == 0, !$('#hint').hidden]")),
            json!([is_empty, is_empty]),
            "{word}"
        );
    }
}

#[test]
#[ignore = "needs chromium"]
fn a_crash_comes_first() {
    let case = |flags| {
        format!("// RUN: %clangxx -fsycl {flags} %s | FileCheck %s\n// CHECK: sycl-post-link\n")
    };
    let project = Project::with(&[
        ("cases/a.test", &case("-g")),
        ("cases/z.test", &case("-Xsycl-target-backend -I")),
    ]);
    project.run("--update").success();
    project.run("--toolchain reference+option-value-crashes+jit-image-options-lost+intel-driver --html r.html").code(1);
    let mut browser = Browser::new(1280, 800);
    browser.open(&project.path("r.html"), "");
    assert_eq!(browser.ask(ROWS)[0], "z");
    assert_eq!(browser.ask("$('#groups button').className"), "fail");
}

#[test]
#[ignore = "needs chromium"]
fn markup_stays_text_and_a_known_failure_has_a_command_to_copy() {
    let (project, mut browser) = (with_markup(), Browser::new(1280, 800));
    project
        .run("--toolchain oneapi-2025.3 --update --write-baseline")
        .success();
    project
        .run("--toolchain oneapi-2025.3 --html r.html")
        .success();
    browser.open(
        &project.path("r.html"),
        "#filter=%3Cb%3Ex%3C/b%3E+status:xfail",
    );
    assert_eq!(browser.ask(ROWS), json!(["t/a,b"]));
    assert_eq!(
        browser.ask("$$('b').some((it) => it.textContent == 'x')"),
        false
    );
    browser.click(".item:not([hidden]) [data-tags*='status:xfail'] > .copyable:last-child .copy");
    let copied = browser.ask("navigator.clipboard.readText()");
    let repeat = copied.text().strip_prefix("fwdcheck ").unwrap();
    let printed = project.fwdcheck(repeat).success().printed();
    assert!(printed.contains("1 failed as expected"));
}

#[test]
#[ignore = "needs chromium"]
fn a_rewrite_is_copied_whole() {
    let (project, mut browser) = (audited(), Browser::new(700, 800));
    browser.open(&project.path("a.html"), "#filter=verdict:fails");
    assert_eq!(browser.ask(ROWS), json!(["split"]));
    browser.click(".item .pass .copy");
    assert_eq!(
        browser.ask("navigator.clipboard.readText()"),
        project.records("audit build.log")[1]["rewrite"]["shell"]
    );
}

#[test]
#[ignore = "needs chromium"]
fn merged_toolchains_show_what_differs_with_a_cases_rows_together() {
    let project = Project::new();
    let toolchains = ["reference", "oneapi-2025.2", "oneapi-2025.3"];
    for name in toolchains {
        project.save(name, &format!("--toolchain {name} --filter ^routing/"));
    }
    project
        .fwdcheck(&format!("merge {} --html r.html", toolchains.join(" ")))
        .success();
    let mut browser = Browser::new(1280, 800);
    browser.open(&project.path("r.html"), "");
    browser.assert("$('h1').textContent.includes('the toolchains differ on')");
    browser.click("#differences button");
    let rows = browser.ask(ROWS);
    assert!(rows[0] == rows[1] && rows[1] == rows[2], "{rows}");
    browser.assert(&format!(
        "{COUNT}.split(' ')[0] == $('#differences button').textContent.split(' ')[0]"
    ));
}
