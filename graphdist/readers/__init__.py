"""Readers find users' files, recognise their formats and parse them into edges."""
