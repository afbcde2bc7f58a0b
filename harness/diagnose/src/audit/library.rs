//! Libraries and objects that a build takes and does not make.

use std::path::{Path, PathBuf};

use fwdcheck_core::OffloadModel;
use fwdcheck_core::devices::targets::{INTEL_GPU_PREFIX, IntelGpu};
use fwdcheck_core::flags::InputKind;
use fwdcheck_core::program::Image;

use crate::audit::paths;

/// Where a linker looks after the folders of `-L`.
const SYSTEM_FOLDERS: [&str; 5] = [
    "/usr/local/lib",
    "/usr/lib/x86_64-linux-gnu",
    "/usr/lib64",
    "/usr/lib",
    "/lib",
];

/// The file of `-lNAME`. In each folder a shared library wins.
pub fn find(name: &str, folders: impl Iterator<Item = PathBuf>) -> Option<PathBuf> {
    let names = file_names(name);
    let folders = folders.chain(SYSTEM_FOLDERS.map(PathBuf::from));
    folders
        .flat_map(|folder| Vec::from_iter(names.iter().map(|it| folder.join(it))))
        .find(|it| it.is_file())
}

pub fn file_names(name: &str) -> Vec<String> {
    match name.strip_prefix(':') {
        Some(exact) => vec![exact.to_owned()],
        None => vec![format!("lib{name}.so"), format!("lib{name}.a")],
    }
}

/// The flags of each kind of compile that would give the code which `file` leaves to a link. Nothing
/// if that cannot be told.
pub fn compiles_behind(file: &Path) -> Option<Vec<[String; 3]>> {
    let kind = InputKind::of(&file.to_string_lossy());
    if kind == InputKind::SharedLibrary {
        return Some(Vec::new());
    }
    let mut images = fwdcheck_binary::read(file).ok()?.images;
    images.retain(|it| !it.linked);
    // An object is the build's own, and its flags are yet to be seen.
    if kind == InputKind::Object && !images.is_empty() {
        return None;
    }
    let members = images.chunk_by(|a, b| a.member == b.member);
    let mut compiles = members.map(compile_of).collect::<Option<Vec<_>>>()?;
    compiles.sort_unstable();
    compiles.dedup();
    Some(compiles)
}

fn compile_of(images: &[Image]) -> Option<[String; 3]> {
    let target = |image: &Image| {
        // The flags that put options into an image cannot be told from them.
        let is_implied = |word: &str| {
            matches!(word, "" | "-device_options" | "pvc") || word.ends_with("-auto-large-GRF-mode")
        };
        let options = [&image.compile_options, &image.link_options];
        if !options.iter().flat_map(|it| it.split(' ')).all(is_implied) {
            return None;
        }
        Some(match &image.arch {
            Some(arch) => [INTEL_GPU_PREFIX, IntelGpu::named(arch.as_str())?.name].concat(),
            None => image.target.triple()?.full_name().to_owned(),
        })
    };
    let targets = images.iter().map(target).collect::<Option<Vec<_>>>()?;
    let model = match images[0].is_bundled {
        true => OffloadModel::Old,
        false => OffloadModel::New,
    };
    Some([
        "-fsycl".to_owned(),
        model.flag().to_owned(),
        format!("-fsycl-targets={}", targets.join(",")),
    ])
}

/// Whether `-lNAME` is known to leave no device code to a link.
pub fn is_system_library(name: &str) -> bool {
    const NAMES: &str = "OpenCL anl atomic blas bz2 c c++ c++abi cblas ccl crypt crypto cublas cuda cudart \
        curl dl dnnl fftw3 fftw3f gomp hwloc ifcore ifcoremt ifport intlc jpeg lapack lapacke lzma m \
        metis mvec ncurses netcdf nsl numa omp omptarget open-pal open-rte openblas png pthread quadmath \
        resolv rt ssl sycl sycl-devicelib-host sycl-preview ur_loader util uuid xml2 ze_loader zstd";
    match name.strip_prefix(':') {
        Some(file) => is_system_file(file) || file.contains(".so"),
        None => {
            NAMES.split_whitespace().any(|it| it == name)
                || name.starts_with("mkl_")
                || name.starts_with("python3")
                || is_system_file(&format!("lib{name}.a"))
        }
    }
}

/// Whether a file that the build does not make is known to hold no device code.
pub fn is_system_file(path: &str) -> bool {
    const FOLDERS: &[&str] = &[
        "/lib/",
        "/lib64/",
        "/usr/lib/",
        "/usr/lib32/",
        "/usr/lib64/",
        "c:/program files (x86)/windows kits/",
    ];
    const NAMES: &[&str] = &[
        "crt1.",
        "crti.",
        "crtn.",
        "crtbegin",
        "crtend",
        "Scrt1.",
        "for_main",
        "libboost_",
        "libbenchmark",
        "libcudart",
        "libgcc",
        "libgfortran",
        "libgmock",
        "libgtest",
        "libhdf5",
        "libimf",
        "libiomp",
        "libirc",
        "libmkl_",
        "libmpi",
        "libstdc++",
        "libsvml",
        "libtbb",
        "libz.",
        "mkl_",
    ];
    let name = paths::file_name(path);
    // The linker finds a bare `kernel32.lib` among the system's.
    let is_windows_library = name.strip_suffix(".lib").is_some_and(|stem| {
        stem.ends_with("32")
            || [
                "sycl",
                "opencl",
                "ze_loader",
                "uuid",
                "winspool",
                "msvcrt",
                "libcmt",
                "libmm",
                "ucrt",
                "psapi",
                "shlwapi",
                "dbghelp",
                "bcrypt",
                "winmm",
                "version",
                "ntdll",
            ]
            .iter()
            .any(|start| stem.starts_with(start))
    });
    let is_known = FOLDERS.iter().any(|folder| path.starts_with(folder))
        || NAMES.iter().any(|start| name.starts_with(start));
    is_windows_library || (is_known && !name.contains("sycl"))
}
