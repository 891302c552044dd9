"""Hold the label statistics to scikit-learn, scikit-bio and hyppo on the same matrices.

pip install scikit-bio hyppo
python scripts/checks/statistics_oracles.py
"""

import sys
from pathlib import Path

import skbio.stats.distance as skbio
from hyppo.discrim import DiscrimOneSample
from sklearn.metrics import silhouette_score

sys.path.insert(0, str(Path(__file__).parents[2]))

from graphdist.analysis.codes import Cohesion, sum_by_group
from graphdist.analysis.labels.discriminability import discriminability
from tests.support.clouds import blobs, permanova_of, tied

PERMUTATIONS = 9999
# Both p come from random permutations: this is four standard errors of their difference at p = 0.5.
TOLERANCES = {"silhouette": 1e-12, "F": 1e-9, "p": 0.03, "discriminability": 1e-12}
MATRICES = {
    "4 clear groups": blobs(60, 4, 5),
    "2 faint groups": blobs(50, 2, 1.5),
    "no groups": blobs(40, 3, 0),
    "21 pairs": blobs(42, 21, 3),
    "ties and copies": tied(50, 3),
    "ties, some graphs alone": tied(30, 15),
}


def both_sides(matrix, codes):
    ours = permanova_of(matrix, codes, permutations=PERMUTATIONS)
    theirs = skbio.permanova(skbio.DistanceMatrix(matrix), codes, permutations=PERMUTATIONS, seed=1)
    silhouette = Cohesion(codes).add(sum_by_group(matrix, codes)).silhouette()
    hyppo = DiscrimOneSample(is_dist=True).test(matrix, codes, reps=1, workers=1).stat
    return {
        "silhouette": (silhouette, silhouette_score(matrix, codes, metric="precomputed")),
        "F": (ours.f, theirs["test statistic"]),
        "p": (ours.p, theirs["p-value"]),
        "discriminability": (discriminability(matrix, codes), hyppo),
    }


def main():
    print("| matrix | statistic | graphdist | oracle | |\n|---|---|--:|--:|---|")
    agreed = []
    for name, (matrix, codes) in MATRICES.items():
        for statistic, (ours, theirs) in both_sides(matrix, codes).items():
            agreed.append(abs(ours - theirs) <= TOLERANCES[statistic])
            print(f"| {name} | {statistic} | {ours:.10f} | {theirs:.10f} | {'ok' if agreed[-1] else 'DIFFERS'} |")
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
