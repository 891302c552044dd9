# Sourced by the other scripts: a virtual environment with graphdist in it, and Java for Spark.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# SPARK=3.5 keeps a second environment with that release of pyspark.
VENV=${GRAPHDIST_VENV:-$ROOT/.venv${SPARK:+-spark$SPARK}}

stop() {
    echo "error: $*" >&2
    exit 1
}

find_python() {
    local name
    for name in ${PYTHON:-python3 python3.13 python3.12 python3.11}; do
        if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$name"
            return
        fi
    done
    stop "graphdist needs Python 3.11 or later; install it, or name it in PYTHON"
}

find_conda() {
    command -v micromamba || command -v mamba || command -v conda
}

# use_environment [EXTRAS]: installs on first use and whenever pyproject.toml has changed.
use_environment() {
    local extras=${1:-} python
    local stamp="$VENV/.installed-${extras:-base}"
    if ! cmp -s "$ROOT/pyproject.toml" "$stamp"; then
        echo "Installing graphdist into $VENV ..." >&2
        if [ ! -x "$VENV/bin/pip" ]; then
            python=$(find_python) || exit 1
            "$python" -m venv "$VENV"
        fi
        "$VENV/bin/python" -m pip install --quiet --editable "$ROOT${extras:+[$extras]}" ${SPARK:+"pyspark==$SPARK.*"} >&2
        cp "$ROOT/pyproject.toml" "$stamp"
    fi
    export PATH="$VENV/bin:$PATH"
}

has_java() {
    local version
    version=$("${JAVA_HOME:+$JAVA_HOME/bin/}java" -version 2>&1 | sed -n 's/.* version "\([0-9]*\).*/\1/p')
    [ "${version:-0}" -ge 17 ]
}

use_java() {
    has_java && return
    local conda
    export JAVA_HOME="$ROOT/.java/lib/jvm"
    has_java && return
    if conda=$(find_conda); then
        echo "Installing Java 17 into $ROOT/.java ..." >&2
        "$conda" create --quiet --yes --prefix "$ROOT/.java" --override-channels --channel conda-forge openjdk=17 >&2
    elif [ "$(uname)" = Darwin ]; then
        stop "Spark needs Java 17; install it with: brew install --cask temurin@17"
    elif command -v dnf >/dev/null; then
        stop "Spark needs Java 17; install it with: sudo dnf install java-17-openjdk-headless"
    else
        stop "Spark needs Java 17; install it with: sudo apt-get install openjdk-17-jre-headless"
    fi
}
