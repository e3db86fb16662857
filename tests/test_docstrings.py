"""The examples in the package's docstrings run, and print what they say."""

import doctest
import pkgutil
from importlib import import_module

import numpy as np
import pytest
import shapeclust as sc

MODULES = [sc.__name__, *(each.name for each in pkgutil.walk_packages(sc.__path__, "shapeclust."))]


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_of_a_module(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    found = doctest.testmod(import_module(name), extraglobs={"np": np, "sc": sc}, optionflags=flags)
    assert not found.failed
