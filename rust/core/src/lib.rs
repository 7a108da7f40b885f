//! The kernels of edutree: slices in, vectors or a typed error out.
//!
//! Parallel work runs on the caller's rayon pool, and no result depends on that pool's size.

pub mod apriori;
pub mod delimited;
pub mod entropy;
mod error;
pub mod id3;
pub mod seeding;
mod stop;

pub use error::{Error, Result};
pub use stop::Stop;
