//! The kernels of edutree: slices in, vectors or a typed error out.
//!
//! Parallel work runs on the caller's rayon pool, and no result depends on that pool's size.

pub mod apriori;
pub mod bins;
pub mod dense;
mod draws;
pub mod ensemble;
pub mod entropy;
mod error;
pub mod exact_tree;
pub mod forest;
pub mod id3;
pub mod kmeans;
pub mod matrix;
mod memory;
pub mod neighbours;
pub mod pairs;
pub mod ranges;
pub mod scan;
mod stop;
pub mod workbook;

pub use error::{Error, Result};
pub use memory::prefetch;
use memory::{load_then_store, transposed, zeros};
pub use stop::Stop;
