//! One module of device code, and what is built of it.

use crate::named_enum;
use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

use super::{Aspect, Kernel};
use crate::Triple;
use crate::devices::IpVersion;

/// One module of device code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Image {
    pub target: Target,
    pub compile_options: String,
    pub link_options: String,
    pub kernels: Vec<Kernel>,
    /// One for each Intel GPU that it has ready code for.
    pub builds: Vec<Build>,
    pub format: Format,
    /// The device that the compiler meant it for, where it says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arch: Option<ArchName>,
    /// False for an object's code that the device link has yet to finish.
    pub linked: bool,
    pub compressed: bool,
    #[serde(skip_serializing_if = "Needs::is_empty")]
    pub needs: Needs,
    /// It repeats another image's kernels, with the defaults of their specialization constants.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_default_constants: bool,
    /// It offers device functions to other images.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub exports_functions: bool,
    /// The member of a static archive that holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
    #[serde(skip)]
    pub properties: Properties,
    /// The SPIR-V that a GPU binary carries, for a GPU that it has no code for.
    #[serde(skip)]
    pub ir: Option<Ir>,
    /// No constructor hands it to the run time.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unregistered: bool,
    /// A file does not tell.
    #[serde(skip)]
    pub making: Option<Making>,
    /// It is in a bundle, as the old offload model stores an object's code.
    #[serde(skip)]
    pub is_bundled: bool,
    /// Only a reader that is asked for them keeps them.
    #[serde(skip)]
    pub contents: Option<Box<Contents>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Contents {
    /// Without any compression.
    pub code: Vec<u8>,
    pub properties: Vec<Property>,
}

/// Something that an image tells the runtime.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Property {
    /// Such as `SYCL/misc properties`.
    pub set: String,
    pub name: String,
    /// Its value, if that is a number.
    pub number: Option<u64>,
    pub bytes: Vec<u8>,
}

impl Image {
    /// A linked image with nothing in it.
    pub fn new(target: impl Into<Target>) -> Self {
        Self {
            target: target.into(),
            compile_options: String::new(),
            link_options: String::new(),
            kernels: Vec::new(),
            builds: Vec::new(),
            format: Format::Unknown,
            arch: None,
            linked: true,
            compressed: false,
            needs: Needs::default(),
            has_default_constants: false,
            exports_functions: false,
            member: None,
            properties: Properties::default(),
            ir: None,
            is_unregistered: false,
            making: None,
            is_bundled: false,
            contents: None,
        }
    }

    /// The kernels that one of its builds really has code for.
    pub fn kernels_of<'a>(&'a self, build: &'a Build) -> impl Iterator<Item = &'a Kernel> {
        self.kernels.iter().filter(|it| build.has_code_for(it))
    }
}

/// The properties from which the run time makes options.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Properties {
    /// `sycl-grf-size`, where 0 means automatic.
    pub registers: Option<u64>,
    pub optimisation_level: Option<u64>,
    pub is_esimd: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ir {
    /// What the GPU driver compiles it with.
    pub options: String,
    pub bytes: u64,
}

/// What only the compiler's jobs tell of an image.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Making {
    pub step: usize,
    /// The arguments of opencl-aot.
    pub cpu_options: Vec<String>,
    pub translator_options: Vec<String>,
    /// sycl-post-link adds a copy with the defaults of specialization constants, if it has any.
    pub adds_default_constants: bool,
    /// The bfloat16 and sanitizer libraries.
    pub libraries: Vec<String>,
    pub post_link_targets: Vec<String>,
}

/// What ocloc built for one GPU.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Build {
    /// ocloc 22.43 names the GPU only in a fat archive.
    #[serde(flatten, serialize_with = "version_and_name")]
    pub ip: Option<IpVersion>,
    /// As ocloc records them: `-options`, then this GPU's `-device_options`.
    pub options: String,
    /// Kernels that the image lists and this binary has no code for, sorted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lacks: Vec<Kernel>,
    /// Without any SPIR-V in it.
    pub bytes: u64,
    pub resources: Vec<Resources>,
    /// The name of its member in a fat archive, if that is a product's and not a version.
    #[serde(skip)]
    pub product: Option<String>,
    /// A file records neither these nor the next.
    #[serde(skip)]
    pub internal_options: String,
    /// ocloc's own options, such as `-revision_id 3`.
    #[serde(skip)]
    pub settings: Vec<String>,
}

/// What one kernel takes of a GPU, as `.ze_info` says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Resources {
    pub kernel: Kernel,
    pub registers: u32,
    pub simd: u32,
    pub spill_bytes: u64,
}

impl Build {
    pub fn new(ip: Option<IpVersion>, options: impl Into<String>) -> Self {
        Self {
            ip,
            options: options.into(),
            ..Self::default()
        }
    }

    pub fn has_code_for(&self, kernel: &Kernel) -> bool {
        self.lacks.binary_search(kernel).is_err()
    }
}

fn version_and_name<S: Serializer>(
    ip: &Option<IpVersion>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let name = |ip: IpVersion| ip.usual().name().map_or(ip.into(), str::to_owned);
    serializer.collect_map([("ip", ip.map(String::from)), ("device", ip.map(name))])
}

/// An offload target, by its short triple.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Target {
    Known(Triple),
    /// Such as `spir64_fpga`.
    Other(String),
}

impl Target {
    pub fn parse(triple: &str) -> Self {
        let short = triple.split('-').next().unwrap_or_default();
        // Today's AMD images have a triple for each arch: `amdgpu9.00-amd-amdhsa`.
        let amd = short.starts_with("amdgpu").then_some(Triple::Amd);
        (Triple::parse(short).or(amd)).map_or_else(|| Self::Other(short.to_owned()), Self::Known)
    }

    pub fn triple(&self) -> Option<Triple> {
        match self {
            Self::Known(triple) => Some(*triple),
            Self::Other(_) => None,
        }
    }
}

impl From<Triple> for Target {
    fn from(triple: Triple) -> Self {
        Self::Known(triple)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(triple) => f.pad(triple.short_name()),
            Self::Other(name) => f.pad(name),
        }
    }
}

impl Serialize for Target {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A device as a tool spells it: `bmg_g21`, `sm_80`, or several with commas between.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ArchName(String);

impl ArchName {
    /// Nothing for the spellings that name no device.
    pub fn parse(name: &str) -> Option<Self> {
        (!matches!(name, "" | "generic")).then(|| Self(name.to_owned()))
    }

    pub fn of_all<'a>(mut names: impl Iterator<Item = &'a str>) -> Option<Self> {
        let first = Self::parse(names.next()?)?;
        Some(Self(names.fold(first.0, |list, name| list + "," + name)))
    }

    pub fn items(&self) -> impl Iterator<Item = &str> {
        crate::words::pieces(&self.0, b',')
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for ArchName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

named_enum! {
    /// What an image's bytes are, under any compression.
    Format {
        Spirv "spirv"
        Bitcode "bitcode"
        /// ocloc's binary for one GPU: a zebin, or the older format of 22.43.
        GpuBinary "gpu-binary"
        /// ocloc's archive of binaries for several GPUs.
        FatArchive "fat-archive"
        /// opencl-aot's binary.
        CpuBinary "cpu-binary"
        /// PTX, a cubin or an AMD code object.
        VendorBinary "vendor-binary"
        Empty "empty"
        Unknown "unknown"
    }
}

/// What an image's kernels require of a device.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Needs {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aspects: Vec<Aspect>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sub_group_size: Option<u32>,
}

impl Needs {
    pub fn is_empty(&self) -> bool {
        self.aspects.is_empty() && self.sub_group_size.is_none()
    }
}
