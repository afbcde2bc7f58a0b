//! The invariants of docs/architecture.md that the sources can show.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use rstest::rstest;
use walkdir::WalkDir;

const MANUAL: &str = include_str!("../../../../docs/architecture.md");

type Module = Vec<String>;

/// The folder of each library under `harness/`, by its name.
fn libraries() -> BTreeMap<String, PathBuf> {
    let row = Regex::new(r#"(?m)^fwdcheck-(\w+) = \{ path = "([^"]+)""#).unwrap();
    let rows = row.captures_iter(include_str!("../../../../Cargo.toml"));
    rows.map(|it| (it[1].to_owned(), root().join(&it[2])))
        .collect()
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn folder(name: &str) -> PathBuf {
    libraries()
        .remove(name)
        .unwrap_or_else(|| root().join("harness").join(name))
}

/// Each module's code, without comments and unit tests.
fn modules(name: &str) -> BTreeMap<Module, String> {
    let (source, comment) = (
        folder(name).join("src"),
        Regex::new(r"(?m)^\s*//.*").unwrap(),
    );
    let files = WalkDir::new(&source)
        .into_iter()
        .map(|it| it.unwrap().into_path());
    let read = |path: PathBuf| {
        let stem = path.strip_prefix(&source).unwrap().with_extension("");
        let mut module: Module = stem.iter().map(|it| it.to_str().unwrap().into()).collect();
        module.pop_if(|last| ["mod", "lib", "main"].contains(&last.as_str()));
        let text = fs::read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]\nmod").next().unwrap();
        (module, comment.replace_all(code, "").into_owned())
    };
    files
        .filter(|it| it.extension().is_some_and(|it| it == "rs"))
        .map(read)
        .collect()
}

fn reachable<T: Ord + Clone>(start: &T, next: impl Fn(&T) -> Vec<T>) -> BTreeSet<T> {
    let (mut seen, mut open) = (BTreeSet::new(), next(start));
    while let Some(node) = open.pop() {
        if seen.insert(node.clone()) {
            open.extend(next(&node));
        }
    }
    seen
}

fn dependencies(name: &str) -> BTreeSet<String> {
    let own = Regex::new(r"(?m)^fwdcheck-([a-z-]+)\.").unwrap();
    reachable(&name.to_owned(), |name| {
        let manifest = fs::read_to_string(folder(name).join("Cargo.toml")).unwrap();
        let normal = manifest.split("[dev-dependencies]").next().unwrap();
        own.captures_iter(normal)
            .map(|it| it[1].to_owned())
            .collect()
    })
}

#[test]
fn the_manual_lists_each_crate_with_what_it_depends_on() {
    let row = Regex::new(r"(?m)^\| `(?:\w+/)?(\w+)` \|[^|]+\|([^|]*)\|$").unwrap();
    let mut listed = BTreeSet::new();
    for found in row.captures_iter(MANUAL) {
        let named = found[2].split('`').skip(1).step_by(2);
        let with_theirs = named.flat_map(|it| dependencies(it).into_iter().chain([it.to_owned()]));
        assert_eq!(
            dependencies(&found[1]),
            with_theirs.collect(),
            "{}",
            &found[1]
        );
        listed.insert(found[1].to_owned());
    }
    assert_eq!(listed, libraries().into_keys().collect());
}

#[rstest]
#[case::the_judged_and_its_judge("compiler", "rules ocloc")]
#[case::a_real_compiler_and_its_judge("adapter", "rules")]
#[case::the_judge_and_the_judged("rules", "compiler")]
fn independent_parts_do_not_depend_on_each_other(#[case] name: &str, #[case] others: &str) {
    for other in others.split(' ') {
        assert!(!dependencies(name).contains(other), "{name} uses {other}");
    }
}

/// Each of `parts` is a crate, or `crate::module`.
#[track_caller]
fn assert_none_has(parts: &[&str], pattern: &str) {
    let pattern = Regex::new(pattern).unwrap();
    for part in parts {
        let path: Module = part.split("::").map(str::to_owned).collect();
        let mut modules = modules(&path[0]);
        modules.retain(|module, _| module.starts_with(&path[1..]));
        assert!(!modules.is_empty(), "there is no {part}");
        for (module, code) in modules {
            assert_eq!(pattern.find(&code), None, "in {part}, {module:?}");
        }
    }
}

#[test]
fn the_driver_and_the_wrapper_know_nothing_of_each_other() {
    assert_none_has(&["compiler::driver"], r"\bwrapper::");
    assert_none_has(&["compiler::wrapper"], r"\bdriver::");
}

#[test]
fn the_models_are_pure() {
    let models = [
        "compiler::driver",
        "compiler::wrapper",
        "compiler::backend",
        "compiler::post_link",
        "ocloc",
        "runtime",
    ];
    assert_none_has(
        &models,
        r"\b(fs|fs_err|process|env|input|output|response_files)::",
    );
}

#[test]
fn the_rules_ask_for_no_quirk() {
    assert_none_has(&["rules"], r"\bQuirks?\b");
}

#[test]
fn no_library_prints_or_exits() {
    let libraries = libraries();
    let mut names: Vec<_> = libraries.keys().map(String::as_str).collect();
    assert_none_has(&names, r"\be?print(ln)?!|process::exit|ctrlc");
    // A file that the user names `/dev/stdout` is written there.
    names.retain(|name| *name != "system");
    assert_none_has(&names, r"io::std(out|err)\(");
}

/// The paths in `a::{b, c::{d, e}}`.
fn paths(tree: &str) -> Vec<Module> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"as \w+|\w+|[{},]").unwrap());
    let (mut all, mut path, mut starts) = (Vec::new(), Module::new(), vec![0]);
    for token in TOKEN.find_iter(tree).map(|it| it.as_str()).chain([","]) {
        match token {
            "{" => starts.push(path.len()),
            "," | "}" => {
                let start = *starts.last().unwrap();
                if path.len() > start {
                    all.push(path.clone());
                }
                starts.truncate(starts.len() - usize::from(token == "}"));
                path.truncate(*starts.last().unwrap());
            }
            name if !name.starts_with("as ") => path.push(name.to_owned()),
            _ => {}
        }
    }
    all
}

