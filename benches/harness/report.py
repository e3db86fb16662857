"""Markdown that is printed and saved a line at a time, so that a stopped run loses nothing."""

import os
import platform
import re
import textwrap
import tomllib
from importlib import metadata
from pathlib import Path

BENCHES = Path(__file__).resolve().parents[1]
PEER_ENVIRONMENT = BENCHES.parent / ".venv-peers"
PEER_PACKAGES = {"aeon", "dtaidistance", "fdars", "kmedoids", "kshape", "tsdistances", "tslearn"}


class Report:
    def __init__(self, name: str, *, echo: bool = True):
        self._echo = echo
        self._path = BENCHES / "results" / f"{name}.md"
        self._path.parent.mkdir(exist_ok=True)

    def __enter__(self):
        self._file = self._path.open("w", encoding="utf-8")
        self._write(f"## {self._path.stem}")
        self.note(f"{_machine()}. {_versions()}.")
        return self

    def __exit__(self, *_):
        self._write("")
        self._file.close()

    def note(self, text: str) -> None:
        self._write("\n" + textwrap.fill(" ".join(text.split()), 100, break_on_hyphens=False))

    def table(self, *columns: str) -> None:
        self._write("")
        self.row(*columns)
        self.row(*["---"] * len(columns))

    def row(self, *cells) -> None:
        self._write(f"| {' | '.join(map(str, cells))} |")

    def _write(self, line: str) -> None:
        if self._echo:
            print(line, flush=True)
        print(line, file=self._file, flush=True)


def figure(value: float) -> str:
    """Three significant digits, and no exponent for large values."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{figure(seconds * 1e6)} µs"
    return f"{figure(seconds * 1e3)} ms" if seconds < 1 else f"{figure(seconds)} s"


def size(n_bytes: float) -> str:
    return f"{n_bytes / 1e6:,.1f} MB" if n_bytes < 1e9 else f"{n_bytes / 1e9:.2f} GB"


def dimensions(shape: tuple[int, ...]) -> str:
    return " \N{MULTIPLICATION SIGN} ".join(f"{extent:,}" for extent in shape)


def ratio(value: float, *, lower_bound: bool = False) -> str:
    """How many times faster. Against a run that was stopped, only a lower bound is known."""
    return f"{'at least ' if lower_bound else ''}{figure(value)}"


def percent(share: float) -> str:
    return f"{share:.2%}"


def _machine() -> str:
    cpuinfo = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", cpuinfo)
    widest = [f" with {flag}" for flag in ("avx512f", "avx2") if flag in cpuinfo][:1]
    cores = len(os.sched_getaffinity(0))
    return f"{model[1] if model else platform.machine()}{''.join(widest)}, {cores} cores"


def _versions() -> str:
    versions = {"Python": platform.python_version()}
    versions |= {name: metadata.version(name) for name in ("shapeclust", "numpy", "scipy")}
    folders = [str(folder) for folder in PEER_ENVIRONMENT.glob("lib/*/site-packages")]
    installed = {package.name: package.version for package in metadata.distributions(path=folders)}
    versions |= {name: installed[name] for name in sorted(PEER_PACKAGES & installed.keys())}
    crates = tomllib.loads((BENCHES / "fdars" / "Cargo.lock").read_text())["package"]
    versions |= {
        crate["name"]: crate["version"] for crate in crates if crate["name"] == "fdars-core"
    }
    return ", ".join(f"{name} {version}" for name, version in versions.items())
