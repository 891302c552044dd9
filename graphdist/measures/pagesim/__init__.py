"""PageSim and its kernels."""
