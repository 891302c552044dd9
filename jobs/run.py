"""spark-submit [Spark options] jobs/run.py INPUT... --out DIR [the options of `graphdist run`]"""

import sys

from graphdist.cli.main import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
