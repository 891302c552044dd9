"""File systems behind one contract, and their locks."""
