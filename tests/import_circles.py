"""Fails if files of the package, or of the crate, import one another in a circle."""

import json
import re
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parent.parent
USE = re.compile(r"^(?:pub(?:\(\w+\))? )?use ([^;]+);", re.MULTILINE)
INNERMOST_GROUP = re.compile(r"([\w:]*)\{([^{}]*)\}")


def python_imports():
    command = [sys.executable, "-m", "ruff", "analyze", "graph", "--quiet", "python"]
    return json.loads(subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout)


def rust_imports():
    files = {module_of(file): file for file in (ROOT / "src").rglob("*.rs")}
    imports = {}
    for module, file in files.items():
        used = [absolute(path, module) for path in paths_used_in(file)]
        owners = {owner_of(path, files) for path in used} - {module}
        imports["::".join(module)] = ["::".join(owner) for owner in owners]
    return imports


def module_of(file):
    parts = file.relative_to(ROOT / "src").with_suffix("").parts
    return ("crate", *(part for part in parts if part not in ("mod", "lib")))


def paths_used_in(file):
    def expanded(group):
        return ",".join(group[1] + item.strip() for item in group[2].split(",") if item.strip())

    for tree in USE.findall(file.read_text(encoding="utf-8")):
        while "{" in tree:
            tree = INNERMOST_GROUP.sub(expanded, tree)
        yield from (path.split()[0].split("::") for path in tree.split(","))


def absolute(path, module):
    """A path into another crate comes out as one below `module`, which names no file."""
    if path[0] == "crate":
        return tuple(path)
    names = [name for name in path if name not in ("super", "self")]
    return (*module[: len(module) - path.count("super")], *names)


def owner_of(path, files):
    return path if path in files else owner_of(path[:-1], files)


def circles_in(imports):
    """Each circle that is left once those before it have been cut."""
    imports = {name: set(used) - {name} for name, used in imports.items()}
    assert any(imports.values()), "no imports were found"
    while True:
        try:
            return TopologicalSorter(imports).prepare()
        except CycleError as error:
            circle = error.args[1][::-1]
            imports[circle[0]].remove(circle[1])
            yield " -> ".join(circle)


if __name__ == "__main__":
    sys.exit("\n".join([*circles_in(python_imports()), *circles_in(rust_imports())]) or None)
