"""netrd's distances, straight from its wheel: installing it would bring in a Sphinx of 2019 and OR-Tools."""

import importlib
import subprocess
import sys
import types
import zipfile

CLASSES = {
    "deltacon": ("deltacon", "DeltaCon"),
    "hamming": ("hamming", "Hamming"),
    "frobenius": ("frobenius", "Frobenius"),
    "jaccard": ("jaccard_distance", "JaccardDistance"),
    "resistance:bounded=false": ("resistance_perturbation", "ResistancePerturbation"),
    "netlsd": ("netlsd", "NetLSD"),
    "portrait": ("portrait_divergence", "PortraitDivergence"),
    "netsimile": ("netsimile", "NetSimile"),
    "ipsen-mikhailov": ("ipsen_mikhailov", "IpsenMikhailov"),
    "him": ("hamming_ipsen_mikhailov", "HammingIpsenMikhailov"),
    "degree-divergence": ("degree_divergence", "DegreeDivergence"),
    "polynomial": ("polynomial_dissimilarity", "PolynomialDissimilarity"),
}


def netrd_distances(folder):
    """netrd's function of two networkx graphs for each SPEC, downloaded into this folder."""
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", folder, "netrd==0.3.0"]
    subprocess.run(download, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("netrd-*.whl"))) as wheel:
        wheel.extractall(folder)
    # Bare packages, as the real ones import every algorithm and its dependencies.
    for package in ("netrd", "netrd.distance"):
        sys.modules[package] = types.ModuleType(package)
        sys.modules[package].__path__ = [str(folder.joinpath(*package.split(".")))]
    return {
        spec: getattr(importlib.import_module(f"netrd.distance.{module}"), name)().dist
        for spec, (module, name) in CLASSES.items()
    }
