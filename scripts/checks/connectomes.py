"""Hold whole runs to the known answers for the mouse, KKI, BNU1 and ABIDE connectomes.

python scripts/checks/connectomes.py DATA [options for graphdist run, such as --master local[2]]

DATA holds mice/ (Wang et al. 2020, as in graspologic), kki/ and bnu1/ (as in the ndmg paper), and abide/ (359 scans of
ABIDE I, with the phenotype file of the Preprocessed Connectomes Project).
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

sys.path.insert(0, str(Path(__file__).parents[2]))

import graphdist
from graphdist.analysis.labels.discriminability import nearest_neighbor_accuracy
from tests.support.clouds import permanova_of

COVARIATES = ["--covariate=AGE_AT_SCAN", "--covariate=SEX", "--covariate=func_mean_fd"]
COIN_FLIPS = 6000


def near(known, tolerance=0.0005):
    """The range of a figure that is published to three decimals."""
    return known - tolerance, known + tolerance


def mice_and_kki(run, data):
    labels = ["--labels", f"{data}/mice/participants.csv", "--label-column", "genotype", "--clusters", "4"]
    found = run(f"{data}/mice/edgelists", *labels, "--measure=ged", "--measure=deltacon").summary["measures"]
    for spec, silhouette in {"ged": 0.331, "deltacon": 0.307}.items():
        yield f"mice, {spec}: ARI", found[spec]["adjusted_rand_index"], near(1)
        yield f"mice, {spec}: label silhouette", found[spec]["label_silhouette"], near(silhouette)
    kki = run(f"{data}/kki/graphs", "--label-pattern", r"^(\d+)_", "--weights=rank", "--measure=frobenius")
    yield "kki: discriminability", kki.summary["measures"]["frobenius"]["discriminability"], near(0.884)


def bnu1(run, data):
    """The label is a coin flip for each person, so there is nothing to find."""
    results = run(f"{data}/bnu1/graphs.tar.gz", "--label-pattern", r"_(\d+)_", "--measure=frobenius")
    yield "bnu1: discriminability", results.summary["measures"]["frobenius"]["discriminability"], near(0.945)
    matrix, people = results.matrix().to_numpy(), np.unique(results.graphs.label, return_inverse=True)[1]
    flips = np.random.default_rng(0).integers(2, size=(COIN_FLIPS, people.max() + 1))[:, people]
    rejected = [permanova_of(matrix, flip, subjects=people, permutations=199).significant for flip in flips]
    yield "bnu1, coin flips: share with p ≤ 0.05", np.mean(rejected), (0.035, 0.065)
    accuracy = np.mean([nearest_neighbor_accuracy(matrix, flip, people) for flip in flips])
    yield "bnu1, coin flips: 1-NN", accuracy, near(0.5, 0.02)


def abide(run, data):
    def study(label, *options):
        table = ["--labels", f"{data}/abide/Phenotypic_V1_0b_preprocessed1.csv", "--id-column=FILE_ID"]
        results = run(f"{data}/abide/matrices.tar.gz", "--measure=ged", *table, "--label-column", label, *options)
        return results, results.summary["measures"]["ged"]["permanova"]

    test = study("AGE_AT_SCAN", "--include=NYU*")[1]
    yield "abide, age at NYU: R²", test["r2"], near(0.015)
    yield "abide, age at NYU: p", test["p"], (0, 0.001)
    # The ranges of p are about three standard errors of 999 permutations.
    results, test = study("DX_GROUP", "--include=UCLA_2*")
    yield "abide, diagnosis at UCLA_2: p", test["p"], (0, 0.012)
    yield "abide, diagnosis at UCLA_2: motion is named", "func_mean_fd" in results.summary["findings"][0], near(1)
    yield "abide, the same adjusted: p", study("DX_GROUP", "--include=UCLA_2*", *COVARIATES)[1]["p"], near(0.27, 0.045)
    results, test = study("DX_GROUP", *COVARIATES, "--covariate=SITE_ID")
    yield "abide, diagnosis adjusted: R²", test["r2"], near(0.004)
    yield "abide, diagnosis adjusted: p", test["p"], (0, 0.001)
    yield "abide: scans that lack a covariate", results.summary["labels"]["label"]["lacking_covariates"], near(1)
    pairs = [[graph[:12] for graph in pair] for pair in results.summary["near_duplicates"]]
    yield "abide: the one pair of near-duplicates", pairs == [["Yale_0050578", "Yale_0050602"]], near(1)
    matrix, labels = results.matrix().to_numpy(), results.graphs.label
    folds = {"groups": labels.index.str.split("_").str[0], "cv": LeaveOneGroupOut()}
    kernel = np.exp(-((matrix / np.median(matrix)) ** 2))
    by_kernel = cross_val_predict(SVC(kernel="precomputed", C=10), kernel, labels, **folds)
    by_neighbors = cross_val_predict(KNeighborsClassifier(3, metric="precomputed"), matrix, labels, **folds)
    yield "abide, a new site: kernel accuracy", (by_kernel == labels).mean(), near(0.66, 0.01)
    yield "abide, a new site: 3-NN accuracy", (by_neighbors == labels).mean(), near(0.57, 0.01)


def made_up_groups(run, data):
    """A group that is 80% of two sites and 20% of the others differs only as the sites do."""
    graphs = run(f"{data}/abide/matrices.tar.gz", "--measure=ged", "--no-analysis").graphs
    graphs["site"] = graphs.index.str.split("_").str[0]
    share = np.where(graphs.site.isin(["NYU", "Yale"]), 0.8, 0.2)
    graphs["label"] = np.random.default_rng(0).random(len(graphs)) < share
    with tempfile.NamedTemporaryFile(suffix=".csv") as table:
        graphs[["label", "site"]].to_csv(table.name)
        for options, known in {(): (20, 116), ("--strata=site",): (0, 1)}.items():
            results = run(f"{data}/abide/matrices.tar.gz", "--measure=ged", "--labels", table.name, *options)
            yield (
                " ".join(["abide, made-up groups: nodes", *options]),
                results.explain()["test"]["significant_nodes"],
                known,
            )


def main(data, *options):
    with tempfile.TemporaryDirectory() as folder:

        def run(*arguments):
            out = f"{tempfile.mkdtemp(dir=folder)}/run"
            command = [sys.executable, "-m", "graphdist", "run", *arguments, *options, "--out", out]
            subprocess.run([*command, "--quiet", "--no-report"], check=True, stdout=subprocess.DEVNULL)
            return graphdist.open(out)

        print("| statistic | graphdist | known | |\n|---|--:|--:|---|")
        met = []
        for checks in (mice_and_kki, bnu1, abide, made_up_groups):
            for name, found, (least, most) in checks(run, data):
                met.append(least <= found <= most)
                print(
                    f"| {name} | {found:.4f} | {least:.4g} to {most:.4g} | {'ok' if met[-1] else 'MISS'} |", flush=True
                )
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
