//! Each page by keyboard alone, on a phone and on a desktop.

use super::*;
use crate::inspect::fixture::{DG1, Image, PVC, for_target, jit};

const FITS: &str = "document.documentElement.scrollWidth <= innerWidth";
const TEXT: &str = "$('main').textContent";

fn on_first_screen(selector: &str) -> String {
    format!("$({selector:?}).getBoundingClientRect().bottom + scrollY < innerHeight")
}

/// Twelve GPUs lose their code, `tool` has a fault today, and `fine` has none.
fn audit_page() -> Project {
    let gpus = "tgllp,rkl,adl-s,adl-p,adl-n,acm-g10,acm-g11,acm-g12,mtl-u,mtl-h,bmg-g21,lnl-m";
    let log = format!(
        "icpx -fsycl -fsycl-targets=spir64_gen -c k.cpp\nar rcs libk.a k.o\n\
         icpx -fsycl -fsycl-targets=spir64_gen -Xs '-device {gpus}' libk.a -o app\n\
         icpx -fsycl -fsycl-targets=spir64_gen -Xs '-device B70' t.cpp -o tool\n\
         icpx -fsycl -fsycl-targets=intel_gpu_dg1 f.cpp -o fine\n"
    );
    let project = Project::with(&[("build.log", &log)]);
    project.fwdcheck("audit build.log --html a.html").code(1);
    project
}

fn inspect_page() -> Project {
    let (work, folder) = (Project::spaced(), Project::spaced());
    let default = "-ftarget-register-alloc-mode=pvc:auto";
    let library = |name, images: &[Image]| folder.write(name, work.library(name, images));
    let max = work.aot(&[(PVC, "-DA -DA")], &["A"]);
    library("libmax.so", &[for_target("intel_gpu_pvc", max)]);
    let iris = work.aot(&[(DG1, "")], &["A"]);
    library("libiris.so", &[iris, jit(default, &["A"])]);
    let garbled = jit("-DA -DA -device bmg-g21 -options -DB", &["A"]);
    library("libjit.so", &[garbled]);
    folder.fwdcheck("inspect . --html i.html").code(1);
    folder
}

#[rstest]
#[ignore = "needs chromium"]
fn an_audit_opens_with_its_answer_and_hides_nothing(#[values(360, 1280)] width: u32) {
    let (project, mut browser) = (audit_page(), Browser::new(width, 740));
    browser.open(&project.path("a.html"), "");
    assert_eq!(
        browser.ask("$('h1').textContent"),
        "Problem: tool does not build today"
    );
    browser.assert(&on_first_screen("#diagnostics .problem"));
    assert_eq!(
        browser.ask("$('#diagnostics .problem b:last-child').textContent"),
        "tool"
    );
    assert_eq!(
        browser.ask(&format!(
            "[{FITS}, $('#diagnostics .problem').offsetWidth > 300]"
        )),
        json!([true, true])
    );
    assert_eq!(
        browser.ask("$('#diagnostics').textContent.match(/is no longer built/g).length"),
        12
    );
    assert_eq!(browser.ask(&format!(r"/and \d+ more/.test({TEXT})")), false);

    for (word, target) in [("Lunar Lake", "app"), ("acm-g12", "app"), ("dg1", "fine")] {
        browser.filter(word);
        assert_eq!(browser.ask(ROWS), json!([target]), "{word}");
    }
    browser.assert("$('.item:not([hidden]) summary').textContent.includes('Iris Xe Max')");
    browser.filter("");
    browser.tab_to("#patch .copy");
    browser.press("Enter");
    let copied = browser.ask("navigator.clipboard.readText()");
    assert!(
        ["--whole-archive libk.a", "'-device bmg-g31'"]
            .iter()
            .all(|it| copied.text().contains(it)),
        "{copied}"
    );
}

#[rstest]
#[ignore = "needs chromium"]
fn binaries_open_with_gpus_against_files_and_a_cell_leads_to_its_reason(
    #[values(360, 1280)] width: u32,
) {
    let (folder, mut browser) = (inspect_page(), Browser::new(width, 740));
    browser.open(&folder.path("i.html"), "");
    browser.assert(&on_first_screen("#grid tbody tr:nth-child(8)"));
    assert_eq!(
        browser.ask(
            "[...new Set($$('#grid td > button').map((it) => it.textContent))].sort().join('')"
        ),
        "◔✓✕"
    );
    assert_eq!(
        browser.ask(&format!("[{FITS}, $$('#grid meter').length]")),
        json!([true, 2])
    );
    browser.tab_to("#grid td > button.fail");
    browser.press("Enter");
    browser.assert("/fails.*no image is for it/.test($(':popover-open').textContent)");
    browser.press("Tab");
    browser.press("Enter");
    assert_eq!(browser.ask(ROWS), json!(["./libmax.so"]));

    for word in ["pvc", "Max 1550"] {
        browser.filter(word);
        assert_eq!(browser.ask(ROWS), json!(["./libmax.so"]), "{word}");
    }
    browser.filter("");
    assert_eq!(
        browser.ask("[$('.item .name b').textContent, $('.item[open] .problem').className]"),
        json!(["./libjit.so", "problem fail"])
    );
    browser.tab_to(".item .copyable:last-of-type .copy");
    browser.press("Enter");
    assert_eq!(
        browser.ask("navigator.clipboard.readText()"),
        "-Xsycl-target-backend=spir64_gen '-device bmg-g21 -options -DB'"
    );
}