/// The module that defines what `path` names in `from`, if it is of this crate.
fn resolve(uses: &BTreeMap<Module, Vec<Module>>, from: &Module, path: &[String]) -> Option<Module> {
    let mut module = from.clone();
    for (index, name) in path.iter().enumerate() {
        let child = [&module[..], std::slice::from_ref(name)].concat();
        match name.as_str() {
            "crate" => module.clear(),
            "super" => drop(module.pop()),
            "self" => {}
            _ if uses.contains_key(&child) => module = child,
            _ if index == 0 => return None,
            _ => match uses[&module].iter().find(|it| it.last() == Some(name)) {
                Some(reexport) => return resolve(uses, &module, reexport),
                None => break,
            },
        }
    }
    Some(module)
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let import = Regex::new(r"(?m)^(pub\S* )?use ([^;]+);").unwrap();
    let inline = Regex::new(r"\b[a-z_]+(::\w+)+").unwrap();
    for name in libraries().into_keys().chain(["cli".to_owned()]) {
        let (mut uses, mut needs) = (BTreeMap::new(), BTreeMap::new());
        for (module, code) in modules(&name) {
            let imports = || import.captures_iter(&code);
            uses.insert(
                module.clone(),
                imports().flat_map(|it| paths(&it[2])).collect(),
            );
            let private = imports().filter(|it| it.get(1).is_none());
            let mut needed: Vec<_> = private.flat_map(|it| paths(&it[2])).collect();
            let body = import.replace_all(&code, "");
            needed.extend(inline.find_iter(&body).flat_map(|it| paths(it.as_str())));
            needs.insert(module, needed);
        }
        let imported = |from: &Module| -> Vec<_> {
            let all = needs[from].iter().filter_map(|it| resolve(&uses, from, it));
            all.filter(|it| it != from).collect()
        };
        for module in needs.keys() {
            let reached = reachable(module, imported);
            assert!(
                !reached.contains(module),
                "in {name}, {module:?}: {reached:?}"
            );
        }
    }
}
