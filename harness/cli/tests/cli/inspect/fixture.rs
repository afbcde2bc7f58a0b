//! Programs laid out as DPC++ lays them out, made by the system's assembler and linker.

use std::fmt::Write;

use crate::support::Project;

pub const PVC: [u32; 3] = [12, 60, 7];
pub const DG1: [u32; 3] = [12, 10, 0];

#[derive(Clone, Default)]
pub struct Image {
    pub target: &'static str,
    pub options: &'static str,
    pub kernels: Vec<&'static str>,
    pub code: Vec<u8>,
    pub needs_fp64: bool,
    pub compile_target: Option<&'static str>,
    /// The descriptor's version; 0 stands for 3.
    pub version: u16,
}

fn mangled(kernel: &str) -> String {
    format!("_ZTS{}{kernel}", kernel.len())
}

fn bytes(data: &[u8]) -> String {
    let lines = data.chunks(64).map(|line| {
        let numbers: Vec<_> = line.iter().map(u8::to_string).collect();
        format!(".byte {}\n", numbers.join(","))
    });
    lines.collect()
}

pub fn jit(options: &'static str, kernels: &[&'static str]) -> Image {
    let header = [0x0723_0203u32, 0x1_0000, 0, 1, 0];
    Image {
        target: "spir64",
        options,
        kernels: kernels.to_vec(),
        code: header.iter().flat_map(|it| it.to_le_bytes()).collect(),
        ..Image::default()
    }
}

pub fn for_target(target: &'static str, image: Image) -> Image {
    Image {
        compile_target: Some(target),
        ..image
    }
}

pub fn compressed(image: Image) -> Image {
    let code = zstd::bulk::compress(&image.code, 1).unwrap();
    Image { code, ..image }
}

pub fn archive(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = b"!<arch>\n".to_vec();
    for (name, data) in members {
        let (name, size) = (format!("{name}/"), data.len());
        archive
            .extend(format!("{name:16}{:<12}{:<6}{:<6}{:<8}{size:<10}`\n", 0, 0, 0, 644).bytes());
        archive.extend(*data);
        archive.extend(&b"\n"[..size % 2]);
    }
    archive
}

impl Project {
    fn assemble(&self, name: &str, flags: &str, source: String) -> Vec<u8> {
        self.write("x.s", source + ".section .note.GNU-stack,\"\",@progbits\n");
        self.write(name, "");
        self.execute("cc", &format!("{flags} x.s -o {name}"));
        self.remove("x.s");
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn zebin(&self, ip: [u32; 3], options: &str, kernels: &[&str]) -> Vec<u8> {
        self.zebin_with(ip, options, kernels, "\n")
    }

    pub fn zebin_with(
        &self,
        [a, b, c]: [u32; 3],
        options: &str,
        kernels: &[&str],
        ze_info: &str,
    ) -> Vec<u8> {
        let mut source = format!(
            ".section .ze_info\n{}.section .spv\n.long 0x07230203\n.section .misc.buildOptions\n{}\
             .section .note.intelgt.compat,\"\",@note\n.balign 4\n.long 8,4,6\n.asciz \"IntelGT\"\n.long {}\n",
            bytes(ze_info.as_bytes()),
            bytes(options.as_bytes()),
            a << 22 | b << 14 | c
        );
        for kernel in kernels {
            writeln!(source, ".section .text.{}\n.byte 1", mangled(kernel)).unwrap();
        }
        let mut zebin = self.assemble("zebin", "-c", source);
        self.remove("zebin");
        zebin[18..20].copy_from_slice(&205u16.to_le_bytes());
        zebin
    }

    /// An image with a zebin for one GPU, or with a fat archive for several.
    pub fn aot(&self, builds: &[([u32; 3], &str)], kernels: &[&'static str]) -> Image {
        let zebins: Vec<_> = builds
            .iter()
            .map(|(ip, options)| self.zebin(*ip, options, kernels))
            .collect();
        let names = Vec::from_iter(
            builds
                .iter()
                .map(|([a, b, c], _)| format!("64.{a}.{b}.{c}")),
        );
        let members = names
            .iter()
            .zip(&zebins)
            .flat_map(|(name, it)| [("pad_0", &b"    "[..]), (name, it)]);
        let members = members.chain([("generic_ir", &zebins[0][..])]);
        Image {
            target: "spir64_gen",
            kernels: kernels.to_vec(),
            code: match &zebins[..] {
                [only] => only.clone(),
                _ => archive(&members.collect::<Vec<_>>()),
            },
            ..Image::default()
        }
    }

    pub fn library(&self, name: &str, images: &[Image]) -> Vec<u8> {
        self.link(name, "-shared", images)
    }

    pub fn link(&self, name: &str, flags: &str, images: &[Image]) -> Vec<u8> {
        let mut source =
            ".text\n.globl main\nmain: ret\n.ident \"Intel(R) oneAPI DPC++/C++ Compiler 2099.1\"\n"
                .to_owned();
        for (n, image) in images.iter().enumerate() {
            source += &image.assembly().replace('#', &n.to_string());
        }
        self.assemble(name, flags, source)
    }
}

impl Image {
    /// With `#` for the image's number.
    fn assembly(&self) -> String {
        let mut texts = String::new();
        let mut text = |value: &[u8]| {
            let label = format!("t#_{}", texts.len());
            write!(texts, "{label}:\n{}.byte 0\n", bytes(value)).unwrap();
            label
        };
        let entry = |kernel: &&str| format!(".quad 0,{},0,0\n", text(mangled(kernel).as_bytes()));
        let entries: String = self.kernels.iter().map(entry).collect();
        let aspects = self.needs_fp64.then_some(("aspects", &[6, 0, 0, 0][..]));
        let compile_target = self
            .compile_target
            .map(|it| ("compile_target", it.as_bytes()));
        let mut properties = String::new();
        for (name, value) in aspects.into_iter().chain(compile_target) {
            let array = [&(8 * value.len() as u64).to_le_bytes(), value].concat();
            let (name, value) = (text(name.as_bytes()), text(&array));
            writeln!(properties, ".quad {name},{value},2,{}", array.len()).unwrap();
        }
        let [target, options, empty, set] =
            [self.target, self.options, "", "SYCL/device requirements"]
                .map(|it| text(it.as_bytes()));
        let version = if self.version == 0 { 3 } else { self.version };
        let manifest = if version < 3 { "0,0," } else { "" };
        format!(
            ".section .rodata\n{texts}\
             .section __CLANG_OFFLOAD_BUNDLE__sycl-{},\"a\"\ncode#:\n{}end#:\n\
             .section .tgtimg,\"aw\"\n.quad code#,end#-code#\n\
             .section .data.rel.ro,\"aw\"\n.balign 8\n\
             entries#:\n{entries}properties#:\n{properties}\
             sets#:\n.quad {set},properties#,sets#\n\
             descriptor#:\n.short {version}\n.byte 4,0\n.long 0\n\
             .quad {target},{options},{empty},{manifest}code#,end#,entries#,properties#,sets#,descriptor#\n",
            self.target,
            bytes(&self.code)
        )
    }
}
