#!/usr/bin/env bash
# Installs edutree in one of the ways that users do, outside the checkout, and tries it.
# Run it as `make check-NAME`, which builds what it needs first.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
uv=$(command -v uv)
python=$(command -v python)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH VIRTUAL_ENV

wheel() { echo "$root"/dist/edutree-*_"$1".whl; }

install() {
    "$uv" venv --quiet --python "$python" env
    "$uv" pip install --quiet --python env "$@"
}

demo() {
    env/bin/edutree demo --out demo
    test -s demo/report.html
}

# The tests are copied, so that they can import only the installed package.
run_tests() {
    cp -r "$root"/{tests,benches,docs,README.md,pyproject.toml} .
    "$uv" pip freeze --quiet --python env | grep -v ^edutree >versions.txt
    "$uv" pip install --quiet --python env --constraint versions.txt --group test
    env/bin/python --version
    grep -iE '^(numpy|pandas|pyarrow|scikit-learn|lightgbm|xgboost|jax)==' versions.txt
    env/bin/pytest --quiet --numprocesses "${TEST_PROCESSES:-2}"
}

# Fits one model of each kind here, and again with the Python that the arguments start.
same_results() {
    env/bin/python "$root/tests/storage/kinds.py" native
    "$@" "$root/tests/storage/kinds.py" emulated
    env/bin/python "$root/scripts/compare_models.py" native emulated
}

case $1 in
wheel)
    # Nothing is on the path but the new environment, so there is no Rust and no compiler.
    system_path=$PATH
    export PATH=$work/env/bin
    install --no-build "$(wheel x86_64)"
    edutree demo --out demo
    PATH=$system_path
    package=$(echo env/lib/python*/site-packages/edutree)
    ls demo/report.html "$package"/{py.typed,__init__.pyi,_core.pyi,report/templates/page.html}
    ;;
sdist)
    install "$root"/dist/edutree-*.tar.gz
    demo
    ;;
git)
    install "git+file://$root@$(git -C "$root" rev-parse HEAD)"
    demo
    ;;
lowest)
    "$uv" pip compile --quiet --python "$python" --resolution lowest-direct --all-extras \
        "$root/pyproject.toml" --output-file lowest.txt
    install --constraint lowest.txt "$(wheel x86_64)[neural,dask,treelite]"
    run_tests
    ;;
newest)
    install --upgrade "$(wheel x86_64)[neural,dask,treelite]"
    run_tests
    ;;
python)
    micromamba create --quiet --yes --prefix "$work/conda" --channel conda-forge python
    python=$work/conda/bin/python
    install --upgrade "$(wheel x86_64)[neural,dask,treelite]"
    run_tests
    ;;
old-cpu)
    install "$(wheel x86_64)" "polars[rtcompat]"
    same_results qemu-x86_64 -cpu Nehalem env/bin/python
    ;;
aarch64)
    # The same Python gets the same libraries, whose versions would otherwise change the models.
    version=$("$python" -c 'import sysconfig; print(sysconfig.get_python_version())')
    micromamba create --quiet --yes --prefix "$work/arm" --platform linux-aarch64 \
        --channel conda-forge "python=$version" libgomp libstdcxx
    "$uv" pip install --quiet --no-build --python "$python" --python-version "$version" \
        --python-platform aarch64-manylinux_2_28 --target "arm/lib/python$version/site-packages" \
        "$(wheel aarch64)"
    emulated=(qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu arm/bin/python)
    "${emulated[@]}" -m edutree demo --out demo
    install "$(wheel x86_64)"
    same_results "${emulated[@]}"
    ;;
*)
    echo "There is no check named $1." >&2
    exit 2
    ;;
esac
echo "check-$1 passed"
