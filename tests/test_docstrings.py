"""Every public call has an example in its docstring, which runs and prints what it says."""

import doctest
import inspect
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


def public_calls(module):
    """Its functions and classes, and the methods of those classes that are not scikit-learn's."""
    for name in module.__all__:
        member = getattr(module, name)
        if callable(member):
            yield name, member
        if inspect.isclass(member) and module is not sc.estimators:
            methods = inspect.getmembers(member, inspect.isfunction)
            yield from ((f"{name}.{key}", each) for key, each in methods if key[0] != "_")


@pytest.mark.parametrize("module", [sc, sc.datasets, sc.plot, sc.estimators, sc.dask])
def test_every_public_call_has_an_example(module):
    calls = dict(public_calls(module))
    assert calls
    assert not [name for name, call in calls.items() if ">>>" not in (call.__doc__ or "")]
