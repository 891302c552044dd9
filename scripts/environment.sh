# Sourced by the other scripts: a virtual environment with graphdist in it, and Java for Spark.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
VENV=${GRAPHDIST_VENV:-$ROOT/.venv}
WANTED_PYTHON=$(cat "$ROOT/.python-version")

stop() {
    echo "error: $*" >&2
    exit 1
}

is_new_enough() {
    "$1" -c "import sys; sys.exit(sys.version_info < (${WANTED_PYTHON/./, }))" 2>/dev/null
}

# Prints the Python that PYTHON names, or else that of .python-version, or else a newer one.
find_python() {
    local name minor=${WANTED_PYTHON#*.}
    for name in ${PYTHON:-python$WANTED_PYTHON python3 $(seq -f python3.%g $((minor + 1)) $((minor + 5)))}; do
        # From the root folder, as pyenv's shims refuse to run where .python-version names a missing Python.
        if is_new_enough "$name" || (cd / && is_new_enough "$name"); then
            "$name" -c 'import sys; print(sys.executable)' 2>/dev/null ||
                (cd / && "$name" -c 'import sys; print(sys.executable)')
            return
        fi
    done
    stop "graphdist needs Python $WANTED_PYTHON or later; install it, or name it in PYTHON"
}

find_conda() {
    command -v micromamba || command -v mamba || command -v conda
}

# from_conda_forge FOLDER PACKAGE...: installs programs into a folder of the project.
from_conda_forge() {
    local conda
    conda=$(find_conda) || stop "installing $2 needs micromamba, mamba or conda"
    "$conda" create --quiet --yes --prefix "$ROOT/$1" --override-channels --channel conda-forge "${@:2}" >&2
}

# use_environment [EXTRAS]: installs on first use, when pyproject.toml has changed, and when its Python is too old.
use_environment() {
    local extras=${1:-} python
    local stamp="$VENV/.installed-${extras:-base}"
    if [ ! -x "$VENV/bin/pip" ] || ! is_new_enough "$VENV/bin/python"; then
        if [ -n "$(ls -A "$VENV" 2>/dev/null)" ] && [ ! -f "$VENV/pyvenv.cfg" ]; then
            stop "$VENV holds other files than a virtual environment; name another folder in GRAPHDIST_VENV"
        fi
        python=$(find_python) || exit 1
        "$python" -m venv --clear "$VENV"
    fi
    if ! cmp -s "$ROOT/pyproject.toml" "$stamp"; then
        echo "Installing graphdist into $VENV ..." >&2
        "$VENV/bin/python" -m pip install --quiet --editable "$ROOT${extras:+[$extras]}" >&2
        cp "$ROOT/pyproject.toml" "$stamp"
    fi
    export PATH="$VENV/bin:$PATH"
}

use_gensim() {
    "$VENV/bin/python" -m graphdist.install_gensim
}

has_java() {
    local version
    version=$("${JAVA_HOME:+$JAVA_HOME/bin/}java" -version 2>&1 | sed -n 's/.* version "\([0-9]*\).*/\1/p')
    [ "${version:-0}" -ge 17 ]
}

use_java() {
    has_java && return
    export JAVA_HOME="$ROOT/.java/lib/jvm"
    has_java && return
    if find_conda >/dev/null; then
        echo "Installing Java 17 into $ROOT/.java ..." >&2
        from_conda_forge .java openjdk=17
    elif [ "$(uname)" = Darwin ]; then
        stop "Spark needs Java 17; install it with: brew install --cask temurin@17"
    elif command -v dnf >/dev/null; then
        stop "Spark needs Java 17; install it with: sudo dnf install java-17-openjdk-headless"
    else
        stop "Spark needs Java 17; install it with: sudo apt-get install openjdk-17-jre-headless"
    fi
}
