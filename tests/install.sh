#!/usr/bin/env bash
# Installs the wheel, the sdist and the git repository as a user would, each into a clean
# environment outside the checkout, and clusters with it.
set -euo pipefail

project=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

try() {
    local path=$1 requirement=$2
    "$PYTHON" -m venv --clear env
    PATH=$path env/bin/pip install --quiet "$requirement"
    PATH=$path env/bin/python -I - <<'PY'
import shapeclust as sc

X, kinds = sc.datasets.make_cbf(90, seed=0)
for method in (sc.consensus, sc.kshape_fd, sc.kernel_kmeans_fd, sc.kmeans, sc.kmedoids):
    result = method(X, 3)
    result.save("model.npz")
    assert result.sizes.all() and (sc.load("model.npz").predict(X) == result.labels).all()
PY
    echo "installed and clustered: $(basename "$requirement")"
}

# The wheel gets a path with nothing on it but Python, so certainly no Rust.
try "$scratch/env/bin" "$project"/dist/*.whl
export CARGO_TARGET_DIR=$project/target/from-source
try "$PATH" "$project"/dist/*.tar.gz
try "$PATH" "git+file://$project"
