//! Fits weights to measurements: least squares on relative errors, with no weight below zero.

use crate::statistics::{dot, rank_correlation};

const FOLDS: usize = 5;
const MAX_SWEEPS: usize = 200_000;

/// One measured program.
pub struct Sample {
    /// How much of each weight's thing it has.
    pub features: Vec<f64>,
    /// The part of its cost that is not fitted.
    pub fixed: f64,
    /// Above zero.
    pub measured: f64,
}

#[derive(Debug)]
pub struct Fit {
    pub weights: Vec<f64>,
    /// Each sample is predicted by weights that were fitted without it, in five folds.
    pub held_out_correlation: Option<f64>,
    /// The mean of those predictions' relative errors.
    pub held_out_error: f64,
}

impl Sample {
    fn predicted(&self, weights: &[f64]) -> f64 {
        self.fixed + dot(&self.features, weights)
    }
}

/// There must be at least two samples, all with the same number of features.
pub fn fit(samples: &[Sample]) -> Fit {
    let without = |fold| {
        samples
            .iter()
            .enumerate()
            .filter(|(n, _)| n % FOLDS != fold)
            .map(|(_, sample)| sample)
            .collect()
    };
    let folds: Vec<_> = (0..FOLDS)
        .map(|fold| least_squares(without(fold)))
        .collect();
    let predicted: Vec<f64> = samples
        .iter()
        .zip(folds.iter().cycle())
        .map(|(s, weights)| s.predicted(weights))
        .collect();
    let measured: Vec<f64> = samples.iter().map(|sample| sample.measured).collect();
    let errors = predicted
        .iter()
        .zip(&measured)
        .map(|(predicted, measured)| (predicted / measured - 1.0).abs());
    Fit {
        weights: least_squares(samples.iter().collect()),
        held_out_correlation: rank_correlation(&predicted, &measured),
        held_out_error: errors.sum::<f64>() / samples.len() as f64,
    }
}

/// Coordinate descent on the normal equations, which are only as many as the weights.
fn least_squares(samples: Vec<&Sample>) -> Vec<f64> {
    let column = |n: usize| {
        samples
            .iter()
            .map(|sample| sample.features[n] / sample.measured)
            .collect()
    };
    let columns: Vec<Vec<f64>> = (0..samples[0].features.len()).map(column).collect();
    let wanted: Vec<f64> = samples
        .iter()
        .map(|sample| 1.0 - sample.fixed / sample.measured)
        .collect();
    let equations: Vec<(Vec<f64>, f64)> = columns
        .iter()
        .map(|a| (columns.iter().map(|b| dot(a, b)).collect(), dot(a, &wanted)))
        .collect();
    let mut weights = vec![0.0; columns.len()];
    for _ in 0..MAX_SWEEPS {
        let mut progress = 0.0;
        for (n, (row, sum)) in equations
            .iter()
            .enumerate()
            .filter(|(n, equation)| equation.0[*n] > 0.0)
        {
            let weight = f64::max(0.0, weights[n] + (sum - dot(row, &weights)) / row[n]);
            progress += (weight - weights[n]).powi(2) * row[n];
            weights[n] = weight;
        }
        if progress < 1e-22 {
            break;
        }
    }
    weights
}

#[cfg(test)]
mod tests {
    use super::*;

    fn samples(measure: impl Fn(&[f64], &mut fastrand::Rng) -> f64) -> Vec<Sample> {
        let mut random = fastrand::Rng::with_seed(0);
        let mut sample = || {
            // Groups and slots go together, as they do in programs.
            let groups = f64::from(random.u32(1..200));
            let features = vec![
                groups,
                groups * (3.0 + random.f64()),
                random.u32(..9).into(),
                0.0,
            ];
            Sample {
                measured: 5.0 + measure(&features, &mut random),
                fixed: 5.0,
                features,
            }
        };
        (0..60).map(|_| sample()).collect()
    }

    #[test]
    fn planted_weights_come_back() {
        let planted = [8.0, 0.5, 30.0, 0.0];
        let found = fit(&samples(|features, _| dot(features, &planted)));
        assert!(
            found
                .weights
                .iter()
                .zip(planted)
                .all(|(a, b)| (a - b).abs() < 1e-4),
            "{found:?}"
        );
        assert!(found.held_out_error < 1e-6);
    }

    #[test]
    fn no_weight_goes_below_zero_and_noise_is_not_explained() {
        assert_eq!(
            fit(&samples(|features, _| dot(
                features,
                &[8.0, -1.0, 0.0, 0.0]
            )))
            .weights[1],
            0.0
        );
        assert!(
            fit(&samples(|_, random| 100.0 * random.f64()))
                .held_out_correlation
                .unwrap()
                .abs()
                < 0.4
        );
    }
}
