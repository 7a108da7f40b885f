//! Running a kernel from Python: threads, the GIL, Ctrl-C and errors.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use edutree_core::{Error, Result, Stop};
use pyo3::exceptions::{PyOSError, PyTimeoutError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

pyo3::import_exception!(edutree.errors, InputError);

const SIGNAL_POLL: Duration = Duration::from_millis(50);
const MAX_THREADS: usize = 1024;

pub fn to_python(error: Error) -> PyErr {
    match error {
        Error::Input(message) => InputError::new_err(message),
        Error::Stopped => PyTimeoutError::new_err(error.to_string()),
    }
}

/// Runs `kernel` on `threads` threads without the GIL, and cancels it on Ctrl-C.
pub fn run<T: Send>(
    py: Python<'_>,
    threads: usize,
    kernel: impl FnOnce(&Stop) -> Result<T> + Send,
) -> PyResult<T> {
    run_within(py, threads, None, kernel)
}

/// As [`run`], but a `small` job stays on the calling thread, and is told not to go parallel.
pub fn run_unless_small<T: Send>(
    py: Python<'_>,
    threads: usize,
    small: bool,
    kernel: impl FnOnce(&Stop, bool) -> Result<T> + Send,
) -> PyResult<T> {
    if small {
        py.detach(|| kernel(&Stop::default(), false)).map_err(to_python)
    } else {
        run(py, threads, |stop| kernel(stop, true))
    }
}

/// As [`run`], but raises `TimeoutError` once `seconds` have passed.
pub fn run_within<T: Send>(
    py: Python<'_>,
    threads: usize,
    seconds: Option<f64>,
    kernel: impl FnOnce(&Stop) -> Result<T> + Send,
) -> PyResult<T> {
    let allowed = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds.max(0.0)).ok());
    let stop = &Stop::at(allowed.and_then(|allowed| Instant::now().checked_add(allowed)));
    let pool = pool(py, threads.clamp(1, MAX_THREADS))?;
    py.detach(|| {
        let (sender, receiver) = channel();
        pool.in_place_scope(|scope| {
            // The receiver outlives the scope, so sending cannot fail.
            scope.spawn(move |_| drop(sender.send(kernel(stop))));
            loop {
                match receiver.recv_timeout(SIGNAL_POLL) {
                    Ok(result) => return result.map_err(to_python),
                    // The kernel panicked, and the scope passes that on.
                    Err(RecvTimeoutError::Disconnected) => return Err(to_python(Error::Stopped)),
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|py| py.check_signals()).inspect_err(|_| stop.cancel())?;
                    }
                }
            }
        })
    })
}

/// A pool of this size that belongs to this process: a parent's threads do not survive a fork.
/// Holding the GIL keeps `os.fork` from copying the lock while it is taken.
fn pool(_gil: Python<'_>, threads: usize) -> PyResult<Arc<ThreadPool>> {
    type ProcessAndSize = (u32, usize);
    static POOLS: Mutex<Vec<(ProcessAndSize, Arc<ThreadPool>)>> = Mutex::new(Vec::new());

    let wanted = (std::process::id(), threads);
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    // Callers that each ask for one thread must not queue for the same one.
    let is_free = |pool| threads > 1 || Arc::strong_count(pool) == 1;
    if let Some((_, pool)) = pools.iter().find(|(key, pool)| *key == wanted && is_free(pool)) {
        return Ok(Arc::clone(pool));
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = Arc::new(pool.map_err(|error| PyOSError::new_err(error.to_string()))?);
    pools.push((wanted, Arc::clone(&pool)));
    Ok(pool)
}
