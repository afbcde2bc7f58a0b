//! The names under which GPUs are sold.

use std::sync::LazyLock;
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
    fn bare(name: &str) -> String {
        name.to_ascii_lowercase()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "")
    }
    static CHIPS: LazyLock<Vec<(String, &str)>> = LazyLock::new(|| {
        let rows = CARDS.lines().filter(|line| !line.starts_with('#'));
        let rows = rows.filter_map(|line| line.split_once(char::is_whitespace));
        rows.flat_map(|(chip, cards)| cards.split_whitespace().map(move |it| (bare(it), chip)))
            .collect()
    });
    let typed = BRANDS
        .iter()
        .fold(bare(typed), |name, brand| name.replace(brand, ""));
    CHIPS
        .iter()
        .find(|(card, _)| *card == typed)
        .map(|(_, chip)| *chip)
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
