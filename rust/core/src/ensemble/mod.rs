//! The one engine that predicts and explains every kind of tree: our forests and converted boosters.

mod arrays;
mod bag;
mod leaves;
mod predict;
mod shap;
mod tree;

pub use arrays::Arrays;
pub use bag::Bag;
pub use leaves::{Leaves, MAX_CLASSES};
pub use shap::ShapValues;
pub use tree::Ensemble;
pub(crate) use tree::{Split, Test, Tree};
