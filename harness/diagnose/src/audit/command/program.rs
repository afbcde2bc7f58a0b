//! Which tool a command runs, behind its launchers and wrappers.

use fwdcheck_core::flags::InputKind;

use super::environment::assigned;
use super::shell::Word;
use crate::audit::paths;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuildTool {
    Compiler(Compiler),
    /// `ar` and its like.
    Archiver,
    /// Microsoft's `lib` and its like.
    Librarian,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiler {
    /// Offloads when given `-fsycl`. An MPI wrapper or `c++` may well stand for one.
    Gnu,
    /// The same, with the spellings of `cl`.
    Cl,
    /// `icx`, which has the spellings of `cl` on Windows alone.
    Icx,
    /// `dpcpp`, which needs no `-fsycl`.
    Dpcpp,
    DpcppCl,
    /// A compiler or linker that knows no SYCL.
    Host,
    HostCl,
}

impl Compiler {
    pub fn knows_sycl(self) -> bool {
        !matches!(self, Self::Host | Self::HostCl)
    }

    pub fn implies_sycl(self) -> bool {
        matches!(self, Self::Dpcpp | Self::DpcppCl)
    }
}

impl BuildTool {
    fn named(path: &str) -> Option<Self> {
        let file = paths::file_name(path);
        let stem = [".exe", ".bat"]
            .iter()
            .find_map(|suffix| paths::strip_suffix_ignoring_case(file, suffix));
        match stem {
            Some(stem) => Self::of_name(&stem.to_ascii_lowercase()),
            // Only Windows has these, and elsewhere they are ordinary words and folders.
            None if matches!(file, "lib" | "link") && file != path => None,
            None => Self::of_name(file),
        }
    }

    /// Also reads a name with a version after it (`clang++-22`) or a triple before it.
    fn of_name(name: &str) -> Option<Self> {
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
        let compiler = match name {
            "ar" | "xiar" => return Some(Self::Archiver),
            "lib" | "xilib" | "llvm-lib" => return Some(Self::Librarian),
            "icpx" | "clang-dpcpp" | "dpclang" | "dpclang++" | "clang++" | "clang" | "c++"
            | "cc" | "CC" | "mpicxx" | "mpic++" | "mpiCC" | "mpicc" | "mpiicpx" | "mpiicx"
            | "mpiicpc" | "mpiicc" | "icx-cc" | "ifx" | "mpiifx" | "mpif" | "mpifort" | "ftn"
            | "h5c++" | "oshc++" => Compiler::Gnu,
            "icx-cl" | "clang-cl" | "dpclang-cl" => Compiler::Cl,
            "icx" => Compiler::Icx,
            "dpcpp" => Compiler::Dpcpp,
            "dpcpp-cl" => Compiler::DpcppCl,
            "g++" | "gcc" | "gfortran" | "ifort" | "icc" | "icpc" | "flang" | "nvcc" | "hipcc"
            | "nasm" | "yasm" | "ispc" | "ld" | "ld.lld" | "ld.gold" | "ld.bfd" => Compiler::Host,
            "cl" | "link" | "lld-link" | "xilink" | "ml" => Compiler::HostCl,
            _ => {
                let (prefix, tool) = name.rsplit_once('-').filter(|_| name.len() < 64)?;
                let is_tool_prefix = prefix.starts_with(|c: char| c.is_ascii_alphabetic())
                    && !prefix.contains('=')
                    && !matches!(tool, "link" | "lib" | "cl");
                return is_tool_prefix.then(|| Self::of_name(tool))?;
            }
        };
        Some(Self::Compiler(compiler))
    }
}

/// Whether a line that is continued can be the start of a command, and not, say, a quoted macro.
pub fn is_mentioned(line: &str) -> bool {
    line.split_whitespace().any(|word| {
        let word = word.trim_matches('"');
        BuildTool::named(word).is_some()
            || word.starts_with(['$', '%'])
            || matches!(word, "cd" | "-fsycl")
    })
}

/// Programs whose arguments may look like a command that they do not run.
const NOT_LAUNCHERS: &[&str] = &[
    "--",
    "alias",
    "apt",
    "apt-get",
    "cat",
    "checking",
    "configure",
    "cp",
    "echo",
    "export",
    "gmake",
    "grep",
    "ln",
    "ls",
    "make",
    "meson",
    "mkdir",
    "mv",
    "ninja",
    "printf",
    "rem",
    "rm",
    "sed",
    "set",
    "which",
];

/// The `cmake -E` tools that go on to run a command.
const CMAKE_LAUNCHERS: &[&str] = &[
    "env",
    "time",
    "chdir",
    "vs_link_exe",
    "vs_link_dll",
    "__run_co_compile",
];

/// The build tool that a command runs, and the index of its name.
///
/// Whatever comes before that name is taken for a launcher (`ccache`, `VAR=x`, `cmake -E env`, a
/// site's own script) or for a prefix of the log, so that none has to be known.
pub fn find(words: &[Word]) -> Option<(BuildTool, usize)> {
    let text = |index: usize| words.get(index).map_or("", |word| &*word.text);
    let first = paths::file_name(text(0));
    let is_cmake_alone = matches!(first, "cmake" | "cmake.exe")
        && !(text(1) == "-E" && CMAKE_LAUNCHERS.contains(&text(2)));
    // Microsoft's tools start a message with their name and a lone colon.
    if is_cmake_alone || NOT_LAUNCHERS.contains(&first) || text(1) == ":" {
        return None;
    }
    let last_option = words.iter().rposition(|word| is_option(&word.text));
    for index in 0..words.len() {
        // libtool goes on to print the command that it really runs.
        if text(index).starts_with("--mode=") {
            return None;
        }
        if text(index) == "-fsycl" {
            return unknown_compiler(words);
        }
        if text(index).starts_with('-') || assigned(text(index)).is_some() {
            continue;
        }
        let Some(program) = BuildTool::named(text(index)) else {
            continue;
        };
        // `kokkos_launch_compiler icpx icpx …` and `mpicxx icpx …` name two in a row.
        let is_followed_by_tool =
            !text(index + 1).starts_with('-') && BuildTool::named(text(index + 1)).is_some();
        let is_prose = index > 0
            && last_option <= Some(index)
            && program != BuildTool::Archiver
            && InputKind::of(text(index + 1)) == InputKind::Unknown;
        if !is_followed_by_tool && !is_prose {
            return Some((program, index));
        }
    }
    None
}

/// `$CXX -fsycl …`, or a wrapper script of any name.
fn unknown_compiler(words: &[Word]) -> Option<(BuildTool, usize)> {
    let is_flag = |word: &Word| word.text.starts_with('-');
    let index = words.iter().position(is_flag)?.checked_sub(1)?;
    let is_prose = words[..=index].iter().any(|word| word.text.ends_with(':')) || index > 2;
    let is_file = |word: &Word| !is_flag(word) && word.text.contains('.');
    let has_file = words[index + 1..].iter().any(is_file);
    let name = words.iter().position(|it| assigned(&it.text).is_none())?;
    if has_file && !is_prose && name <= index {
        return Some((BuildTool::Compiler(Compiler::Gnu), name));
    }
    let compiler = glued_compiler(&words[..=index]).filter(|_| has_file)?;
    Some((compiler, index))
}

/// `make -j` may print a command into the middle of another job's line: `Building x.oicpx -fsycl`.
fn glued_compiler(words: &[Word]) -> Option<BuildTool> {
    const PROGRESS: [&str; 5] = ["Building", "Built", "Generating", "Linking", "Scanning"];
    const LONGEST_NAME: usize = 16;
    let last = &words.last()?.text;
    let starts = last.char_indices().rev().take(LONGEST_NAME);
    let named = starts.filter_map(|(start, _)| BuildTool::of_name(&last[start..]));
    let offloads = |it: &BuildTool| matches!(it, BuildTool::Compiler(it) if it.knows_sycl());
    let follows_progress = PROGRESS.contains(&&*words[0].text);
    (named.filter(offloads).last())
        .or(follows_progress.then_some(BuildTool::Compiler(Compiler::Gnu)))
}

fn is_option(word: &str) -> bool {
    word.len() > 1 && word.starts_with(['-', '/', '@'])
}

/// Whether `line` starts with a program that only prints or stores what follows.
pub fn runs_nothing(line: &str) -> bool {
    let first = paths::file_name(line.split_whitespace().next().unwrap_or_default());
    NOT_LAUNCHERS.contains(&first)
        || matches!(first, "cmake" | "cmake.exe")
        || first.starts_with('#')
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::audit::command::shell;

    #[rstest]
    #[case("icpx a.cpp", Some("icpx"))]
    #[case(
        "CXX=icpx ccache /opt/bin/clang++-22 -c a.cpp",
        Some("/opt/bin/clang++-22")
    )]
    #[case(
        "cmake -E env CC=/usr/bin/gcc sccache mpicxx -cxx=icpx a.o",
        Some("mpicxx")
    )]
    #[case(
        "cmake -E vs_link_exe --intdir=x --manifests -- ICX.EXE /nologo a.obj",
        Some("ICX.EXE")
    )]
    #[case("x86_64-linux-gnu-g++-12 a.o", Some("x86_64-linux-gnu-g++-12"))]
    #[case("llvm-ar qc libx.a a.o", Some("llvm-ar"))]
    #[case("$CXX -O2 -fsycl a.cpp", Some("$CXX"))]
    #[case("Building CXX object x.oicpx -fsycl a.cpp", Some("x.oicpx"))]
    #[case("Linking CXX executable amy-cxx -fsycl a.o", Some("amy-cxx"))]
    #[case("make[2]: Leaving directory '/b'mpicxx -fsycl a.o", Some("/bmpicxx"))]
    #[case("you may have to add -fsycl for a.cpp", None)]
    #[case("echo icpx -fsycl a.cpp", None)]
    #[case("cmake -DCMAKE_CXX_COMPILER=icpx -fsycl ..", None)]
    #[case("-- Check for working CXX compiler: /opt/icpx - skipped", None)]
    #[case("icpx: warning: -fsycl is unused for a.o", None)]
    #[case("llvm-link a.o -o b.bc", None)]
    #[case("/bin/sh ./libtool --mode=link icpx -fsycl a.lo", None)]
    fn finds_the_tool(#[case] line: &str, #[case] expected: Option<&str>) {
        let words = &shell::split(line).commands[0];
        assert_eq!(find(words).map(|(_, index)| &*words[index].text), expected);
    }
}
