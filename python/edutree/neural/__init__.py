"""MFNN, which forecasts a score from exam history and background. Only fitting needs JAX."""
