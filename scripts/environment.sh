# Sourced by the other scripts. Makes a virtual environment with fidspark, and finds Python and Java.
#   PYTHON          the interpreter to build it from (default: the version in .python-version, or 3.11 for Spark 3.5)
#   FIDSPARK_VENV   where it goes (default .venv)

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

fail() {
    echo "$*" >&2
    exit 2
}

find_conda() {
    command -v "${MAMBA_EXE:-micromamba}" || command -v mamba || command -v "${CONDA_EXE:-conda}"
}

# conda_create FOLDER PACKAGE...
conda_create() {
    "$(find_conda)" create --yes --quiet --override-channels --channel conda-forge --prefix "$@" >&2
}

use_python() {
    [ -z "${PYTHON:-}" ] || return 0
    local version
    version=$(cat "$root/.python-version")
    [ "${FIDSPARK_SPARK:-}" != 3.5 ] || version=3.11 # the last that Spark 3.5 supports
    for PYTHON in "python$version" "$root/.python/$version/bin/python"; do
        "$PYTHON" -c 'import ensurepip' 2>/dev/null && return
    done
    find_conda >/dev/null || fail "This needs Python $version with venv. Install it, or set PYTHON to it."
    echo "Installing Python $version from conda-forge into .python" >&2
    conda_create "$root/.python/$version" "python=$version"
}

has_java() {
    local major
    major=$("${JAVA_HOME:+$JAVA_HOME/bin/}java" -version 2>&1 | sed -n 's/.* version "\([0-9]*\).*/\1/p')
    [ "${major:-0}" -ge 17 ]
}

use_java() {
    has_java && return
    export JAVA_HOME=$root/.java/lib/jvm
    has_java && return
    if find_conda >/dev/null; then
        echo "Installing Java 17 from conda-forge into .java" >&2
        conda_create "$root/.java" openjdk=17
    elif [ "$(uname)" = Darwin ]; then
        fail "Spark needs Java 17 or later: brew install --cask temurin@17"
    elif command -v dnf >/dev/null; then
        fail "Spark needs Java 17 or later: sudo dnf install java-17-openjdk-headless"
    else
        fail "Spark needs Java 17 or later: sudo apt-get install default-jre-headless"
    fi
}

# use_venv REQUIREMENT...: activates the environment, and installs only if the requirements have changed.
use_venv() {
    local venv=${FIDSPARK_VENV:-$root/.venv} stamp
    stamp=$venv/.installed-$(echo "$root $*" | cat - "$root/setup.py" "$root/pyproject.toml" | cksum | cut -d' ' -f1)
    if [ ! -e "$stamp" ]; then
        use_python
        echo "Installing fidspark into $venv. The first time takes a few minutes." >&2
        [ -x "$venv/bin/pip" ] || "$PYTHON" -m venv "$venv"
        (cd "$root" && "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --editable "$@")
        touch "$stamp"
    fi
    source "$venv/bin/activate"
}
