"""The Python functions and the estimator."""
