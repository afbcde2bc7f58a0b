//! Taking the machine out of a trace.

use std::path::Path;

use fwdcheck_core::{INSTALL_DIR, Job, TEMP_FILE};

use super::relocation::FOLDER_MARK;
use super::sandbox::Sandbox;

/// Its value is random.
const UNIQUE_PREFIX: &str = "-fsycl-unique-prefix=";

pub struct Placeholders {
    temp: String,
    /// Paths and what they become, in order.
    folders: Vec<(String, String)>,
}

impl Placeholders {
    pub fn new(sandbox: &Sandbox, tools: &Path) -> Self {
        let text = |path: &Path| path.display().to_string();
        let mut folders = vec![install_folder(tools), (text(&sandbox.work), ".".to_owned())];
        for (typed, link) in sandbox.relocation.moved() {
            let without_slash = typed[..typed.len() - 1].to_owned();
            folders.push((format!("{link}{FOLDER_MARK}"), without_slash));
            folders.push((link.clone(), typed.clone()));
        }
        Self {
            temp: text(&sandbox.temp),
            folders,
        }
    }

    pub fn apply_to<'j>(&self, jobs: impl IntoIterator<Item = &'j mut Job>) {
        for arg in jobs.into_iter().flat_map(|job| &mut job.args) {
            *arg = self.apply(arg).into();
        }
    }

    pub fn apply(&self, text: &str) -> String {
        if text.starts_with(UNIQUE_PREFIX) {
            return format!("{UNIQUE_PREFIX}<uid>");
        } else if !text.contains('/') {
            return text.to_owned();
        }
        let mut pieces = text.split(&self.temp);
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            text.push_str(TEMP_FILE);
            text.push_str(&piece[end_of_temp_name(piece)..]);
        }
        for (path, placeholder) in &self.folders {
            if text.contains(path) {
                text = text.replace(path, placeholder);
            }
        }
        text
    }
}

/// The folder above `bin`. Where that is `/usr`, only `bin` itself belongs to the compiler.
fn install_folder(tools: &Path) -> (String, String) {
    let bin = tools.ancestors().take(2).find(|path| path.ends_with("bin"));
    let bin = bin.unwrap_or(tools);
    match bin.parent().and_then(Path::to_str) {
        Some("/" | "/usr" | "/usr/local" | "/tmp") | None => {
            (format!("{}/", bin.display()), format!("{INSTALL_DIR}/bin/"))
        }
        Some(root) => (format!("{root}/"), format!("{INSTALL_DIR}/")),
    }
}

/// A temporary file is named after a source and an arch, which may hold commas and spaces. So its
/// name ends at the first separator after the random part: `/a-pvc,dg1-3fa91c.bc,triple=…`.
pub fn end_of_temp_name(text: &str) -> usize {
    let is_random_part = |part: &[u8]| {
        part[0] == b'-' && part[1..7].iter().all(u8::is_ascii_hexdigit) && b"._".contains(&part[7])
    };
    let mut parts = text.as_bytes().windows(8);
    let random_part = parts.position(is_random_part).unwrap_or(0);
    let separator = text[random_part..].find([',', ' ', '\'', '"', ':']);
    separator.map_or(text.len(), |length| random_part + length)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("-o=TEMP/icpx-76b74bda3a/a-2c981f.out", "-o=<tmp>")]
    #[case("--out-dir=TEMP/icpx-76b74bda3a", "--out-dir=<tmp>")]
    #[case("intel_gpu_pvc,TEMP/a.out-a7e4ec_0.bc", "intel_gpu_pvc,<tmp>")]
    #[case("file=TEMP/my a-pvc,dg1-0c0af9.bc,arch=pvc", "file=<tmp>,arch=pvc")]
    #[case("TEMP/a-000000.o,TEMP/b-111111.o", "<tmp>,<tmp>")]
    #[case("/opt/x/bin/compiler/../../lib", "<install>/bin/compiler/../../lib")]
    #[case("-I/opt/xy/include", "-I/opt/xy/include")]
    fn replaces_whole_paths(#[case] text: &str, #[case] expected: &str) {
        let sandbox = Sandbox::new().unwrap();
        let text = text.replace("TEMP", sandbox.temp.to_str().unwrap());
        let placeholders = Placeholders::new(&sandbox, Path::new("/opt/x/bin/compiler"));
        assert_eq!(placeholders.apply(&text), expected);
    }

    #[test]
    fn relocated_paths_stay_inside_and_come_back_as_typed() {
        let typed = "-c /src/a.cpp ../../b.cpp x/../c.o -o/abs/a.o -MF ../a.d -L/lib -L .. -L ../ -Xs /kept.o";
        let typed = fwdcheck_core::words::split_gnu(typed);
        let mut sandbox = Sandbox::new().unwrap();
        let relocated = sandbox.relocation.step(&typed.clone().into()).unwrap();
        let root = sandbox.root().to_str().unwrap();
        assert_eq!(relocated.iter().filter(|arg| arg.contains(root)).count(), 8);
        let placeholders = Placeholders::new(&sandbox, Path::new("/opt/x/bin"));
        let back: Vec<_> = relocated
            .iter()
            .map(|arg| placeholders.apply(arg))
            .collect();
        assert_eq!(back, typed);
    }
}
