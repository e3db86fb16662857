//! k-Shape on blocks in other processes. The loop and the passes are those of a local fit; Python
//! only carries their messages.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::call::{POLL_INTERVAL, Watch};
use super::exit::attach_unless_exiting;
use super::fits::{outcome_fields, samples};
use super::input::{Input, explain, optional, slice_of};
use super::kshape::KShapeParams;
use crate::cluster::kshape::distant::{Distant, Transport};
use crate::cluster::kshape::fit::Fit;
use crate::cluster::kshape::merge::Merge;
use crate::cluster::kshape::pass::{Pass, Shards, State};
use crate::cluster::kshape::settings::Settings;
use crate::cluster::kshape::shard::{self, DataShape};
use crate::cluster::kshape::{assign, distant, init, members, recentre, sign, summary, trim};
use crate::core::weights::{Weights, check_some_weight};
use crate::{Error, Runtime, Sbd};

/// Evaluates `$body` with `$pass` as the type of the pass that is called `$name`.
macro_rules! with_pass {
    ($name:expr, $pass:ident => $body:expr) => {
        with_pass!($name, $pass => $body;
            assign::Assign, sign::Score, members::Gather, members::Multiply,
            init::Farthest, init::Offer, distant::Fetch,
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
        options: Bound<PyAny>,
        frame: Option<usize>,
    ) -> PyResult<Self> {
        let input = x.named("X")?;
        let x = &input.series;
        let weights = Weights::of_part(slice_of(&sample_weight)?, x.count())?;
        let metric = Sbd::new(options.extract()?, options.get_item("channel_weights")?.extract()?);
        let shard = py.detach(|| {
            Runtime::sequential().install(|| shard::Shard::new(x, weights, &metric, frame))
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

/// A pass for every block, or `None` to reset them.
type Request = Option<Vec<u8>>;

/// The fit's end of the line to the thread that called it, which talks to Dask.
struct Remote {
    requests: Sender<Request>,
    replies: Receiver<Vec<u8>>,
}

impl Remote {
    fn ask(&self, request: Request) -> crate::Result<Vec<u8>> {
        self.requests.send(request).map_err(|_| Error::Cancelled)?;
        self.replies.recv().map_err(|_| Error::Cancelled)
    }
}

impl Transport for Remote {
    fn reset(&mut self) -> crate::Result<()> {
        self.ask(None).map(drop)
    }
}

impl Shards for Remote {
    fn run<P: Pass>(&mut self, pass: &P) -> crate::Result<P::Sum> {
        let message = encode(pass).and_then(|pass| encode(&(P::NAME, pass)));
        let sum = self.ask(Some(message.expect("a pass is plain data")))?;
        Ok(decode(&sum).expect("this process encoded it"))
    }
}

/// Runs `fit` on the runtime's threads. Meanwhile this one watches for Ctrl-C, and carries the
/// requests to `blocks`, a Python object with `restart()` and `exchange(message) -> replies`.
fn serve<T: Send>(
    blocks: &Py<PyAny>,
    runtime: &Runtime,
    watch: &mut Watch,
    fit: impl FnOnce(Remote) -> crate::Result<T> + Send,
) -> PyResult<T> {
    let answer = |py: Python, request: Request| match request {
        None => blocks.call_method0(py, "restart").map(|_| Vec::new()),
        Some(message) => {
            Shard::merge(&message, &blocks.bind(py).call_method1("exchange", (&message[..],))?)
        }
    };
    std::thread::scope(|scope| {
        let ((requests, asked), (answers, replies)) = (channel(), channel());
        let worker = std::thread::Builder::new()
            .spawn_scoped(scope, || runtime.install(|| fit(Remote { requests, replies })))?;
        loop {
            let request = asked.recv_timeout(POLL_INTERVAL);
            if request == Err(RecvTimeoutError::Disconnected) {
                return Ok(worker
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
            }
            let reply = attach_unless_exiting(|py| {
                watch.poll(py)?;
                request.ok().map(|request| answer(py, request)).transpose()
            });
            let reply = reply.unwrap_or_else(|| Err(Error::Cancelled.into()));
            if let Some(reply) = reply.inspect_err(|_| runtime.cancel())? {
                answers.send(reply).ok();
            }
        }
    })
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

    let (runtime, blocks) = (Runtime::new(None)?, blocks.unbind());
    let mut watch = Watch::new(&runtime, progress);
    let best = py.detach(|| {
        serve(&blocks, &runtime, &mut watch, |remote| {
            let executor = Distant::new(remote, data_shape, config.metric())?;
            let (fit, outcome) = Fit::best(executor, &settings, &config, &restarts)?;
            Ok((fit.centroids.values, fit.summary.clusters, outcome))
        })
    });
    watch.finish(py, best.is_ok())?;
    let (centroids, clusters, outcome) = best?;

    let fields = outcome_fields(py, outcome)?;
    fields.set_item("centroids", samples(&settings.finish(centroids)?).into_pyarray(py))?;
    fields.set_item(
        "sizes",
        super::arrays::indices(py, clusters.iter().map(|cluster| cluster.size).collect()),
    )?;
    Ok(fields)
}
