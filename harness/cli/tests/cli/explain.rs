//! `fwdcheck explain`, and an example of every kind of diagnostic.

use fwdcheck_report::Kind;
use predicates::str::contains;
use rayon::prelude::*;

use crate::inspect::real_tools::kernels_apart;
use crate::shell;
use crate::support::{Project, fwdcheck};

/// The example of `kind` with its output, which has to show that kind.
fn example(kind: Kind) -> String {
    let [main, kernel] = kernels_apart();
    let folder = Project::spaced().holding(&[("main.cpp", main), ("k.cpp", kernel)]);
    let explanation = kind.explanation();
    let output = shell::run(&folder, &explanation.example, explanation.needs_compiler);
    let of_ocloc = regex::Regex::new(r"(?m)^(Compilation from IR|Build succeeded).*\n").unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    let text = of_ocloc.replace_all(&text, "");
    assert!(
        text.contains(&format!("[{kind}]:")) || text.contains(&format!("\n{kind}:")),
        "{kind}: {output:?}"
    );
    assert!(
        ["Problem: ", "No problem: ", "Not judged: "]
            .iter()
            .any(|it| text.starts_with(it)),
        "{text}"
    );
    assert_eq!(
        text.starts_with("No problem: "),
        output.status.success(),
        "{text}"
    );
    format!("━━━ {kind}\n$ {}{text}\n", explanation.example)
}

#[test]
fn every_kind_is_explained_and_has_an_example_in_the_snapshot() {
    let snapshot = include_str!("snapshots/cli__explain__every_kind.snap");
    for kind in Kind::all() {
        let it = kind.explanation();
        assert!(
            [&it.what, &it.why, &it.fix, &it.more]
                .iter()
                .all(|it| !it.is_empty()),
            "{kind}"
        );
        fwdcheck(&format!("explain {kind}"))
            .success()
            .stdout(contains(it.example.lines().last().unwrap()));
        let shown = if it.needs_compiler {
            format!("━━━ {kind}\n$ {}", it.example)
        } else {
            example(kind)
        };
        assert!(
            snapshot.contains(shown.trim_end()),
            "`every_kind` has to be run again for:\n{shown}"
        );
    }
}

#[test]
#[ignore = "needs DPC++ 2025.3 in FWDCHECK_ICPX and ocloc in FWDCHECK_OCLOC"]
fn every_kind() {
    let examples: String = Vec::from_iter(Kind::all())
        .into_par_iter()
        .map(example)
        .collect();
    insta::assert_snapshot!(examples);
}

#[test]
fn a_pasted_label_and_a_quirk_are_explained_and_another_word_is_refused() {
    let explain = |name| fwdcheck(&format!("explain {name}"));
    explain("error[Wrong-Image]:")
        .success()
        .stdout(contains("compile_target"));
    explain("pooled-link-options")
        .success()
        .stdout(contains("oneapi-2025.3"));
    explain("nothing")
        .code(2)
        .stderr(contains("lists the kinds"));
}
