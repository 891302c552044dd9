"""spark-submit [Spark options] jobs/append.py INPUT... --out DIR [the options of `graphdist append`]"""

import sys

from graphdist.cli.main import main

if __name__ == "__main__":
    main(["append", *sys.argv[1:]])
