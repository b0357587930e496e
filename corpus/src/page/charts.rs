//! What each of the page's charts shows.

use super::plot::{self, Mark, Series};
use super::{Entry, Page};
use crate::count::{BYTES, REGISTERS};
use crate::results::{Claims, Point, Run, Shader, Tradeoff};
use crate::statistics::ratio;
use crate::versus::{Pair, Versus};
use itertools::Itertools;
use maud::{Markup, html};

/// The upper ends of the histogram's bins, as cost over bound. A last bin takes the rest.
const GAPS: [f64; 7] = [1.0, 1.1, 1.25, 1.5, 2.0, 3.0, 5.0];

fn figure(kind: &str, title: &str, chart: Markup, caption: Markup) -> Markup {
    html! { figure class=(kind) { h3 { (title) } (chart) figcaption { (caption) } } }
}

/// One shader's front, with its costs divided by `unit`.
fn front_series(entry: &Entry, front: &[Tradeoff], unit: u64) -> Series {
    let mark = |&Tradeoff { registers, cost }: &Tradeoff| Mark {
        at: (registers.into(), ratio(cost, unit)),
        tip: format!("{}: cost {cost} in {registers} registers", entry.title()),
        link: Some(entry.id()),
    };
    Series {
        colour: 0,
        marks: front.iter().map(mark).collect(),
    }
}

pub fn own_front(entry: &Entry, report: &Claims) -> Option<Markup> {
    let chart = || {
        plot::lines(
            [REGISTERS, "cost"],
            &[],
            &[front_series(entry, &report.front, 1)],
        )
    };
    (report.front.len() > 1).then(|| {
        figure(
            "front",
            "Pareto front",
            chart(),
            html! { "The best found." },
        )
    })
}

impl Page<'_> {
    pub(super) fn charts(&self) -> Markup {
        let keys = self.results.setup.points[0].settings.keys();
        let charts = self
            .scatter()
            .into_iter()
            .chain(self.gaps())
            .chain(keys.map(|key| self.sweep(key)));
        html! { div.charts { @for chart in charts.chain(self.fronts()) { (chart) } } }
    }

    fn scatter(&self) -> Option<Markup> {
        let (baseline, measure) = (self.results.setup.baseline.as_ref()?, self.measures[0]);
        let mark = |entry: &Entry| {
            let (theirs, ours) = entry.beside_baseline(measure)?;
            let tip = format!("{}: {ours} against {theirs}", entry.title());
            Some(Mark {
                at: (theirs.max(1) as f64, ours.max(1) as f64),
                tip,
                link: Some(entry.id()),
            })
        };
        let titles = [
            format!("{measure}, {baseline}"),
            format!("{measure}, radsat"),
        ];
        let chart = plot::scatter(
            [&titles[0], &titles[1]],
            self.entries.iter().filter_map(mark).collect(),
        );
        let caption =
            html! { "Below the line, radsat has fewer. Shaders whose loops differ are left out." };
        Some(figure("scatter", "Against the baseline", chart, caption))
    }

    fn gaps(&self) -> Option<Markup> {
        let mut counts = [0; GAPS.len() + 1];
        for run in self.entries.iter().filter_map(|entry| entry.run.done()) {
            counts[GAPS
                .partition_point(|&end| end < ratio(run.report.cost, run.report.lower_bound))] += 1;
        }
        let ends = GAPS[1..].iter().map(|end| format!("≤ {end}"));
        let bins = ["1".into()]
            .into_iter()
            .chain(ends)
            .chain([format!("> {}", GAPS[GAPS.len() - 1])])
            .collect_vec();
        let chart = plot::histogram(["cost over lower bound", "compilations"], &bins, &counts);
        let caption =
            html! { "A gap is the search's shortfall and the bound's weakness together." };
        counts
            .iter()
            .any(|&count| count > 0)
            .then(|| figure("gaps", "Gap to the bound", chart, caption))
    }

    /// From each point that has the key's first value, to the one that differs only in having `value`.
    fn effect(&self, key: &str, value: &str) -> Versus {
        let points = &self.results.setup.points;
        let start = |point: &Point| {
            let mut settings = point.settings.clone();
            settings.insert(key.into(), points[0].settings[key].clone());
            points.iter().position(|other| other.settings == settings)
        };
        let ends = points
            .iter()
            .enumerate()
            .filter(|(_, point)| point.settings.get(key).is_some_and(|v| v == value));
        let steps = ends.filter_map(|(end, point)| Some((start(point)?, end)));
        let pair = |((start, end), shader): ((usize, usize), &Shader)| {
            let [before, after] =
                [start, end].map(|point| shader.runs[point].done().map(Run::measures));
            Pair {
                name: shader.name.clone(),
                before,
                after,
            }
        };
        Versus::new(
            [self.measures[0], REGISTERS, BYTES],
            steps.cartesian_product(&self.results.shaders).map(pair),
        )
    }

    fn sweep(&self, key: &str) -> Markup {
        let points = self.results.setup.points.iter();
        let values = points
            .filter_map(|point| point.settings.get(key))
            .unique()
            .cloned()
            .collect_vec();
        let effects = values
            .iter()
            .map(|value| self.effect(key, value))
            .collect_vec();
        let measures = [self.measures[0], REGISTERS, BYTES];
        let series = |(colour, measure)| {
            let mark = |(n, effect): (usize, &Versus)| {
                let mean = effect.change(measure)?.ratio.mean;
                Some(Mark {
                    at: (n as f64, mean),
                    tip: format!("{measure} at {}: {mean:.3}", values[n]),
                    link: None,
                })
            };
            Series {
                colour,
                marks: effects.iter().enumerate().filter_map(mark).collect(),
            }
        };
        let series = measures.into_iter().enumerate().map(series).collect_vec();
        let caption = html! {
            @for (colour, measure) in measures.iter().enumerate() { (plot::swatch(colour)) (measure) " " }
            br; "Geometric means, over the shaders and any other swept keys."
        };
        figure(
            "sweep",
            &format!("Sweep of {key}"),
            plot::lines([key, "ratio to the first value"], &values, &series),
            caption,
        )
    }

    fn fronts(&self) -> Option<Markup> {
        let series = |entry: &Entry| {
            let front = &entry.run.done()?.report.front;
            Some(front_series(
                entry,
                front,
                front.iter().map(|tradeoff| tradeoff.cost).min()?,
            ))
        };
        let series = self.entries.iter().filter_map(series).collect_vec();
        let chart = || plot::lines([REGISTERS, "cost over the shader's lowest"], &[], &series);
        let caption =
            html! { "A line for each shader: what fewer registers cost it, at the best found." };
        (!series.is_empty()).then(|| figure("fronts", "Pareto fronts", chart(), caption))
    }
}
