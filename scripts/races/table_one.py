"""Table I of Kyosev et al. (2020) on scaled DS2: whole processes, each beside the published seconds."""

import shapes
import stopwatch

COLUMNS = {
    "GED": "ged",
    "DC": "deltacon",
    "SFE": "sfe",
    "SR ED": "simrank:compare=euclidean",
    "SR COS": "simrank",
    "RX ED": "rolx:compare=euclidean",
    "RX COS": "rolx",
    "DW ED": "deepwalk:compare=euclidean",
    "DW COS": "deepwalk",
}
PUBLISHED = {
    (500, 50): [3.68, 7.56, 1.79, 2.98, 14.11, 21.71, 31.03, 760.51, 672.75],
    (500, 100): [6.92, 18.89, 1.85, 5.36, 22.96, 32.31, 50.63, 1068.26, 943.61],
    (500, 200): [22.18, 66.83, 1.92, 19.97, 60.58, 75.36, 86.14, 1909.49, 1842.91],
    (500, 500): [283.83, 1414.99, 3.19, 130.23, 491.22, 364.36, 352.52, 6175.61, 6216.07],
    (500, 1000): [796.57, 1691.69, 3.33, 862.12, 1527.14, 1187.87, 1225.21, 13021.58, 13181.59],
    (1000, 50): [12.28, 25.07, 4.48, 8.23, 40.44, 27.82, 70.75, 1249.91, 1904.21],
    (1000, 100): [28.34, 74.74, 7.32, 18.73, 94.31, 58.92, 130.78, 1861.43, 1827.15],
    (1000, 200): [72.94, 225.33, 7.93, 70.96, 216.88, 151.5, 177.04, 3694.94, 3587.08],
    (1000, 500): [422.13, 1352.52, 9.76, 565.82, 1207.57, 931.36, 966.43, 11841.43, 11977.04],
    (1000, 1000): [2162.11, 6461.86, 15.21, 1894.31, 8437.65, 3571.48, 3647.61, 26217.87, 26449.32],
}
_SAMPLED_NODES = 10_000


def seconds(spec, graphs, nodes, inputs, scratch):
    path, _ = shapes.make(f"ds2-{graphs}x{nodes}", inputs)
    return stopwatch.run(path, scratch / "run", "--measure", spec, "--no-analysis").seconds


def scaled_up(spec, graphs, nodes, inputs, scratch):
    """The whole run of a sample, times its share. This overstates start-up, and leaves out most of the pairs."""
    sample = _SAMPLED_NODES // nodes
    return seconds(spec, sample, nodes, inputs, scratch) * graphs / sample


def main():
    parser = stopwatch.parser(__doc__)
    parser.add_argument("--whole", action="store_true", help="run DeepWalk on all graphs, not on a sample (marked ‡)")
    arguments = parser.parse_args()
    stopwatch.header("graphs × nodes", *COLUMNS)
    with stopwatch.workplace(arguments.folder) as folders:
        for spec in COLUMNS.values():
            seconds(spec, 40, 200, *folders)  # compiles the kernels
        for size, theirs in PUBLISHED.items():
            cells = []
            for spec, published in zip(COLUMNS.values(), theirs, strict=True):
                sampled = spec.startswith("deepwalk") and not arguments.whole
                ours = (scaled_up if sampled else seconds)(spec, *size, *folders)
                cells.append(f"**{ours:.1f}**{'‡' * sampled} ({published:,.{int(published < 100)}f})")
            stopwatch.row("{} × {}".format(*size), *cells)


if __name__ == "__main__":
    main()
