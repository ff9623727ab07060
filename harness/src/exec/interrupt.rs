//! Ctrl-C, and cancelling jobs whose result is no longer wanted.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::model::{Context, Exit, Result};

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Lets the first signal end the command in good order, and the second end it at once.
pub fn catch_signals() -> Result<()> {
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_shutdown(signal, Exit::Interrupted as i32, REQUESTED.clone())
            .and_then(|_| flag::register(signal, REQUESTED.clone()))
            .cannot("catch signals")?;
    }
    Ok(())
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

/// Stops the jobs that it is given to. Ctrl-C sets every one.
#[derive(Debug, Default)]
pub struct Cancel {
    flag: AtomicBool,
    deadline: Option<Instant>,
}

impl Cancel {
    /// With a limit, it also stops the jobs once that time has passed.
    pub fn after(limit: Option<Duration>) -> Self {
        Self {
            flag: false.into(),
            deadline: limit.map(|limit| Instant::now() + limit),
        }
    }

    pub fn set(&self) {
        self.flag.store(true, Ordering::Relaxed);
    }

    pub fn is_set(&self) -> bool {
        self.flag.load(Ordering::Relaxed) || requested()
    }

    pub fn stops_jobs(&self) -> bool {
        self.is_set() || self.deadline.is_some_and(|at| Instant::now() >= at)
    }
}
