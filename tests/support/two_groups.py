"""A small collection with awkward node names, for the commands that query a run."""

import json

import numpy as np
import pandas as pd

from tests.support.sequences import NODES

ODD_NAMES = ["</script><b>x", "=1+1", "\x1b[31mred"]
NAMES = np.array(ODD_NAMES + [f"n{k}" for k in range(len(ODD_NAMES), NODES)])


def edge_table(stack, first=0):
    graph, source, target = np.nonzero(np.tril(stack))
    weight = stack[graph, source, target]
    ids = [f"g{first + k}" for k in graph]
    return pd.DataFrame({"graph": ids, "source": NAMES[source], "target": NAMES[target], "weight": weight})


def answer(cli, *arguments):
    return json.loads(cli(*arguments, "--json").out)
