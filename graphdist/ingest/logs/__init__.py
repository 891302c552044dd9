"""Event logs across appends: each event is counted once, whichever files it is found in."""
