//! Versions as MPI projects write them, which is not semver: `3.2b1` comes before `3.2`.

use std::cmp::Ordering;
use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;

use crate::model::text_scalar;

#[derive(Clone, Debug)]
pub struct Version {
    text: String,
    /// Without trailing zeros, so that `4.1` equals `4.1.0`.
    numbers: Vec<u64>,
    stage: (Stage, u64),
}
text_scalar!(Version, "A version, such as 4.1.6 or 3.2b1", |version| {
    &version.text
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Alpha,
    Beta,
    Candidate,
    Release,
    Patch,
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        static FORM: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^v?([0-9]{1,9}(?:\.[0-9]{1,9})*)(?:[.-]?(a|b|rc|p|post)([0-9]{0,9}))?$")
                .unwrap()
        });
        let parts = FORM
            .captures(text)
            .ok_or_else(|| format!("`{text}` is not a version, such as 4.1.6 or 3.2b1"))?;
        let mut numbers: Vec<u64> = parts[1].split('.').flat_map(str::parse).collect();
        while numbers.last() == Some(&0) {
            numbers.pop();
        }
        let stage = match parts.get(2).map(|stage| stage.as_str()) {
            None => Stage::Release,
            Some("a") => Stage::Alpha,
            Some("b") => Stage::Beta,
            Some("rc") => Stage::Candidate,
            Some(_) => Stage::Patch,
        };
        let serial = parts.get(3).and_then(|serial| serial.as_str().parse().ok());
        Ok(Self {
            text: text.trim_start_matches('v').into(),
            numbers,
            stage: (stage, serial.unwrap_or(0)),
        })
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        (&self.numbers, self.stage).cmp(&(&other.numbers, other.stage))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

type Test = fn(Ordering) -> bool;

/// Longer operators come first, so that `>=` is not read as `>`.
const OPERATORS: [(&str, Test); 7] = [
    (">=", Ordering::is_ge),
    ("<=", Ordering::is_le),
    ("!=", Ordering::is_ne),
    ("==", Ordering::is_eq),
    (">", Ordering::is_gt),
    ("<", Ordering::is_lt),
    ("=", Ordering::is_eq),
];

/// Comparisons that must all hold.
#[derive(Clone, Debug)]
pub struct VersionRange {
    text: String,
    comparisons: Vec<(Test, Version)>,
}
text_scalar!(
    VersionRange,
    "Comparisons that must all hold, such as \">=3.1, <5\"; a bare version is exact",
    |range| range.text
);

impl VersionRange {
    pub fn contains(&self, version: &Version) -> bool {
        self.comparisons
            .iter()
            .all(|(holds, bound)| holds(version.cmp(bound)))
    }
}

impl FromStr for VersionRange {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut comparisons = Vec::new();
        for part in text.split(',').map(str::trim) {
            let (test, bound) = OPERATORS
                .iter()
                .find_map(|(sign, test)| Some((*test, part.strip_prefix(sign)?)))
                .unwrap_or((Ordering::is_eq, part));
            let bound = bound
                .trim()
                .parse()
                .map_err(|cause| format!("{cause}; a range reads \">=3.1, <5\""))?;
            comparisons.push((test, bound));
        }
        let range = Self {
            text: text.trim().into(),
            comparisons,
        };
        let is_exact = |test: &Test| !test(Ordering::Less) && !test(Ordering::Greater);
        if range
            .comparisons
            .iter()
            .any(|(test, exact)| is_exact(test) && !range.contains(exact))
        {
            return Err(format!(
                "no version meets all of `{text}`; use one entry for each version or range"
            ));
        }
        Ok(range)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn version(text: &str) -> Version {
        text.parse().unwrap()
    }

    #[test]
    fn versions_are_ordered_as_released() {
        let released = [
            "1.4.1", "1.4.1p1", "3.1.3", "3.2a2", "3.2b1", "3.2rc1", "3.2rc10", "3.2", "3.2.1",
            "4.9", "4.10",
        ];
        assert!(
            released
                .windows(2)
                .all(|pair| version(pair[0]) < version(pair[1]))
        );
        assert_eq!(version("4.1"), version("4.1.0"));
    }

    #[test]
    fn a_bare_version_is_exact() {
        let range: VersionRange = "4.1".parse().unwrap();
        assert!(range.contains(&version("4.1.0")));
        assert!(!range.contains(&version("4.1.4")));
        assert!(!range.contains(&version("4.10")));
    }

    #[test]
    fn a_list_of_versions_is_refused() {
        assert!(
            "4.0.1, 4.0.2"
                .parse::<VersionRange>()
                .unwrap_err()
                .contains("one entry for each")
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_range_agrees_with_tuples(low: [u8; 3], high: [u8; 3], tried: [u8; 3]) {
            let text = |[a, b, c]: [u8; 3]| format!("{}.{}.{}", a % 3, b % 12, c % 3);
            let key = |[a, b, c]: [u8; 3]| (a % 3, b % 12, c % 3);
            let range: VersionRange = format!(">={}, < {}", text(low), text(high)).parse().unwrap();
            prop_assert_eq!(range.contains(&version(&text(tried))), (key(low)..key(high)).contains(&key(tried)));
        }

        #[test]
        fn whatever_parses_prints_back(text in "[v0-9.<>=!, abrcp-]{0,12}") {
            if let Ok(parsed) = text.parse::<Version>() {
                prop_assert_eq!(version(&parsed.to_string()), parsed);
            }
            if let Ok(parsed) = text.parse::<VersionRange>() {
                prop_assert_eq!(parsed.to_string(), text.trim());
            }
        }
    }
}
