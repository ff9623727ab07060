//! Gathers samples, and prints their medians as a Markdown table.

/// Cores are far apart when a cache line takes this many times the shortest time seen.
const FAR: f64 = 2.5;

pub struct Sample {
    pub measure: String,
    pub value: f64,
    /// Nanoseconds for a cache line between the ranks, before and after. Empty where that is moot.
    pub distances: Vec<f64>,
}

impl Sample {
    pub fn parse(line: &str) -> Option<Self> {
        let mut fields = line.split('\t');
        Some(Self {
            measure: fields.next()?.into(),
            value: fields.next()?.parse().ok()?,
            distances: fields
                .map(|field| field.parse().ok())
                .collect::<Option<_>>()?,
        })
    }

    /// `None` if the ranks moved during the sample.
    fn cores(&self, nearest: f64) -> Option<&'static str> {
        let far = self.distances.iter().filter(|&&ns| ns > FAR * nearest);
        match (far.count(), self.distances.len()) {
            (_, 0) => Some(""),
            (0, _) => Some("near"),
            (far, all) => (far == all).then_some("far"),
        }
    }
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}

/// Three significant digits.
fn figure(value: Option<f64>) -> String {
    value.map_or("no sample".into(), |value| {
        let decimals = (2.0 - value.log10().floor()).max(0.0) as usize;
        format!("{value:.decimals$}")
    })
}

/// `samples` has a list for each spec. The first is the one that is judged.
pub fn print(specs: &[String], samples: &[Vec<Sample>]) {
    let all = || samples.iter().flatten();
    let distances = all().flat_map(|sample| sample.distances.iter().copied());
    let nearest = distances.fold(f64::INFINITY, f64::min);
    let mut measures = Vec::new();
    for sample in all() {
        if !measures.contains(&&sample.measure) {
            measures.push(&sample.measure);
        }
    }

    println!(
        "| Measure | Cores | {} | Ratio to best peer |",
        specs.join(" | ")
    );
    println!("|---|---|{}", "---:|".repeat(specs.len() + 1));
    for measure in measures {
        for cores in ["", "near", "far"] {
            let column = |samples: &Vec<Sample>| {
                let fits =
                    |it: &&Sample| it.measure == *measure && it.cores(nearest) == Some(cores);
                median(samples.iter().filter(fits).map(|it| it.value).collect())
            };
            let medians: Vec<_> = samples.iter().map(column).collect();
            if medians.iter().all(Option::is_none) {
                continue;
            }
            let peers: Option<Vec<_>> = medians[1..].iter().copied().collect();
            let best = peers.and_then(|peers| peers.into_iter().reduce(f64::min));
            let ratio = medians[0].zip(best).map(|(own, best)| own / best);
            let cells: Vec<_> = medians.into_iter().chain([ratio]).map(figure).collect();
            println!("| {measure} | {cores} | {} |", cells.join(" | "));
        }
    }
    println!();
    for cores in ["near", "far"] {
        let these = all().filter(|sample| sample.cores(nearest) == Some(cores));
        let distance = median(these.map(|sample| sample.distances[0]).collect());
        println!(
            "A cache line between {cores} cores (ns): {}",
            figure(distance)
        );
    }
}
