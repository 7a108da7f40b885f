//! Single classification trees on the values themselves, for the primitives.
//!
//! Nothing is binned and every score is a function of whole counts, so a plain-Python twin gives
//! the same tree, bit for bit.

mod gini;
mod grow;
mod random;
mod rows;
mod tree;
mod uniform;

pub use gini::{Limits, gini_tree};
pub use random::completely_random_tree;
pub use rows::Rows;
pub use tree::{Forest, Tree};
pub use uniform::Uniform;
