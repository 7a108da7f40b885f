//! K-means: first centres, Lloyd's iterations, and each row's nearest centre.

mod distance;
mod lloyd;
mod seeding;
mod space;

pub use distance::Number;
pub use lloyd::{Points, Settings, Solution, best_of};
pub use seeding::seed_centroids;
pub use space::{Axis, nearest, place};
