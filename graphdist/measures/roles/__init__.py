"""ReFeX and RolX, which share their features."""
