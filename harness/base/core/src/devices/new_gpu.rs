//! A GPU that came after the catalogues.

use crate::devices::IpVersion;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewGpu {
    /// Its name and its aliases: letters, digits, `_` and `-`.
    pub names: Vec<String>,
    pub ip: IpVersion,
}

/// The columns of a `device` row.
const IP: usize = 1;
const GROUPS: [usize; 2] = [3, 4];
const NAMES: usize = 5;

impl NewGpu {
    /// The rows of a catalogue, with one for each of `gpus` in its place.
    pub(crate) fn added_to(data: &str, gpus: &[Self]) -> String {
        let (devices, others): (Vec<_>, Vec<_>) =
            data.lines().partition(|it| it.starts_with("device"));
        let columns = |line: &str| line.split_whitespace().map(str::to_owned).collect();
        let mut rows: Vec<Vec<String>> = devices.into_iter().map(columns).collect();
        for gpu in gpus {
            gpu.add_to(&mut rows);
        }
        let rows = rows.iter().map(|row| row.join(" "));
        rows.chain(others.into_iter().map(str::to_owned))
            .map(|it| it + "\n")
            .collect()
    }

    fn add_to(&self, rows: &mut Vec<Vec<String>>) {
        // ocloc lists a name with dashes where the driver has underscores.
        let names = self.names.join(",").replace('_', "-").to_ascii_lowercase();
        let ip_of = |row: &Vec<String>| row[IP].parse::<IpVersion>().ok();
        let place = rows.partition_point(|row| ip_of(row) < Some(self.ip));
        if let Some(known) = rows
            .get_mut(place)
            .filter(|row| ip_of(row) == Some(self.ip))
        {
            return known[NAMES].extend([",", &names]);
        }
        let ip = self.ip.to_string();
        let group = format!("of-{ip}");
        let mut row = ["device", &ip, "new", &group, &group, &names, "-", "-"].map(str::to_owned);
        // The rows of a group have to stay adjacent.
        if let Some([before, after]) = place.checked_sub(1).and_then(|it| rows.get(it..=place)) {
            for column in GROUPS.into_iter().filter(|it| before[*it] == after[*it]) {
                row[column].clone_from(&before[column]);
            }
        }
        rows.insert(place, row.to_vec());
    }
}
