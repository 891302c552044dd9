"""DeltaCon and its solvers."""
