"""The manual's code runs, its links lead somewhere, and it names the whole interface."""

import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapeclust as sc

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
EXAMPLES = sorted(ROOT.glob("examples/*.py"))

FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)

# Dask's workers import the main file, and must not run the page again.
RUNNER = """\
if __name__ == "__main__":
    exec(compile({source!r}, {page!r}, "exec"))
"""


def name_of(path):
    return path.name


def read(page):
    return page.read_text(encoding="utf-8")


def python_of(page):
    """The page's Python blocks, on the lines that they have in it, for tracebacks to point at."""
    text, source = read(page), ""
    for block in FENCED.finditer(text):
        if block[1] == "python":
            source += "\n" * (text.count("\n", 0, block.start(2)) - source.count("\n")) + block[2]
    return source


def prose_of(page):
    return FENCED.sub("", read(page))


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)$", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def run(folder, *arguments):
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env=os.environ | {"MPLBACKEND": "Agg"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr


def write_readings(path):
    """The table that the README asks its reader to bring."""
    rng = np.random.default_rng(0)
    times = pd.date_range("2024-03-29", "2024-04-02", freq="15min", tz="Europe/Berlin")[:-1]
    table = pd.concat(
        pd.DataFrame({"meter": meter, "at": times, "kwh": np.exp(-abs(times.hour - peak))})
        for meter, peak in enumerate([7, 13, 19] * 3)
    )
    table["kwh"] += rng.uniform(0, 0.1, len(table))
    table.sample(frac=0.98, random_state=0).to_parquet(path, index=False)


@pytest.mark.parametrize("page", [page for page in PAGES if python_of(page)], ids=name_of)
def test_a_page_runs_from_top_to_bottom(page, tmp_path):
    write_readings(tmp_path / "readings.parquet")
    runner = RUNNER.format(source=python_of(page), page=str(page))
    (tmp_path / "page.py").write_text(runner, encoding="utf-8")
    run(tmp_path, "page.py")


@pytest.mark.parametrize("example", EXAMPLES, ids=name_of)
def test_an_example_writes_its_picture_where_it_is_told(example, tmp_path):
    run(tmp_path, example, "picture.png")
    assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_relative_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose_of(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert not broken


@pytest.mark.parametrize("module", [sc, sc.datasets, sc.plot, sc.estimators, sc.dask])
def test_the_api_page_has_every_public_name_and_option(module):
    names = set(module.__all__)
    for name in module.__all__:
        if inspect.isfunction(member := getattr(module, name)):
            names |= set(inspect.signature(member).parameters)
    spans = re.findall(r"`([^`]+)`", prose_of(ROOT / "docs/api.md"))
    assert not names - set(re.findall(r"\w+", " ".join(spans)))
