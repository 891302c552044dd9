"""Parsers of delimited text."""
