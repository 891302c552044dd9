"""Linear algebra and compiled kernels that several measures share."""
