"""The block kernels that compare embeddings."""
