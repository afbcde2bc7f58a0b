//! Build folders that are configured and not built, and have been moved since.

use predicates::str::contains;
use rstest::rstest;
use serde_json::json;

use super::*;
use crate::support::command;

const CACHE: (&str, &str) = (
    "CMakeCache.txt",
    "CMAKE_CACHEFILE_DIR:INTERNAL=/old place\n",
);

const RULES: &str = "\
rule CXX
  command = ccache icpx $FLAGS -MD -MT $out -o $out -c $in
rule AR
  command = rm -f $out && ar qc $out $in
rule LINK
  command = $PRE_LINK && icpx $LINK_FLAGS @$RSP_FILE -o ${out} && :
  rspfile = $RSP_FILE
  rspfile_content = $in $LINK_LIBRARIES
";

const NINJA: &str = r#"# A comment
include CMakeFiles/rules.ninja
gpu = -fsycl $
    -fsycl-targets=spir64_gen

build my$ app: LINK main.o | libk.a || order
  PRE_LINK = :
  LINK_FLAGS = $gpu -Xs "-device dg1 -options '-DA -DB'"
  LINK_LIBRARIES = -Wl,--whole-archive libk.a -Wl,--no-whole-archive -Wl,-rpath,\$$ORIGIN
  RSP_FILE = app.rsp
build main.o: CXX /s/main.cpp
build k.dir/my$ k.o: CXX /s/my$ k.cpp
  FLAGS = $gpu
build libk.a: AR k.dir/my$ k.o
build all: phony my$ app
default all
"#;

fn ninja_files() -> Vec<(&'static str, String)> {
    let files = [
        CACHE,
        ("build.ninja", NINJA),
        ("CMakeFiles/rules.ninja", RULES),
    ];
    files.map(|(name, text)| (name, text.to_owned())).into()
}

fn make_files() -> Vec<(&'static str, String)> {
    let recipe = r#"CMAKE_BINARY_DIR = "/old place"
include k/CMakeFiles/k.dir/flags.make
k/CMakeFiles/k.dir/k.o: /s/k.cpp
	@$(CMAKE_COMMAND) -E cmake_echo_color "Building"
	cd "/old place/k" && icpx $(CXX_DEFINES) $(CXX_FLAGS) -o CMakeFiles/k.dir/k.o -c /s/k.cpp
k/CMakeFiles/k.dir/k.s: cmake_force
	cd "/old place/k" && icpx $(CXX_DEFINES) $(CXX_FLAGS) -S /s/k.cpp -o CMakeFiles/k.dir/k.s
"#;
    vec![
        (CACHE.0, CACHE.1.to_owned()),
        (
            "CMakeFiles/TargetDirectories.txt",
            "/old place/k/CMakeFiles/k.dir\n/old place/CMakeFiles/app.dir\n".to_owned(),
        ),
        (
            "k/CMakeFiles/k.dir/flags.make",
            format!("# flags\nCXX_DEFINES = \nCXX_FLAGS = {}\n", &COMPILE[5..]),
        ),
        ("k/CMakeFiles/k.dir/build.make", recipe.to_owned()),
        (
            "k/CMakeFiles/k.dir/link.txt",
            "ar qc libk.a CMakeFiles/k.dir/k.o\nranlib libk.a\n".to_owned(),
        ),
        (
            "CMakeFiles/app.dir/link.txt",
            format!("{FAILS} @CMakeFiles/app.dir/objects1.rsp -o \"my app\"\n"),
        ),
        (
            "CMakeFiles/app.dir/objects1.rsp",
            "-Wl,--whole-archive k/libk.a -Wl,--no-whole-archive\n".to_owned(),
        ),
        (
            "CMakeFiles/removed.dir/link.txt",
            format!("{FAILS} gone.o -o removed\n"),
        ),
    ]
}

#[rstest]
#[case::ninja(ninja_files(), ".")]
#[case::ninja_file(ninja_files(), "build.ninja")]
#[case::make(make_files(), ".")]
#[case::link_script(make_files(), "CMakeFiles/app.dir/link.txt")]
fn reads_a_build(
    #[case] mut files: Vec<(&str, String)>,
    #[case] path: &str,
    #[values(false, true)] from_windows: bool,
) {
    for (_, text) in files.iter_mut().filter(|_| from_windows) {
        *text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    }
    let folder = Project::spaced().holding(&files);
    assert_eq!(verdicts(&audit(&folder, path, "")), "my app=fails");
}

#[test]
fn a_flag_is_placed_at_its_variable() {
    let folder = Project::spaced().holding(&ninja_files());
    let targets = audit(&folder, "build.ninja", "");
    assert_eq!(
        targets[0]["flags"][0]["place"],
        json!({"file": "build.ninja", "line": 8})
    );
}

#[test]
fn flags_make_stands_in_for_build_make() {
    let mut files = make_files();
    files.retain(|(name, _)| !name.ends_with("build.make"));
    let folder = Project::spaced().holding(&files);
    assert_eq!(verdicts(&audit(&folder, ".", "")), "my app=fails");
}

fn database() -> String {
    let entries = json!([
        {"directory": "/old place", "file": "a.cpp", "command": format!("{FAILS} -o CMakeFiles/one.dir/a.o -c a.cpp")},
        {"directory": "/old place", "file": "b.cpp", "arguments": ["icpx", "-fsycl", "-fsycl-targets=spir64_gen", "-Xs", "-device dg1", "-o", "CMakeFiles/two.dir/b.o", "-c", "b.cpp"]},
    ]);
    serde_json::to_string_pretty(&entries).unwrap()
}

#[test]
fn a_database_alone_says_that_it_lacks_the_links() {
    let folder = folder_with(&[("compile_commands.json", &database())]);
    let targets = audit(&folder, "compile_commands.json", "");
    assert_eq!(verdicts(&targets), "one=unresolved two=unresolved");
    assert_eq!(targets[0]["verdict_of_steps"], "fails");
    assert_eq!(targets[1]["verdict_of_steps"], "same");
    let text = command("audit").arg(folder.root()).assert();
    text.stdout(contains("lacks the link steps"));
}

#[test]
fn a_database_uses_the_links_beside_it_or_in_a_log() {
    let link = format!("{SAME} CMakeFiles/two.dir/b.o -o two\n");
    let folder = folder_with(&[
        ("compile_commands.json", &database()),
        ("CMakeFiles/two.dir/link.txt", &link),
    ]);
    for path in ["compile_commands.json", "."] {
        assert_eq!(verdicts(&audit(&folder, path, "")), "two=same");
    }
    let folder = folder_with(&[("compile_commands.json", &database())]);
    assert_eq!(
        verdicts(&audit(&folder, "- compile_commands.json", link)),
        "two=same"
    );
}
