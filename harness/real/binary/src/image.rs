//! What a file holds.

use std::fmt;

use fwdcheck_core::Triple;
use fwdcheck_core::devices::IpVersion;
use serde::{Serialize, Serializer};

use crate::Kernel;

/// The device code of one program, library, object or static archive.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Binary {
    pub images: Vec<Image>,
    /// The banners of the SYCL-capable compilers that built its parts. Windows files record none.
    pub compilers: Vec<String>,
    /// The SYCL runtime library that it needs: `libsycl.so.8`.
    pub runtime: Option<String>,
}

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
    /// It is in a bundle, as the old offload model stores an object's code.
    #[serde(skip)]
    pub is_bundled: bool,
    /// Only [`crate::read_with_contents`] keeps them.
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
            is_bundled: false,
            contents: None,
        }
    }

    /// The kernels that one of its builds really has code for.
    pub fn kernels_of<'a>(&'a self, build: &'a Build) -> impl Iterator<Item = &'a Kernel> {
        let has_code = |kernel: &&Kernel| build.lacks.binary_search(kernel).is_err();
        self.kernels.iter().filter(has_code)
    }
}

/// What ocloc built for one GPU.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Build {
    /// ocloc 22.43 names the GPU only in a fat archive.
    pub ip: Option<IpVersion>,
    /// Its name, or its IP version where no catalogue has it.
    pub device: Option<ArchName>,
    /// As ocloc records them: `-options`, then this GPU's `-device_options`.
    pub options: String,
    /// Kernels that the image lists and this binary has no code for, sorted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lacks: Vec<Kernel>,
}

impl Build {
    pub fn new(ip: Option<IpVersion>, options: impl Into<String>) -> Self {
        let name = |ip: IpVersion| match ip.usual().name() {
            Some(name) => ArchName(name.to_owned()),
            None => ArchName(ip.to_string()),
        };
        Self {
            ip,
            device: ip.map(name),
            options: options.into(),
            lacks: Vec::new(),
        }
    }
}

/// An offload target, by its short triple.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Target {
    Known(Triple),
    /// Such as `spir64_fpga`.
    Other(String),
}

impl Target {
    pub(crate) fn parse(triple: &str) -> Self {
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
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct ArchName(String);

impl ArchName {
    /// Nothing for the spellings that name no device.
    pub fn parse(name: &str) -> Option<Self> {
        (!matches!(name, "" | "generic")).then(|| Self(name.to_owned()))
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

/// What an image's bytes are, under any compression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Spirv,
    Bitcode,
    /// ocloc's binary for one GPU: a zebin, or the older format of 22.43.
    GpuBinary,
    /// ocloc's archive of binaries for several GPUs.
    FatArchive,
    /// opencl-aot's binary.
    CpuBinary,
    /// PTX, a cubin or an AMD code object.
    VendorBinary,
    Empty,
    Unknown,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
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

/// A `sycl::aspect`, by its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Aspect(pub u32);

impl Aspect {
    pub const FP16: Self = Self(5);
    pub const FP64: Self = Self(6);
    pub const ATOMIC64: Self = Self(28);
    pub const ESIMD: Self = Self(53);
    pub const MATRIX: Self = Self(58);
}

impl fmt::Display for Aspect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::FP16 => f.write_str("fp16"),
            Self::FP64 => f.write_str("fp64"),
            Self::ATOMIC64 => f.write_str("atomic64"),
            Self::ESIMD => f.write_str("ext_intel_esimd"),
            Self::MATRIX => f.write_str("ext_intel_matrix"),
            Self(number) => write!(f, "aspect {number}"),
        }
    }
}

impl Serialize for Aspect {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
