"""GSim and its dense kernels."""
