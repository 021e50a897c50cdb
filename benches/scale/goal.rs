//! A figure held against its goal, as a line of the table.

use crate::job::Cost;

pub struct Check {
    measured: f64,
    unit: Unit,
    /// What the figure is a multiple of, if the goal is a ratio.
    baseline: Option<(String, f64)>,
    most: f64,
}

#[derive(Clone, Copy)]
enum Unit {
    Seconds,
    Megabytes,
}

impl Unit {
    fn show(self, amount: f64) -> String {
        match self {
            Self::Seconds if amount < 1.0 => format!("{:.0} ms", amount * 1e3),
            Self::Seconds => format!("{amount:.2} s"),
            Self::Megabytes => format!("{amount:.0} MB"),
        }
    }
}

impl Cost {
    pub fn time_within(&self, most: f64, other: &Cost) -> Check {
        let baseline = Some((other.label.clone(), other.seconds));
        Check { baseline, ..self.seconds_within(most) }
    }

    pub fn memory_within(&self, most: f64, label: &str, megabytes: f64) -> Check {
        Check { baseline: Some((label.into(), megabytes)), ..self.megabytes_within(most) }
    }

    pub fn seconds_within(&self, most: f64) -> Check {
        Check { measured: self.seconds, unit: Unit::Seconds, baseline: None, most }
    }

    pub fn megabytes_within(&self, most: f64) -> Check {
        Check { measured: self.megabytes, unit: Unit::Megabytes, baseline: None, most }
    }
}

impl Check {
    fn figure(&self) -> f64 {
        self.measured / self.baseline.as_ref().map_or(1.0, |(_, amount)| *amount)
    }

    pub fn is_met(&self) -> bool {
        self.figure() <= self.most
    }

    pub fn heading() -> String {
        columns(["ROW", "MEASURED", "COMPARED WITH", "", "RATIO", "AT MOST", "GOAL"])
    }

    pub fn line(&self, row: &str) -> String {
        let measured = self.unit.show(self.measured);
        let verdict = if self.is_met() { "met" } else { "MISSED" };
        let Some((label, amount)) = &self.baseline else {
            return columns([row, &measured, "", "", "", &self.unit.show(self.most), verdict]);
        };
        let [ratio, most] = [self.figure(), self.most].map(|ratio| format!("{ratio:.2}"));
        columns([row, &measured, label, &self.unit.show(*amount), &ratio, &most, verdict])
    }
}

fn columns([row, measured, label, baseline, ratio, most, verdict]: [&str; 7]) -> String {
    format!("{row:<16}{measured:>9}  {label:<30}{baseline:>8}{ratio:>7}{most:>9}  {verdict}")
}
