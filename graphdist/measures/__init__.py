"""The measures and their registry. A measure is a file, or a folder if it has kernels of its own."""
