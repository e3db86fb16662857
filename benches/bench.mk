# The benchmarks. Choose sections and options with BENCH, as in
#   make bench BENCH="kshape --only CBF ECG5000"

PEERS := .venv-peers
FDARS := benches/fdars/target/release/time-fdars

.PHONY: bench bench-scale bench-tables bench-dask

bench: install $(PEERS)/installed $(FDARS)
	$(PY) benches/run.py $(BENCH)

bench-scale: install
	$(PY) benches/run.py scale $(BENCH)

bench-tables: install
	$(PY) benches/tables.py

bench-dask: install
	$(PY) benches/dask_scale.py

$(PEERS)/installed: benches/peers.txt | install
	$(PY) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet -r benches/peers.txt
	touch $@

$(FDARS): $(addprefix benches/fdars/,Cargo.toml Cargo.lock src/main.rs)
	cargo build --release --locked --manifest-path benches/fdars/Cargo.toml --target-dir benches/fdars/target
	touch $@