#[rstest]
#[ignore = "needs chromium"]
fn a_gate_counts_its_failures_one_way_and_names_the_folder(#[values(360, 1280)] width: u32) {
    let (project, mut browser) = (red_run(), Browser::new(width, 740));
    browser.open(&project.path("r.html"), "");
    browser.assert(&on_first_screen(GROUP));
    browser.tab_to("#bar .fail");
    browser.press("Enter");
    let by_button = browser.ask(COUNT);
    browser.filter("failed");
    assert_eq!(browser.ask(COUNT), by_button);
    let answer = format!("Problem: {} failed", by_button.text());
    assert!(
        browser
            .ask("$('h1').textContent")
            .text()
            .starts_with(&answer)
    );
    browser.press("Enter");
    browser.press("Enter");
    let folder = project.root().canonicalize().unwrap();
    assert_eq!(
        browser.ask(&format!(
            "[{FITS}, $('.item[open]').textContent.includes({folder:?})]"
        )),
        json!([true, true])
    );
}

#[rstest]
#[ignore = "needs chromium"]
fn cases_that_fail_in_other_ways_differ_and_each_counts_once(#[values(360, 1280)] width: u32) {
    let case = "// RUN: %clangxx -fsycl --offload-new-driver -fsycl-targets=intel_gpu_dg1 -g -O0 %s | FileCheck %s\n// CHECK: ocloc\n";
    let project = Project::with(&[("cases/a.test", case)]);
    for (file, toolchain) in [
        ("1", "reference+image-quotes-lost+implied-per-step"),
        ("2", "reference+gpu-built-twice"),
    ] {
        project
            .save(file, &format!("--toolchain {toolchain}"))
            .code(1);
    }
    project.fwdcheck("merge 1 2 --html r.html").code(1);
    let mut browser = Browser::new(width, 740);
    browser.open(&project.path("r.html"), "");
    browser.assert(r"/ 1 of 1 case failed.*differ on 1 case$/.test($('h1').textContent)");
    browser.tab_to("#differences button");
    browser.press("Enter");
    assert_eq!(
        browser.ask(&format!("[{FITS}, {COUNT}, {ROWS}.length]")),
        json!([true, "1 of 1 case", 2])
    );
}

#[rstest]
#[ignore = "needs chromium"]
fn the_focus_stays_in_sight_and_options_stay_whole(
    #[values("a.html", "i.html", "r.html")] page: &str,
) {
    let (audit, inspect, gate) = (audit_page(), inspect_page(), red_run());
    let path = [audit.path(page), inspect.path(page), gate.path(page)]
        .into_iter()
        .find(|it| it.exists())
        .unwrap();
    let mut browser = Browser::new(360, 500);
    browser.open(&path, "");
    browser.press("Tab");
    browser.press("ArrowDown");
    browser.assert("document.activeElement == $('.item > summary')");
    (0..12).for_each(|_| browser.press("Tab"));
    for _ in 0..24 {
        browser.press("Shift+Tab");
        let is_in_sight = "!document.activeElement.closest('main') || !!document.activeElement.closest('#bar') \
            || document.activeElement.getBoundingClientRect().top >= $('#bar').getBoundingClientRect().bottom - 1";
        assert_eq!(
            browser.ask(is_in_sight),
            true,
            "{}",
            browser.ask("document.activeElement.outerHTML")
        );
    }
    // One that is wider than the window has to break.
    let broken = r"(() => { const walker = document.createTreeWalker($('main'), NodeFilter.SHOW_TEXT), found = [];
        for (let text; (text = walker.nextNode()); ) for (const option of text.data.matchAll(/(?<!\S)-[\w-]{2,28}(?!\S)/g)) {
            const range = new Range(); range.setStart(text, option.index); range.setEnd(text, option.index + option[0].length);
            if (range.getClientRects().length > 1) found.push(option[0]);
        } return found; })()";
    assert_eq!(browser.ask(broken), json!([]));
}
