//! The one engine that predicts and explains every kind of tree: our forests and converted boosters.

mod arrays;
mod bag;
mod block;
mod leaves;
mod model;
mod plan;
mod predict;
mod shap;
mod sums;
mod tile;
mod top;
mod tree;
mod walk;

pub use arrays::Arrays;
pub use bag::Bag;
pub use leaves::{Leaves, MAX_CLASSES};
pub use model::Ensemble;
pub use shap::ShapValues;
pub(crate) use tree::{Split, Test, Tree};
