//! What a hunt may vary, and the values that it tries.

use std::num::NonZeroU32;
use std::str::FromStr;
use std::time::Duration;

use crate::model::{
    Cell, Changes, Choices, Family, HuntRanges, Ranks, Time, Usage, VariableName, Word,
};

/// A number, or an index into a list of values. None leaves the setting as it starts.
pub type Value = Option<u64>;
/// A value for each dimension.
pub type Point = Vec<Value>;

const LEVELS_IN_A_RANGE: u32 = 5;
const USUAL_RANKS: (u64, u64) = (2, 8);
const DELAYS_IN_MICROSECONDS: [u64; 3] = [10, 100, 1000];

#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    Ranks,
    /// By position, from 1.
    Argument(NonZeroU32),
    Variable(VariableName),
    Cpus,
    Load,
    Delay,
}

#[derive(Clone, Debug)]
pub struct Dimension {
    pub setting: Setting,
    pub start: Value,
    /// What the search tries, `start` among them.
    pub levels: Vec<Value>,
    /// What shrinking stays within. A perturbation has none.
    choices: Option<Choices>,
}

/// `--vary`
#[derive(Clone, Debug)]
pub struct Vary(Setting, Choices);

impl FromStr for Vary {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, values) = text
            .split_once('=')
            .ok_or("write ranks=2..8, 1=10..5000 or NAME=a,b")?;
        let setting = match name.parse::<u32>() {
            Ok(position) => {
                Setting::Argument(NonZeroU32::new(position).ok_or("arguments count from 1")?)
            }
            Err(_) if name == "ranks" => Setting::Ranks,
            Err(_) => Setting::Variable(name.parse()?),
        };
        let ends = values
            .split_once("..")
            .map(|(min, max)| (min.parse(), max.parse()));
        let choices = match ends {
            Some((Ok(min), Ok(max))) if min <= max => Choices::Between { min, max },
            Some((Ok(_), _)) => return Err(format!("`{values}` is not a range, such as 2..8")),
            _ => Choices::Values(
                values
                    .split(',')
                    .map(str::parse)
                    .collect::<Result<_, _>>()?,
            ),
        };
        Ok(Self(setting, choices))
    }
}

impl Vary {
    pub fn add_to(&self, ranges: &mut HuntRanges) {
        let Self(setting, choices) = self.clone();
        match setting {
            Setting::Argument(position) => ranges.args.insert(position, choices),
            Setting::Variable(name) => ranges.env.insert(name, choices),
            _ => ranges.ranks.replace(choices),
        };
    }
}

impl Dimension {
    pub fn declared(setting: Setting, choices: Choices, current: Option<&str>) -> Self {
        let (start, levels): (Value, Vec<u64>) = match &choices {
            Choices::Between { min, max } => {
                // A number written another way, such as 010, is left as it is.
                let number = |text: &str| {
                    text.parse()
                        .ok()
                        .filter(|number: &u64| number.to_string() == text)
                };
                (current.and_then(number), spread(*min, *max))
            }
            Choices::Values(words) => {
                let start = words
                    .iter()
                    .position(|word| Some(word.0.as_str()) == current);
                (
                    start.map(|index| index as u64),
                    (0..words.len() as u64).collect(),
                )
            }
        };
        Self {
            choices: Some(choices),
            ..Self::perturbation(setting, start, levels)
        }
    }

    pub fn perturbation(
        setting: Setting,
        start: Value,
        levels: impl IntoIterator<Item = u64>,
    ) -> Self {
        let mut levels: Vec<Value> = levels.into_iter().map(Some).chain([start]).collect();
        levels.sort_unstable();
        levels.dedup();
        Self {
            setting,
            start,
            levels,
            choices: None,
        }
    }

    /// The next value for shrinking to try, above a `floor` at which the failure was lost.
    pub fn simpler(&self, current: Value, floor: Value, is_first_try: bool) -> Option<Value> {
        let least = match (&self.setting, &self.choices) {
            (Setting::Variable(_), _) | (_, None) => {
                return (is_first_try && current != self.start).then_some(self.start);
            }
            (_, Some(Choices::Between { min, .. })) => *min,
            (_, Some(Choices::Values(_))) => 0,
        };
        let current = current?;
        let Some(floor) = floor else {
            return (least < current).then_some(Some(least));
        };
        // Within a fifth is near enough.
        let middle = ((floor as f64 * current as f64).sqrt() as u64).max(floor + 1);
        (middle < current && current - floor > current / 5).then_some(Some(middle))
    }

    fn text(&self, value: u64) -> String {
        match &self.choices {
            Some(Choices::Values(words)) => words[value as usize].0.clone(),
            _ => value.to_string(),
        }
    }
}

