"""These modules read the file formats that declare their own structure."""
