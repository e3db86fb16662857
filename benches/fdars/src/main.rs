//! Times one fit of `fdars-core`, at its defaults (ten restarts).
//!
//! ```text
//! time-fdars kshape        FILE N_SERIES N_CLUSTERS
//! time-fdars kernel-kmeans FILE N_SERIES N_CLUSTERS SIGMA
//! ```
//!
//! `FILE` holds the series as little-endian `f64` in column-major order. The program prints a line
//! when the clock starts, and a line of JSON when the fit is done.

use std::{env, error::Error, fs, time::Instant};

use fdars_core::{FdMatrix, KShapeConfig, KernelKmeansConfig, kernel_kmeans_fd, kshape_fd};

type Outcome<T> = Result<T, Box<dyn Error>>;

fn read_series(path: &str, n_series: usize) -> Outcome<FdMatrix> {
    let bytes = fs::read(path)?;
    let (words, _) = bytes.as_chunks();
    let values = words.iter().copied().map(f64::from_le_bytes).collect();
    let length = words.len() / n_series;
    Ok(FdMatrix::from_column_major(values, n_series, length)?)
}

fn main() -> Outcome<()> {
    let args: Vec<String> = env::args().collect();
    let [_, method, path, n_series, n_clusters, options @ ..] = args.as_slice() else {
        return Err("usage: time-fdars METHOD FILE N_SERIES N_CLUSTERS [SIGMA]".into());
    };
    let series = read_series(path, n_series.parse()?)?;
    let n_clusters = n_clusters.parse()?;

    println!("started");
    let start = Instant::now();
    let iterations = match (method.as_str(), options) {
        ("kshape", []) => kshape_fd(&series, &KShapeConfig::new(n_clusters))?.iter,
        ("kernel-kmeans", [sigma]) => {
            kernel_kmeans_fd(
                &series,
                &KernelKmeansConfig::new(n_clusters, sigma.parse()?),
            )?
            .iter
        }
        _ => return Err("METHOD is kshape, or kernel-kmeans with a SIGMA".into()),
    };
    let seconds = start.elapsed().as_secs_f64();
    println!(r#"{{"seconds": {seconds}, "iterations": {iterations}}}"#);
    Ok(())
}
