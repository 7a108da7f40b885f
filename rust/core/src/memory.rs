use crate::{Result, ensure};

/// A vector of zeros whose size the caller chose; too large a one is an error, not an abort.
pub fn zeros<T: Clone + Default>(count: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    ensure!(
        values.try_reserve_exact(count).is_ok(),
        "a result of {count} values does not fit in memory; ask for fewer rows or outputs"
    );
    values.resize(count, T::default());
    Ok(values)
}
