# Builds the wheels and the sdist, and keeps them as artefacts of the run. It publishes nothing.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  SMOKE_TEST: |
    import shapeclust as sc

    X, _ = sc.datasets.make_cbf(90)
    for method in (sc.kshape_fd, sc.sbd_kmedoids, sc.kernel_kmeans_fd):
        result = method(X, 3)
        result.save("model.npz")
        assert result.sizes.all(), result
        assert (sc.load("model.npz").predict(X) == result.labels).all(), result

jobs:
  wheel:
    name: Wheel for ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        # Each runner is native to its target, so every wheel is run where it is built.
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc }
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11" # The oldest that the abi3 wheel serves.
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2014"
          rust-toolchain: stable
          args: --release --locked --out dist
      - name: Cluster with the wheel, outside the checkout
        run: |
          python -m pip install dist/*.whl
          cd "$RUNNER_TEMP"
          python -c "$SMOKE_TEST"
      - uses: actions/upload-artifact@v6
        with:
          name: wheel-${{ matrix.target }}
          path: dist/*.whl
          if-no-files-found: error

  sdist:
    name: Source distribution
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          rust-toolchain: stable
          args: --out dist
      - name: Build from the sdist, and cluster with it
        run: |
          python -m pip install dist/*.tar.gz
          cd "$RUNNER_TEMP"
          python -c "$SMOKE_TEST"
      - uses: actions/upload-artifact@v6
        with:
          name: sdist
          path: dist/*.tar.gz
          if-no-files-found: error
