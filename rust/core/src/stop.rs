use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crate::{Error, Result};

/// A flag and a deadline that long loops poll, for Ctrl-C and time limits.
#[derive(Debug, Default)]
pub struct Stop {
    cancelled: AtomicBool,
    deadline: Option<Instant>,
}

impl Stop {
    pub fn at(deadline: Option<Instant>) -> Self {
        Self { cancelled: AtomicBool::new(false), deadline }
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// # Errors
    /// [`Error::Stopped`] once cancelled or past the deadline.
    pub fn check(&self) -> Result<()> {
        let late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if late || self.cancelled.load(Ordering::Relaxed) { Err(Error::Stopped) } else { Ok(()) }
    }
}