/// Both ends, and steps of equal ratio between them.
fn spread(min: u64, max: u64) -> Vec<u64> {
    if max - min < LEVELS_IN_A_RANGE.into() {
        return (min..=max).collect();
    }
    let low = min.max(1) as f64;
    let step = (max as f64 / low).powf(1.0 / f64::from(LEVELS_IN_A_RANGE - 1));
    let inner =
        (1..LEVELS_IN_A_RANGE - 1).map(|steps| (low * step.powi(steps as i32)).round() as u64);
    inner
        .map(|level| level.clamp(min, max))
        .chain([min, max])
        .collect()
}

/// In the order in which they are shrunk. Delays need the call interposer.
pub fn dimensions(
    cell: &Cell,
    family: Family,
    cores: u64,
    can_delay: bool,
) -> Result<Vec<Dimension>, Usage> {
    let variant = &cell.variant;
    let ranks = u64::from(variant.ranks.get());
    let usual = Choices::Between {
        min: USUAL_RANKS.0.min(ranks),
        max: USUAL_RANKS.1.max(ranks),
    };
    let choices = variant.hunt.ranks.clone().unwrap_or(usual);
    let ranks = Dimension::declared(Setting::Ranks, choices, Some(&ranks.to_string()));
    for level in ranks.levels.iter().flatten() {
        ranks
            .text(*level)
            .parse::<Ranks>()
            .map_err(Usage::BadValue)?;
    }
    let mut all = vec![ranks];

    for (position, choices) in &variant.hunt.args {
        let given = variant.args.get(position.get() as usize - 1);
        let given = given.ok_or(Usage::NoStartingValue(position.get()))?;
        all.push(Dimension::declared(
            Setting::Argument(*position),
            choices.clone(),
            Some(given),
        ));
    }
    let env = variant.env_for(family);
    for (name, choices) in &variant.hunt.env {
        let current = env.get(&name.0).and_then(Option::as_deref);
        all.push(Dimension::declared(
            Setting::Variable(name.clone()),
            choices.clone(),
            current,
        ));
    }

    // No flag takes a perturbation away, so one that is there has a level that undoes it.
    let perturb = variant.perturb;
    let start = perturb.load.map(u64::from);
    let loads = [1, cores, 2 * cores].map(|load| load.min(u8::MAX.into()));
    all.push(Dimension::perturbation(
        Setting::Load,
        start,
        loads.into_iter().chain(start.and(Some(0))),
    ));
    let start = perturb.cpus.map(|cpus| cpus.get().into());
    let fewer = [1, 2, 4].into_iter().filter(|cpus| *cpus < cores);
    all.push(Dimension::perturbation(
        Setting::Cpus,
        start,
        fewer.chain(start.and(Some(cores))),
    ));
    if can_delay {
        let start = perturb.delay.map(|delay| delay.0.as_nanos() as u64);
        let delays = DELAYS_IN_MICROSECONDS.map(|delay| delay * 1000);
        all.push(Dimension::perturbation(
            Setting::Delay,
            start,
            delays.into_iter().chain(start.and(Some(1))),
        ));
    }
    Ok(all)
}

/// The starting cell's own changes, and then the point's.
pub fn changes_at(start: &Cell, dimensions: &[Dimension], point: &Point) -> Changes {
    let mut changes = start.changes.clone();
    for (dimension, value) in dimensions.iter().zip(point) {
        let Some(value) = value.filter(|_| *value != dimension.start) else {
            continue;
        };
        let text = dimension.text(value);
        match &dimension.setting {
            Setting::Ranks => changes.ranks = text.parse().ok(),
            Setting::Argument(position) => {
                let args = changes
                    .args
                    .get_or_insert_with(|| start.variant.args.clone());
                args[position.get() as usize - 1] = text;
            }
            Setting::Variable(name) => {
                changes.env.retain(|(given, _)| given != name);
                changes.env.push((name.clone(), Word(text)));
            }
            Setting::Cpus => changes.perturb.cpus = text.parse().ok(),
            Setting::Load => changes.perturb.load = text.parse().ok(),
            Setting::Delay => changes.perturb.delay = Some(Time(Duration::from_nanos(value))),
        }
    }
    changes
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_range_is_spread_by_ratio() {
        assert_eq!(spread(2, 8), [3, 4, 6, 2, 8]);
        assert_eq!(spread(0, 10_000), [10, 100, 1000, 0, 10_000]);
        assert_eq!(spread(2, 4), [2, 3, 4]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn shrinking_ends_just_above_the_threshold(min in 0..50u64, need in 0..5000u64, spare in 0..99_999u64) {
            let (need, max) = (min + need, min + need + spare);
            let dimension = Dimension::declared(Setting::Ranks, Choices::Between { min, max }, None);
            let (mut current, mut floor) = (Some(max), None);
            while let Some(next) = dimension.simpler(current, floor, false) {
                if next >= Some(need) { current = next } else { floor = next }
            }
            prop_assert!((need..=need + need / 4).contains(&current.unwrap()));
        }
    }
}
