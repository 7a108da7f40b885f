/// Why a kernel gave no result.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Something that the caller can mend. The text gives the cause, its values and the remedy.
    #[error("{0}")]
    Input(String),
    /// The [`Stop`](crate::Stop) token ended the work.
    #[error("stopped before the work was done")]
    Stopped,
}

pub type Result<T> = std::result::Result<T, Error>;

pub(crate) fn with_commas(n: usize) -> String {
    if n < 1000 { n.to_string() } else { format!("{},{:03}", with_commas(n / 1000), n % 1000) }
}

/// Returns [`Error::Input`] with a formatted message unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Input(format!($($message)+)));
        }
    };
}
