//! The names under which GPUs are sold.

const CARDS: &str = include_str!("../../data/cards.txt");
/// Words that a shop may put around the name.
const BRANDS: [&str; 7] = [
    "intel",
    "arc",
    "pro",
    "datacenter",
    "gpu",
    "graphics",
    "series",
];

/// ocloc's name for the chip of a card such as `B580`, `Arc A770` or `Max 1550`.
pub fn chip_of_card(typed: &str) -> Option<&'static str> {
    let bare = |name: &str| {
        name.to_ascii_lowercase()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "")
    };
    let typed = BRANDS
        .iter()
        .fold(bare(typed), |name, brand| name.replace(brand, ""));
    CARDS
        .lines()
        .filter(|line| !line.starts_with('#'))
        .find_map(|line| {
            let mut names = line.split_whitespace();
            let chip = names.next()?;
            names.any(|name| bare(name) == typed).then_some(chip)
        })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::OclocRelease;

    #[test]
    fn every_card_is_found_and_its_chip_is_known() {
        for line in CARDS.lines().filter(|line| !line.starts_with('#')) {
            let mut names = line.split_whitespace();
            let chip = names.next().unwrap();
            assert!(
                OclocRelease::default().catalogue().by_name(chip).is_some(),
                "{chip}"
            );
            names.for_each(|name| assert_eq!(chip_of_card(name), Some(chip), "{name}"));
        }
        assert_eq!(chip_of_card("Intel Data Center GPU Max 1550"), Some("pvc"));
        assert_eq!(chip_of_card("intel"), None);
    }
}
