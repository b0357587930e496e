//! Geometric means with their uncertainty, and rank correlation.

use fastrand::Rng;
use itertools::Itertools;

const RESAMPLES: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub mean: f64,
    /// The 95% confidence interval, given two ratios or more.
    pub interval: Option<[f64; 2]>,
}

/// Zero counts as one, so that a program with none of something still compares.
pub fn ratio(after: u64, before: u64) -> f64 {
    after.max(1) as f64 / before.max(1) as f64
}

/// The interval is a seeded percentile bootstrap's: most ratios are exactly one, which is far from a normal law.
pub fn geometric_mean(ratios: impl IntoIterator<Item = f64>) -> Option<Estimate> {
    let logarithms: Vec<f64> = ratios
        .into_iter()
        .map(f64::ln)
        .sorted_by(f64::total_cmp)
        .collect();
    let (count, mut random) = (logarithms.len(), Rng::with_seed(0));
    let mean = |sum: f64| (sum / count as f64).exp();
    let interval = (count > 1).then(|| {
        let resample = |_| mean((0..count).map(|_| logarithms[random.usize(..count)]).sum());
        let means: Vec<f64> = (0..RESAMPLES)
            .map(resample)
            .sorted_by(f64::total_cmp)
            .collect();
        [means[RESAMPLES / 40], means[RESAMPLES - 1 - RESAMPLES / 40]]
    });
    (count > 0).then(|| Estimate {
        mean: mean(logarithms.iter().sum()),
        interval,
    })
}

/// Each value's rank, less the mean rank. Equal values share theirs.
fn centred_ranks(values: &[f64]) -> Vec<f64> {
    let sorted: Vec<f64> = values.iter().copied().sorted_by(f64::total_cmp).collect();
    let rank = |&value: &f64| {
        let (below, up_to) = (
            sorted.partition_point(|&v| v < value),
            sorted.partition_point(|&v| v <= value),
        );
        ((below + up_to) as f64 - sorted.len() as f64) / 2.0
    };
    values.iter().map(rank).collect()
}

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Spearman's rank correlation. `None` if either side is constant.
pub fn rank_correlation(a: &[f64], b: &[f64]) -> Option<f64> {
    let (a, b) = (centred_ranks(a), centred_ranks(b));
    Some(dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt())
        .filter(|correlation| correlation.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tied_values_share_their_rank() {
        let correlation =
            rank_correlation(&[1.0, 2.0, 3.0, 4.0, 5.0], &[5.0, 6.0, 7.0, 8.0, 7.0]).unwrap();
        assert!((correlation - 8.0 / 95f64.sqrt()).abs() < 1e-12);
        assert_eq!(
            rank_correlation(&[1.0, 20.0, 300.0], &[3.0, 2.0, 1.0]),
            Some(-1.0)
        );
        assert_eq!(rank_correlation(&[1.0, 2.0], &[4.0, 4.0]), None);
    }

    #[test]
    fn the_interval_holds_the_true_mean_about_as_often_as_it_says() {
        let mut random = Rng::with_seed(1);
        let mut holds = || {
            let estimate =
                geometric_mean((0..40).map(|_| 0.9 * (random.f64() - 0.5).exp())).unwrap();
            estimate
                .interval
                .is_some_and(|[low, high]| (low..=high).contains(&0.9))
        };
        let hits = (0..200).filter(|_| holds()).count();
        assert!((178..=197).contains(&hits), "{hits} of 200");
        assert_eq!(
            geometric_mean([0.5]),
            Some(Estimate {
                mean: 0.5,
                interval: None
            })
        );
    }
}
