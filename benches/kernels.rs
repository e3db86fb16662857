//! The kernels on one core, each beside the machine's limit for it: `cargo bench`.

use std::hint::black_box;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use fearless_simd::{Level, dispatch, prelude::*};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustfft::FftPlanner;
use rustfft::num_complex::Complex32;
use shapeclust::{
    KShapeConfig, Runtime, SbdOptions, Series, gak_gram_predict, kshape_fd, sbd_distance_matrix,
    shape_extraction, sigma_gak, z_normalize,
};

/// Lengths, with the size of the transform that SBD takes for them.
const LENGTHS: [(usize, usize); 4] = [(46, 96), (128, 256), (500, 1024), (1250, 2560)];

/// z-normalised random walks.
fn walks(count: usize, length: usize) -> Series<'static> {
    let (mut random, mut level) = (ChaCha8Rng::seed_from_u64(0), 0.0);
    let step = |_| {
        level += f64::from(random.next_u32() as i32);
        level
    };
    let raw = Series::new((0..count * length).map(step).collect::<Vec<_>>(), length, 1).unwrap();
    Series::new(z_normalize(&raw, false).unwrap(), length, 1).unwrap()
}

fn on_one_core<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    Runtime::sequential().install(work)
}

/// Throughputs are in pairs.
fn sbd(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("sbd");
    for (length, size) in LENGTHS {
        let series = walks(400, length);
        group.throughput(Throughput::Elements(400 * 400));
        group.bench_function(BenchmarkId::new("matrix", length), |bencher| {
            let options = SbdOptions::default();
            bencher.iter(|| on_one_core(|| sbd_distance_matrix(&series, Some(&series), options)));
        });
        let transform = FftPlanner::new().plan_fft_inverse(size);
        let mut buffer = vec![Complex32::ZERO; size];
        let mut scratch = vec![Complex32::ZERO; transform.get_inplace_scratch_len()];
        group.throughput(Throughput::Elements(2));
        group.bench_function(BenchmarkId::new("bare transform", length), |bencher| {
            bencher.iter(|| transform.process_with_scratch(black_box(&mut buffer), &mut scratch));
        });
    }
}

/// Throughputs are in cells of the full table.
fn gak(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("gak");
    for (length, _) in LENGTHS {
        let series = walks(if length < 500 { 128 } else { 32 }, length);
        let sigma = sigma_gak(&series).unwrap();
        group.throughput(Throughput::Elements(series.size().pow(2) as u64));
        group.bench_function(BenchmarkId::new("gram", length), |bencher| {
            bencher.iter(|| on_one_core(|| gak_gram_predict(&series, &series, sigma)));
        });
    }
}

/// Throughputs are in samples of input.
fn kshape(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("kshape");
    for (length, _) in LENGTHS {
        let series = walks(1000, length);
        group.throughput(Throughput::Elements(series.size() as u64));
        group.bench_function(BenchmarkId::new("shape extraction", length), |bencher| {
            let options = SbdOptions::default();
            bencher.iter(|| on_one_core(|| shape_extraction(&series, None, None, options)));
        });
        group.bench_function(BenchmarkId::new("ten iterations", length), |bencher| {
            let config = KShapeConfig { n_init: 1, max_iter: 10, tol: 0.0, ..KShapeConfig::new(8) };
            bencher.iter(|| on_one_core(|| kshape_fd(&series, &config)));
        });
    }
}

/// The throughput is in multiply-adds of `f64`.
fn peak(criterion: &mut Criterion) {
    const CHAINS: usize = 12;
    const ROUNDS: usize = 1000;

    #[inline(always)]
    fn multiply_add<S: Simd>(simd: S) -> usize {
        let factor = S::f64s::splat(simd, black_box(0.5));
        let mut chains = black_box([factor; CHAINS]);
        for _ in 0..ROUNDS {
            for chain in &mut chains {
                *chain = chain.mul_add(factor, factor);
            }
        }
        black_box(chains);
        CHAINS * ROUNDS * S::f64s::LEN
    }

    let level = Level::new();
    let run = || dispatch!(level, simd => multiply_add(simd));
    let mut group = criterion.benchmark_group("peak");
    group.throughput(Throughput::Elements(run() as u64));
    group.bench_function("multiply-add", |bencher| bencher.iter(run));
}

criterion_group! {
    name = kernels;
    config = Criterion::default()
        .sample_size(10)
        .nresamples(2000)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(700));
    targets = sbd, gak, kshape, peak
}
criterion_main!(kernels);
