"""Install gensim, the trainer of `deepwalk`, into this Python: `python -m graphdist.install_gensim`.

A wheel is taken where PyPI has one. Otherwise gensim is built from its source release, which needs a C++ compiler.
"""

import re
import subprocess
import sys
import tarfile
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

# The repairs below are for this release. A later one is expected to have wheels.
_SOURCE_RELEASE = "4.4.0"


def install() -> None:
    if find_spec("gensim"):
        return
    if not _pip("install", "--only-binary", "gensim", f"gensim>={_SOURCE_RELEASE}").returncode:
        return
    print("PyPI has no gensim wheel for this Python; building it, which takes a minute ...", file=sys.stderr)
    with TemporaryDirectory() as folder:
        _must("download", "--no-deps", "--no-binary", "gensim", "--dest", folder, f"gensim=={_SOURCE_RELEASE}")
        with tarfile.open(next(Path(folder).glob("*.tar.gz"))) as archive:
            archive.extractall(folder)
        source = Path(folder, f"gensim-{_SOURCE_RELEASE}")
        _repair(source)
        _must("install", str(source))


def _repair(source: Path) -> None:
    """Have Cython generate the C files anew, as the shipped ones predate Python 3.14.

    The release lacks the Cython source of `fastss`, so that extension and its one import are left out.
    """
    for generated in [*source.glob("gensim/**/*.c"), *source.glob("gensim/**/*.cpp")]:
        generated.unlink()
    for name, unwanted in (("setup.py", "fastss"), ("gensim/similarities/__init__.py", "levenshtein")):
        file = source / name
        file.write_text(re.sub(f"(?m)^.*{unwanted}.*\n", "", file.read_text("utf-8")), "utf-8")


def _pip(*arguments: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "pip", *arguments, "--quiet"]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def _must(*arguments: str) -> None:
    if (outcome := _pip(*arguments)).returncode:
        sys.exit(f"{outcome.stdout[-2000:]}\nerror: cannot build gensim; it needs pip, and a C++ compiler such as g++")


if __name__ == "__main__":
    install()
