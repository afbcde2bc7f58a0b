//! No file of a folder is passed over if it could hold device code.

use assert_cmd::assert::Assert;
use predicates::str::contains;
use rstest::rstest;

use super::fixture::{PVC, jit};
use super::inspect;
use crate::support::Project;

/// Runs `script` in `dist`, which has a sound library; `../real` has one without code for PVC.
fn release(script: &str) -> Assert {
    let folder = Project::spaced();
    folder.library("dist/good.so", &[folder.aot(&[(PVC, "")], &["A"])]);
    folder.library("real/jit.so", &[jit("", &["B"])]);
    folder.link("real.o", "-c", &[jit("", &["B"])]);
    folder.write("script", format!("cd dist; {script}"));
    folder.execute("sh", "-e script");
    inspect(&folder, "dist --expect-device pvc")
}

#[rstest]
#[case("ln -s ../real lib", "dist/lib/jit.so")]
#[case("tar cf p.tar -C .. real", "dist/p.tar/real/jit.so")]
#[case("tar czf p.tar.gz -C ../real .", "dist/p.tar.gz/jit.so")]
#[case("gzip < ../real/jit.so > jit.so.gz", "dist/jit.so.gz")]
#[case("cp ../real.o .", "dist/real.o")]
fn what_can_be_read_is_judged(#[case] script: &str, #[case] file: &str) {
    release(script)
        .code(1)
        .stdout(contains(format!("--> {file}\n")));
}

#[rstest]
#[case(": > libops.so", "libops.so: truncated or damaged: it is empty")]
#[case(": > app; chmod +x app", "app: truncated")]
#[case("echo version 1 > OPS.DLL", "OPS.DLL: not a program")]
#[case("head -c 3 good.so > libops.so.1.2", "libops.so.1.2: not a program")]
#[case("ln -s libops.so.1 libops.so", "libops.so: No such file")]
#[case("ln -s ../lib64 lib", "lib: No such file")]
#[case("echo packed > p-1.0.tar.xz", "p-1.0.tar.xz: not a program")]
#[case("tar cz ../real 2>/dev/null | head -c 300 > p.tgz", "p.tgz: truncated")]
fn what_cannot_be_read_is_named(#[case] script: &str, #[case] error: &str) {
    release(script)
        .code(2)
        .stderr(contains(format!("dist/{error}")));
}

#[rstest]
#[case("ln -s . here; ln -s good.so libgood.so")]
#[case("echo 'INPUT(good.so)' > libgood.so; : > __init__.py; : > REQUESTED")]
#[case("echo text | gzip > ops.1.gz; ln -s gone LICENSE.txt")]
#[case("echo text > a.py; tar czf p-1.0.tar.gz a.py")]
fn what_holds_no_code_is_no_obstacle(#[case] script: &str) {
    release(script).success().stdout(contains("no findings"));
}
