//! The crate, without Python, against the definitions written out naively.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shapeclust::*;

fn normalized(series: &[f64]) -> Vec<f64> {
    let mean = series.iter().sum::<f64>() / series.len() as f64;
    let norm = series.iter().map(|x| (x - mean).powi(2)).sum::<f64>().sqrt();
    series.iter().map(|x| (x - mean) / norm).collect()
}

fn naive_sbd(x: &[f64], y: &[f64], options: SbdOptions) -> f64 {
    let (x, y) = (normalized(x), normalized(y));
    let (m, n) = (x.len() as isize, y.len() as isize);
    let delayed = |t: isize| match options.circular {
        true => y[t.rem_euclid(n) as usize],
        false => usize::try_from(t).ok().and_then(|t| y.get(t).copied()).unwrap_or(0.0),
    };
    let shifts =
        (1 - n..m).filter(|s| options.max_shift.is_none_or(|most| s.unsigned_abs() <= most));
    let correlation =
        |shift: isize| (0..m).map(|t| x[t as usize] * delayed(t - shift)).sum::<f64>();
    1.0 - shifts.map(correlation).fold(f64::MIN, f64::max)
}

fn naive_gak(x: &[f64], y: &[f64], sigma: f64) -> f64 {
    let total = |x: &[f64], y: &[f64]| {
        let mut table = vec![vec![0.0; y.len() + 1]; x.len() + 1];
        table[0][0] = 1.0;
        for (i, j) in (0..x.len()).flat_map(|i| (0..y.len()).map(move |j| (i, j))) {
            let h = (-0.5 * ((x[i] - y[j]) / sigma).powi(2)).exp();
            table[i + 1][j + 1] = h / (2.0 - h) * (table[i][j + 1] + table[i + 1][j] + table[i][j]);
        }
        table[x.len()][y.len()]
    };
    total(x, y) / (total(x, x) * total(y, y)).sqrt()
}

fn rows() -> impl Strategy<Value = Vec<Vec<f64>>> {
    prop::collection::vec(prop::collection::vec(-1.0..1.0, 2..90), 4..14)
}

/// Rows with options that suit them.
fn rows_and_options() -> impl Strategy<Value = (Vec<Vec<f64>>, SbdOptions)> {
    (rows(), prop::option::of(0..40usize), any::<bool>()).prop_map(
        |(mut rows, max_shift, circular)| {
            if circular {
                let length = rows[0].len();
                rows.iter_mut()
                    .for_each(|row| *row = row.iter().copied().cycle().take(length).collect());
            }
            (rows, SbdOptions { max_shift, circular, shared_scale: false })
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn sbd_is_its_definition((rows, options) in rows_and_options()) {
        let matrix = sbd_distance_matrix(&Series::from_rows(&rows)?, None, options)?;
        for (i, x) in rows.iter().enumerate() {
            for (y, found) in rows.iter().zip(matrix.row(i)) {
                prop_assert!((found - naive_sbd(x, y, options)).abs() < 1e-9);
            }
        }
    }

    #[test]
    fn gak_is_its_definition(rows in rows(), log_sigma in -3.0..6.0f64) {
        let (series, sigma) = (Series::from_rows(&rows)?, log_sigma.exp());
        let (train, cross) = (gak_gram_train(&series, sigma)?, gak_gram_predict(&series, &series, sigma)?);
        for (j, y) in rows.iter().enumerate() {
            let expected = naive_gak(&rows[0], y, sigma);
            prop_assert!((train.row(0)[j] - expected).abs() < 1e-9);
            prop_assert!((cross.row(0)[j] - expected).abs() < 1e-9);
        }
    }

    #[test]
    fn kshape_gives_each_series_to_its_nearest_centroid((rows, sbd) in rows_and_options(), seed: u64) {
        let series = Series::from_rows(&rows)?;
        let result = kshape_fd(&series, &KShapeConfig { n_init: 2, seed, sbd, ..KShapeConfig::new(3) })?;
        for (row, found) in rows.iter().zip(&result.assignment.distances) {
            let to_each = (0..3).map(|c| naive_sbd(&result.model.centres().get(c), row, sbd));
            prop_assert!((found - to_each.fold(f64::MAX, f64::min)).abs() < 1e-9);
        }
        prop_assert_eq!(result.predict(&series)?, result.assignment.labels);
    }

    #[test]
    fn no_swap_improves_the_medoids((rows, sbd) in rows_and_options(), seed: u64) {
        let series = Series::from_rows(&rows)?;
        let config = KMedoidsConfig { n_init: 1, seed, sbd, ..KMedoidsConfig::new(2) };
        let (result, matrix) = (sbd_kmedoids(&series, &config)?, sbd_distance_matrix(&series, None, sbd)?);
        for &kept in &result.medoid_indices {
            for other in 0..rows.len() {
                let loss: f64 = matrix.row(kept).iter().zip(matrix.row(other)).map(|(a, b)| a.min(*b)).sum();
                prop_assert!(loss > result.outcome.inertia - 1e-9);
            }
        }
    }

    #[test]
    fn kernel_kmeans_predicts_its_labels_in_any_order(mut rows in rows(), seed: u64) {
        let config = KernelKmeansConfig { seed, ..KernelKmeansConfig::new(3) };
        rows.iter_mut().for_each(|row| row.resize(20, 0.0));
        let result = kernel_kmeans_fd(&Series::from_rows(&rows)?, &config)?;
        rows.reverse();
        let mut labels = result.predict(&Series::from_rows(&rows)?)?;
        labels.reverse();
        prop_assert_eq!(labels, result.labels);
    }
}

#[test]
fn a_value_that_is_not_finite_is_an_error_that_says_where() {
    let series = Series::from_rows(&[[1.0, 2.0, 0.0], [1.0, f64::NAN, 0.0]]).unwrap();
    let errors = [
        kshape_fd(&series, &KShapeConfig::new(1)).err(),
        sbd_kmedoids(&series, &KMedoidsConfig::new(1)).err(),
        kernel_kmeans_fd(&series, &KernelKmeansConfig::new(1)).err(),
    ];
    for error in errors {
        assert!(
            error.unwrap().to_string().starts_with("X: series 1 has NaN or infinity at position 1")
        );
    }
}

#[test]
fn samples_that_do_not_fill_whole_series_are_an_error() {
    assert!(Series::new(vec![0.0; 7], 3, 1).is_err());
    assert!(Series::new(vec![0.0; 6], 0, 1).is_err());
    assert!(Series::ragged(vec![0.0; 6], vec![0, 3, 3, 6], 1).is_err());
    assert!(Series::ragged(vec![0.0; 6], vec![0, 3, 6], 2).is_err());
}

#[test]
fn a_cancelled_runtime_stops_its_calls_and_no_others() {
    let series = Series::from_rows(&[[1.0, 2.0, 0.0], [1.0, 0.0, 0.0]]).unwrap();
    let (runtime, fit) =
        (Runtime::new(Some(2)).unwrap(), || kshape_fd(&series, &KShapeConfig::new(2)));
    runtime.cancel();
    assert_eq!(runtime.install(fit).err(), Some(Error::Cancelled));
    assert!(fit().is_ok());
}
