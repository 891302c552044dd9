"""Readers of the file formats that declare their own structure."""
