//! k-Shape on blocks in other processes. The loop and the passes are those of a local fit; Python
//! only carries their messages.

use std::sync::Mutex;

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::call::Watch;
use super::exit::attach_unless_exiting;
use super::fits::{KShapeParams, outcome_fields, samples};
use super::input::{Input, explain, optional, slice_of};
use crate::cluster::kshape::distant::{Distant, Transport};
use crate::cluster::kshape::fit::Fit;
use crate::cluster::kshape::merge::Merge;
use crate::cluster::kshape::pass::{Pass, Shards, State};
use crate::cluster::kshape::settings::Settings;
use crate::cluster::kshape::shard::{self, DataShape};
use crate::cluster::kshape::{assign, init, members, recentre, sign, summary, trim};
use crate::core::runtime::lock;
use crate::core::weights::{Weights, check_some_weight};
use crate::{Error, Runtime, SbdOptions};

/// Evaluates `$body` with `$pass` as the type of the pass that is called `$name`.
macro_rules! with_pass {
    ($name:expr, $pass:ident => $body:expr) => {
        with_pass!($name, $pass => $body;
            assign::Assign, sign::Score, members::Gather, members::Multiply,
            init::Approach, init::Draw, init::Farthest, init::Partition,
            trim::CountKeys, recentre::Overhangs, summary::Recount)
    };
    ($name:expr, $pass:ident => $body:expr; $($kind:ty),+) => {
        match $name.as_str() {
            $(<$kind>::NAME => {
                type $pass = $kind;
                $body
            })+
            _ => Err(other_version()),
        }
    };
}

/// One block of series, prepared. It works on the thread that calls it: a cluster has its own.
#[pyclass(frozen, module = "shapeclust._core")]
pub struct Shard {
    shard: shard::Shard,
    /// Whether any series has a positive weight, be it constant or not.
    #[pyo3(get)]
    has_weight: bool,
}

#[pymethods]
impl Shard {
    #[new]
    fn new(
        py: Python,
        x: Input,
        sample_weight: Option<PyReadonlyArray1<f64>>,
        options: SbdOptions,
        frame: Option<usize>,
    ) -> PyResult<Self> {
        let input = x.named("X")?;
        let x = &input.series;
        let weights = Weights::of_part(slice_of(&sample_weight)?, x.count())?;
        let shard = py.detach(|| {
            Runtime::sequential().install(|| shard::Shard::new(x, weights, options, frame))
        });
        let shard = shard.map_err(|error| explain(error, &[Some(&input)]))?;
        Ok(Self { shard, has_weight: weights.any_positive() })
    }

    #[getter]
    fn n_counted(&self) -> usize {
        self.shard.data_shape().n_counted
    }

    #[getter]
    fn frame(&self) -> usize {
        self.shard.data_shape().centroid_length
    }

    #[getter]
    fn nbytes(&self) -> usize {
        self.shard.bytes()
    }

    fn start(&self, first_rank: usize) -> ShardState {
        ShardState(State::new(&self.shard, first_rank))
    }

    /// Leaves `state` as it is, so that a lost result can be computed again.
    fn run(
        &self,
        py: Python,
        state: &ShardState,
        message: &[u8],
    ) -> PyResult<(ShardState, Vec<u8>)> {
        py.detach(|| {
            let (name, pass): (String, Vec<u8>) = decode(message)?;
            let mut state = state.0.clone();
            let sum = with_pass!(name, P => {
                let pass: P = decode(&pass)?;
                encode(&Runtime::sequential().install(|| pass.run(&self.shard, &mut state))?)
            })?;
            Ok((ShardState(state), sum))
        })
    }

    /// The replies of consecutive blocks to `message`, as one.
    #[staticmethod]
    fn merge(message: &[u8], replies: &Bound<PyAny>) -> PyResult<Vec<u8>> {
        let (name, _): (String, Vec<u8>) = decode(message)?;
        with_pass!(name, P => encode(&total::<P>(replies)?))
    }
}

fn total<P: Pass>(replies: &Bound<PyAny>) -> PyResult<P::Sum> {
    let mut sums =
        replies.try_iter()?.map(|reply| decode::<P::Sum>(reply?.cast::<PyBytes>()?.as_bytes()));
    let first = sums.next().unwrap_or_else(|| Err(PyValueError::new_err("X has no series.")))?;
    sums.try_fold(first, |sum, later| Ok(sum.merged(later?)))
}

