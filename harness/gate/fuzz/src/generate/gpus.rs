//! The GPUs that command lines are drawn from.
//!
//! The table is apart from the device catalogue on purpose: a name that the catalogue lacks must
//! still reach the models.

#[derive(Debug, PartialEq, Eq)]
pub struct Gpu {
    pub ip_version: &'static str,
    /// What ocloc's `-device` takes.
    pub names: &'static [&'static str],
    /// ocloc reads an id as the product's earliest stepping, which may be another than this row's.
    pub pci_ids: &'static [u16],
    /// What may follow `intel_gpu_`, besides the IP version. Empty if it is no target.
    pub targets: &'static [&'static str],
}

const fn gpu(
    ip_version: &'static str,
    names: &'static [&'static str],
    pci_ids: &'static [u16],
    targets: &'static [&'static str],
) -> Gpu {
    Gpu {
        ip_version,
        names,
        pci_ids,
        targets,
    }
}

/// The first [`FAVOURITES`] are drawn most, since decisions hang on them and faults need a clash.
#[rustfmt::skip]
pub(crate) const GPUS: &[Gpu] = &[
    gpu("12.60.7", &["pvc", "pvc-xt-c0"], &[0x0BD5, 0x0BD6, 0x0BDA, 0x0BDB], &["pvc"]),
    gpu("12.10.0", &["dg1"], &[0x4905], &["dg1"]),
    gpu("12.55.8", &["acm-g10", "dg2-g10", "ats-m150"], &[0x56A0], &["acm_g10", "dg2_g10"]),
    gpu("12.0.0", &["tgllp", "tgl"], &[0x9A49], &["tgllp", "tgl"]),
    gpu("20.1.0", &["bmg-g21", "bmg-g21-a0"], &[0xE20B], &["bmg_g21"]),
    gpu("12.56.5", &["acm-g11", "dg2-g11"], &[0x56C1], &["acm_g11", "dg2_g11"]),
    gpu("12.57.0", &["acm-g12", "dg2-g12"], &[], &["acm_g12", "dg2_g12"]),
    gpu("12.1.0", &["rkl"], &[], &["rkl"]),
    gpu("12.2.0", &["adl-s", "rpl-s"], &[], &["adl_s", "rpl_s"]),
    gpu("12.3.0", &["adl-p"], &[], &["adl_p"]),
    gpu("12.4.0", &["adl-n"], &[], &["adl_n"]),
    gpu("12.61.7", &["pvc-vg", "pvc-xt-c0-vg"], &[0x0BD4], &["pvc_vg"]),
    gpu("12.70.4", &["mtl-u", "mtl-s"], &[], &["mtl_u", "mtl_s", "arl_u", "arl_s"]),
    gpu("12.71.4", &["mtl-h", "mtl-p"], &[0x7D55], &["mtl_h"]),
    gpu("12.74.4", &["arl-h"], &[], &["arl_h"]),
    gpu("20.2.0", &["bmg-g31"], &[], &["bmg_g31"]),
    gpu("20.4.4", &["lnl-m"], &[], &["lnl_m"]),
    gpu("30.0.4", &["ptl-h"], &[], &["ptl_h"]),
    gpu("30.1.0", &["ptl-u"], &[], &["ptl_u"]),
    gpu("30.3.1", &["wcl"], &[], &["wcl"]),
    gpu("8.0.0", &["bdw"], &[], &["bdw"]),
    gpu("9.0.9", &["skl"], &[], &["skl"]),
    gpu("9.3.0", &["apl", "bxt"], &[], &["apl", "bxt"]),
    gpu("11.0.0", &["icllp"], &[], &["icllp", "icl"]),
    gpu("12.60.3", &["pvc-xt-a0"], &[], &[]),
    gpu("12.60.1", &["pvc-sdv", "pvc-xl-a0p"], &[], &[]),
    gpu("12.60.0", &["pvc-xl-a0"], &[0x0BD0], &[]),
];

const FAVOURITES: usize = 5;

/// Each GPU as often as it should be drawn, PVC first.
pub(super) fn weighted(wanted: impl Fn(&Gpu) -> bool) -> Vec<&'static Gpu> {
    let weight = |row| match row {
        0 => 12,
        1..FAVOURITES => 4,
        _ => 1,
    };
    GPUS.iter()
        .enumerate()
        .filter(|(_, gpu)| wanted(gpu))
        .flat_map(|(row, gpu)| std::iter::repeat_n(gpu, weight(row)))
        .collect()
}

#[cfg(test)]
mod tests {
    use fwdcheck_ocloc::{Ocloc, select_devices};

    use super::*;

    /// Respelling would prove nothing if a row's names were different devices.
    #[test]
    fn every_name_of_a_row_is_the_same_device_to_ocloc() {
        let mut wrong = Vec::new();
        for gpu in GPUS {
            for spelling in gpu.names {
                let devices = Ocloc::models()
                    .iter()
                    .find_map(|release| select_devices(release, spelling).ok());
                if devices != Some(vec![gpu.ip_version.parse().unwrap()]) {
                    wrong.push((spelling, devices));
                }
            }
        }
        assert_eq!(wrong, []);
    }
}
