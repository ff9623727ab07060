//! Reading figures from a run's output.

use std::collections::BTreeMap;

use crate::model::{Better, Metric, Pattern, Usage, find, median, pattern};

#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    pub name: String,
    pub unit: Option<String>,
    pub better: Option<Better>,
}

/// One run's figures, by message size. A lone figure has no size.
#[derive(Debug)]
pub struct Figures {
    pub label: Label,
    pub rows: BTreeMap<Option<u64>, f64>,
}

#[derive(Debug)]
pub enum Reader {
    Pattern(regex::Regex, Label),
    /// The first table in the form of the OSU benchmarks, and its first column of figures.
    Table,
}

impl From<&Metric> for Label {
    fn from(metric: &Metric) -> Self {
        Self {
            name: metric.name.clone(),
            unit: metric.unit.clone(),
            better: Some(metric.better),
        }
    }
}

impl Reader {
    pub fn of_pattern(pattern: &Pattern, label: Label) -> Result<Self, Usage> {
        let regex = pattern
            .regex()
            .filter(|regex| figure_group(regex).is_some());
        let regex = regex.ok_or_else(|| Usage::MetricWithoutGroup(pattern.to_string()))?;
        Ok(Self::Pattern(regex.clone(), label))
    }

    /// The error says what the output lacks.
    pub fn read(&self, output: &str) -> Result<Figures, String> {
        match self {
            Self::Table => read_table(output).ok_or_else(|| {
                "printed no table like OSU's; name the figure with --metric REGEX".into()
            }),
            Self::Pattern(regex, label) => {
                let mut rows: BTreeMap<_, Vec<f64>> = BTreeMap::new();
                for found in regex.captures_iter(output) {
                    let Some(figure) = figure_group(regex).and_then(|group| found.get(group))
                    else {
                        continue;
                    };
                    let unreadable =
                        |text: &str| format!("printed `{text}` where a number should be");
                    let size = found.name("size").map(|size| size.as_str().trim());
                    let size = size.map(|size| size.parse().map_err(|_| unreadable(size)));
                    let figure =
                        number(figure.as_str()).ok_or_else(|| unreadable(figure.as_str()))?;
                    rows.entry(size.transpose()?).or_default().push(figure);
                }
                if rows.is_empty() {
                    return Err(format!("printed nothing that matches `{regex}`"));
                }
                Ok(Figures {
                    label: label.clone(),
                    rows: rows
                        .into_iter()
                        .map(|(size, all)| (size, median(&all)))
                        .collect(),
                })
            }
        }
    }
}

/// The first group that is not the size.
fn figure_group(regex: &regex::Regex) -> Option<usize> {
    let mut groups = regex.capture_names().enumerate().skip(1);
    groups
        .find(|(_, name)| *name != Some("size"))
        .map(|(index, _)| index)
}

fn number(text: &str) -> Option<f64> {
    // `[0-9.]+` takes in the full stop of a sentence, and Fortran writes 1.5D+03.
    let text = text.trim().trim_end_matches('.').replace(['D', 'd'], "e");
    text.parse().ok().filter(|figure: &f64| figure.is_finite())
}

fn read_table(output: &str) -> Option<Figures> {
    let mut heading = None;
    let mut rows = BTreeMap::new();
    for line in output.lines() {
        if let Some(comment) = line.strip_prefix('#') {
            if !rows.is_empty() {
                break;
            }
            heading = Some(comment.trim());
        } else if let Some(heading) = heading {
            let mut words = line.split_whitespace();
            // osu_barrier has no sizes. Lines that are no rows are the MPI's warnings.
            let size = match heading.starts_with("Size") {
                true => words.next().and_then(|size| size.parse().ok()).map(Some),
                false => label_of(heading).unit.map(|_| None),
            };
            rows.extend(size.zip(words.next().and_then(number)));
        }
    }
    let label = label_of(heading?);
    (!rows.is_empty()).then_some(Figures { label, rows })
}

fn label_of(heading: &str) -> Label {
    let columns = heading.trim_start_matches("Size").trim();
    let column = pattern!(r"\s{2,}|\t")
        .split(columns)
        .next()
        .unwrap_or(columns);
    let (name, unit) = match find!(column, r"^(.*?) ?\((.+?)\)") {
        Some([name, unit]) => (name, Some(unit)),
        None if column.ends_with("/s") => ("rate", Some(column)),
        None => (column, None),
    };
    Label {
        name: name.to_lowercase(),
        unit: unit.map(String::from),
        better: match unit {
            Some("s" | "ms" | "us" | "ns") => Some(Better::Lower),
            Some(unit) if unit.ends_with("/s") => Some(Better::Higher),
            _ => None,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(reader: &Reader, output: &str) -> Vec<(Option<u64>, f64)> {
        reader.read(output).unwrap().rows.into_iter().collect()
    }

    fn reader(pattern: &str) -> Result<Reader, String> {
        Reader::of_pattern(&pattern.parse().unwrap(), label_of("time"))
            .map_err(|error| error.to_string())
    }

    #[test]
    fn tables_are_read_around_warnings() {
        let output = "# A test v7\r\n# Datatype: MPI_CHAR.\r\n# Size      Bandwidth (MB/s)\r\n\
            1     3.50\r\n[host:12] 1 more process has sent help\r\n4194304   9000.25\r\n\
            # Datatype: MPI_INT.\r\n# Size      Bandwidth (MB/s)\r\n1    7.00\r\n";
        assert_eq!(
            rows(&Reader::Table, output),
            [(Some(1), 3.5), (Some(4194304), 9000.25)]
        );
        assert_eq!(
            rows(&Reader::Table, "# Avg Latency(us)\n   1.25\n"),
            [(None, 1.25)]
        );
        assert!(Reader::Table.read("# Results\n2 ranks\n").is_err());
    }

    #[test]
    fn headings_give_the_unit_and_the_direction() {
        for (heading, name, unit, better) in [
            (
                "Size   Bandwidth (MB/s)",
                "bandwidth",
                "MB/s",
                Better::Higher,
            ),
            (
                "Size   Avg Latency(us)   Min Latency(us)",
                "avg latency",
                "us",
                Better::Lower,
            ),
            ("Size   MB/s    Messages/s", "rate", "MB/s", Better::Higher),
        ] {
            let label = label_of(heading);
            assert_eq!(
                (label.name.as_str(), label.unit.as_deref(), label.better),
                (name, Some(unit), Some(better))
            );
        }
    }

    #[test]
    fn patterns_give_a_figure_or_a_table() {
        let took = reader(r"took (\S+)").unwrap();
        assert_eq!(rows(&took, "took 1.5.\ntook 9\ntook 2D0\n"), [(None, 2.0)]);
        assert!(took.read("took nan").unwrap_err().contains("`nan`"));
        let table = reader(r"^(?<size>\d+) B: (\S+)").unwrap();
        assert_eq!(
            rows(&table, "8 B: 1\n64 B: 2\n"),
            [(Some(8), 1.0), (Some(64), 2.0)]
        );
        assert!(reader(r"took \S+").unwrap_err().contains("needs a group"));
    }
}