/// Where one run stands on one block.
#[pyclass(frozen, module = "shapeclust._core")]
pub struct ShardState(State);

#[pymethods]
impl ShardState {
    #[new]
    fn new(bytes: &[u8]) -> PyResult<Self> {
        decode(bytes).map(Self)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((encode(&self.0)?,))
    }

    fn __sizeof__(&self) -> usize {
        self.0.bytes()
    }
}

fn encode(value: &impl Serialize) -> PyResult<Vec<u8>> {
    postcard::to_stdvec(value).map_err(|error| PyValueError::new_err(error.to_string()))
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> PyResult<T> {
    postcard::from_bytes(bytes).map_err(|_| other_version())
}

fn other_version() -> PyErr {
    PyValueError::new_err(
        "The client and the workers differ in their version of shapeclust. Install the same on all.",
    )
}

/// The blocks behind a Python object with `restart()` and `exchange(message) -> replies`.
struct Remote<'a, 'b> {
    blocks: &'a Py<PyAny>,
    watch: &'a Mutex<Watch<'b>>,
    /// The Python exception that ended the fit.
    failure: &'a Mutex<Option<PyErr>>,
}

impl Remote<'_, '_> {
    fn call<T>(&self, call: impl FnOnce(&Bound<PyAny>) -> PyResult<T>) -> crate::Result<T> {
        let result = attach_unless_exiting(|py| {
            lock(self.watch).poll(py).and_then(|()| call(self.blocks.bind(py)))
        });
        result.ok_or(Error::Cancelled)?.map_err(|error| {
            *lock(self.failure) = Some(error);
            Error::Cancelled
        })
    }
}

impl Transport for Remote<'_, '_> {
    fn reset(&mut self) -> crate::Result<()> {
        self.call(|blocks| blocks.call_method0("restart").map(drop))
    }
}

impl Shards for Remote<'_, '_> {
    fn run<P: Pass>(&mut self, pass: &P) -> crate::Result<P::Sum> {
        self.call(|blocks| {
            total::<P>(&blocks.call_method1("exchange", (encode(&(P::NAME, encode(pass)?))?,))?)
        })
    }
}

/// What Python has learnt of all the blocks.
#[derive(FromPyObject)]
pub struct Survey {
    n_series: usize,
    n_counted: usize,
    frame: usize,
    channels: usize,
    equal_lengths: bool,
    has_weight: bool,
}

#[pyfunction]
pub fn kshape_remote<'py>(
    blocks: Bound<'py, PyAny>,
    survey: Survey,
    params: Bound<'py, PyAny>,
    init: Option<Input>,
    progress: Option<bool>,
) -> PyResult<Bound<'py, PyDict>> {
    let (py, init) = (params.py(), optional(&init, "init")?);
    let Survey { n_series, n_counted, frame, channels, equal_lengths, has_weight } = survey;
    let config = params.extract::<KShapeParams>()?.config(&init, params.extract()?)?;
    let restarts = config.restarts(n_series)?;
    check_some_weight(has_weight)?;
    let data_shape = DataShape { n_counted, centroid_length: frame, channels, equal_lengths };
    let settings = Settings::new(&config, data_shape)?;

    let (runtime, blocks) = (Runtime::sequential(), blocks.unbind());
    let (watch, failure) = (Mutex::new(Watch::new(&runtime, progress)), Mutex::new(None));
    let best = py.detach(|| {
        runtime.install(|| {
            restarts.best(false, |seed, convergence| {
                let (blocks, watch, failure) = (&blocks, &watch, &failure);
                let executor = Distant::new(Remote { blocks, watch, failure }, data_shape)?;
                let Fit { centroids, summary, .. } =
                    Fit::run(executor, &settings, seed, convergence)?;
                Ok(((centroids.values, summary.clusters), summary.inertia))
            })
        })
    });
    lock(&watch).finish(py, best.is_ok())?;
    let ((centroids, clusters), outcome) =
        best.map_err(|error| lock(&failure).take().unwrap_or(error.into()))?;

    let fields = outcome_fields(py, outcome)?;
    fields.set_item("centroids", samples(&settings.finish(centroids)?).into_pyarray(py))?;
    fields.set_item(
        "sizes",
        super::arrays::indices(py, clusters.iter().map(|cluster| cluster.size).collect()),
    )?;
    Ok(fields)
}
