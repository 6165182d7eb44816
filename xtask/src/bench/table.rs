//! Results, judged against their targets.

pub struct Row {
    pub work: String,
    pub unit: &'static str,
    pub ours: f64,
    /// What ours is compared with, and its figure.
    pub peer: Option<(&'static str, f64)>,
    pub target: Target,
}

#[derive(Clone, Copy)]
pub enum Target {
    None,
    /// At most this, in the row's unit.
    AtMost(f64),
    /// At most this many times the peer.
    Ratio(f64),
}

pub fn markdown(rows: &[Row]) -> String {
    let head =
        "| Work | Ours | Beside | Ratio | Target | Met |\n| --- | --- | --- | --- | --- | --- |\n";
    rows.iter().fold(head.to_owned(), |table, row| table + &row.markdown())
}

impl Row {
    fn markdown(&self) -> String {
        let Self { work, unit, ours, .. } = self;
        let ratio = self.peer.map(|(_, peer)| ours / peer);
        let (target, met) = match self.target {
            Target::None => (String::new(), None),
            Target::AtMost(limit) => (format!("≤ {limit} {unit}"), Some(*ours <= limit)),
            Target::Ratio(limit) => {
                (format!("≤ {limit}x"), Some(ratio.is_some_and(|r| r <= limit)))
            }
        };
        let met = met.map_or("", |met| if met { "yes" } else { "**no**" });
        let peer =
            self.peer.map(|(name, peer)| format!("{name}: {peer:.1} {unit}")).unwrap_or_default();
        let ratio = ratio.map(|ratio| format!("{ratio:.2}x")).unwrap_or_default();
        format!("| {work} | {ours:.1} {unit} | {peer} | {ratio} | {target} | {met} |\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missed_target_is_marked() {
        let row =
            |peer, target| Row { work: "w".into(), unit: "ms", ours: 6.0, peer, target }.markdown();
        let peer = Some(("p", 10.0));
        assert_eq!(
            row(peer, Target::Ratio(0.5)),
            "| w | 6.0 ms | p: 10.0 ms | 0.60x | ≤ 0.5x | **no** |\n"
        );
        assert!(row(peer, Target::Ratio(0.6)).ends_with("| yes |\n"));
        assert!(row(None, Target::Ratio(0.6)).ends_with("| **no** |\n"));
        assert!(row(None, Target::AtMost(5.0)).ends_with("| ≤ 5 ms | **no** |\n"));
    }
}
