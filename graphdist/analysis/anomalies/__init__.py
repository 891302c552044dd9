"""Outliers, alerts and change points."""
