//! All the files behind the paths that a user names, judged.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use fwdcheck_binary::{Error, survey};
use fwdcheck_core::program::Program;
use fwdcheck_rules::accepted::Entry;
use fwdcheck_rules::runs::{self, Run};
use fwdcheck_rules::wanted::{Wanted, WantedDevices};
use fwdcheck_rules::{Finding, Rule};
use fwdcheck_runtime::Gpu;

use crate::inspect::Compared;
use crate::inspect::compare::{NotComparable, compare};
use crate::inspect::gpus::KEEP_KERNELS;
use crate::wording::names;

#[derive(Debug)]
pub struct Inspected {
    /// Its path as given, and on through any folder or wheel.
    pub id: String,
    /// What stays the same in the next release: its path within the folder or wheel, or its name.
    pub name: String,
    pub binary: Program,
    pub findings: Vec<Finding>,
    runs: OnceLock<Vec<Run>>,
}

#[derive(Debug)]
pub struct Unreadable {
    pub id: String,
    pub error: Error,
}

#[derive(Debug, Default)]
pub struct Inspection {
    pub files: Vec<Inspected>,
    pub unreadable: Vec<Unreadable>,
    /// How many binaries in folders and wheels have no device code.
    pub without_code: usize,
    /// How many objects in them are left out for the sake of linked files.
    pub objects_left_out: usize,
    /// The baseline's entries that are no longer found.
    pub mended: Vec<Entry>,
    pub wanted: WantedDevices,
}

impl Inspection {
    pub fn of(paths: &[impl AsRef<Path>], wanted: &WantedDevices) -> Self {
        let mut inspection = Self {
            wanted: wanted.clone(),
            ..Self::default()
        };
        for path in paths {
            inspection.add(path.as_ref());
        }
        // Among others, as in `inspect *.so`, a file without code is no fault unless code is expected.
        let is_fault =
            !wanted.all().is_empty() || !inspection.files.iter().any(Inspected::has_kernels);
        for file in &mut inspection.files {
            if !file.has_kernels() && (is_fault || file.binary.images.is_empty()) {
                let finding = file.without_kernels().warning_if(!is_fault);
                file.findings = vec![finding];
            }
        }
        inspection
    }

    fn add(&mut self, path: &Path) {
        let survey = survey(path);
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();

        let has_any =
            (survey.found.iter()).any(|it| it.binary.as_ref().is_ok_and(Program::has_kernels));
        self.objects_left_out += survey.objects_left_out;
        if survey.found.is_empty() {
            let id = path.display().to_string();
            self.files
                .push(Inspected::empty(id, file_name.into_owned()));
            return;
        }
        self.without_code += survey.without_code;
        for found in survey.found {
            let (id, name) = match &*found.name {
                "" => (path.display().to_string(), file_name.to_string()),
                name => (path.join(name).display().to_string(), name.to_owned()),
            };
            match found.binary {
                Err(error) => self.unreadable.push(Unreadable { id, error }),
                // Linking with -fsycl leaves empty images in a package's host-only parts.
                Ok(binary) if has_any && !binary.has_kernels() => self.without_code += 1,
                Ok(binary) => self.files.push(Inspected {
                    runs: OnceLock::new(),
                    findings: crate::inspect::findings(&binary, &self.wanted),
                    id,
                    name,
                    binary,
                }),
            }
        }
    }

    /// What the wanted GPUs do with the kernels of `file`; with none wanted, what all do.
    pub fn runs(&self, file: &Inspected) -> Vec<Run> {
        static ALL: LazyLock<Vec<Wanted>> =
            LazyLock::new(|| Gpu::all().iter().map(Wanted::from).collect());
        let wanted = self.wanted.all();
        let runs = || runs::by_kernel(&file.binary, if wanted.is_empty() { &ALL } else { &wanted });
        file.runs.get_or_init(runs).clone()
    }

    /// Of each file that has kernels.
    pub fn all_runs(&self) -> impl Iterator<Item = Run> {
        let files = self.files.iter().filter(|it| it.has_kernels());
        files.flat_map(|it| self.runs(it))
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.files.iter().flat_map(|file| &file.findings)
    }

    /// Whether every file was read, and no error is left that the baseline does not accept.
    pub fn holds(&self) -> bool {
        self.unreadable.is_empty() && self.findings().all(|it| it.accepted || !it.is_error())
    }

    /// Holds each file against its namesake in `new`, and the rest of each side against the other's.
    pub fn against(
        &self,
        new: &Self,
        wanted: &WantedDevices,
    ) -> Vec<(String, Result<Compared, NotComparable>)> {
        let mut by_name = BTreeMap::<&str, [Vec<&Inspected>; 2]>::new();
        for (side, inspection) in [self, new].into_iter().enumerate() {
            for file in &inspection.files {
                by_name.entry(&file.name).or_default()[side].push(file);
            }
        }
        let (mut pairs, single): (Vec<_>, Vec<_>) =
            (by_name.into_values()).partition(|[old, new]| !old.is_empty() && !new.is_empty());
        pairs.push([0, 1].map(|side| single.iter().flat_map(|it| it[side].clone()).collect()));
        let compared = |[old, new]: [Vec<&Inspected>; 2]| {
            let named = if old.is_empty() { &new } else { &old };
            let id = names(named.iter().map(|it| &it.id), 1);
            (!named.is_empty()).then(|| (id, compare(&as_one(&old), &as_one(&new), wanted)))
        };
        pairs.into_iter().filter_map(compared).collect()
    }
}

fn as_one<'a>(files: &[&'a Inspected]) -> Cow<'a, Program> {
    let images = files.iter().flat_map(|it| &it.binary.images);
    match files {
        [only] => Cow::Borrowed(&only.binary),
        _ => Cow::Owned(Program::of(images.cloned().collect())),
    }
}

impl Inspected {
    pub(crate) fn empty(id: String, name: String) -> Self {
        Self {
            runs: OnceLock::new(),
            id,
            name,
            binary: Program::default(),
            findings: Vec::new(),
        }
    }

    pub fn has_kernels(&self) -> bool {
        self.binary.has_kernels()
    }

    /// Those that no baseline accepts.
    pub fn open_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|it| !it.accepted)
    }

    fn without_kernels(&self) -> Finding {
        let (message, fix) = match self.binary.images.is_empty() {
            true => (
                "it holds no SYCL device code, so nothing is judged",
                "if it should have kernels, link it with `icpx -fsycl`, not with the host's linker",
            ),
            false => (
                "its SYCL images hold no kernel, so nothing is judged",
                KEEP_KERNELS,
            ),
        };
        Finding::error(Rule::NoDeviceCode, message).with_fix(fix)
    }
}
