"""A measure's fitted state as bytes: plain arrays, never a pickle."""

import io

import numpy as np

from graphdist.measures.measure import State


def encode_state(state: State) -> bytes:
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, **state)
    return content.getvalue()


def decode_state(content: bytes) -> State:
    return dict(np.load(io.BytesIO(content), allow_pickle=False))
