"""Feeds `load` seeded, damaged files under a cap on memory: `fuzz_load.py SCRATCH_FILE COUNT`.

Each must raise a `ValueError`, or give a result that works. Prints how many did which.
"""

import io
import json
import random
import re
import sys
import zipfile
from pathlib import Path

import numpy as np
import shapeclust as sc

ODD_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    2,
    10**12,
    2**64,
    0.5,
    1e308,
    np.nan,
    "",
    "x",
    [],
    ["a", "b"],
    {},
]
ODD_TYPES = ["?", "u1", "i4", "u8", ">i8", "f4", ">f8", "c16", "U3", "M8[s]", "O"]


def members_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, compression)
    return file.getvalue()


def opened(content):
    arrays = dict(np.load(io.BytesIO(content)))
    return json.loads(arrays.pop("shapeclust").tobytes()), arrays


def edited(content, name, value):
    """A well-formed file in which one value or array is another."""
    header, arrays = opened(content)
    for parts in (arrays, header["values"]):
        parts.pop(name, None)
    (arrays if isinstance(value, np.ndarray) else header["values"])[name] = value
    text = json.dumps(header | {"arrays": list(arrays)})
    np.savez(file := io.BytesIO(), shapeclust=np.frombuffer(text.encode(), np.uint8), **arrays)
    return file.getvalue()


def scrambled(content, rng):
    """Bytes overwritten, half of the time near the end, where a zip file declares its sizes."""
    data = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(rng.choice([0, max(0, len(data) - 500)]), len(data))
        patch = rng.choice([rng.randbytes(1), b"\0" * 4, b"\xff" * 4, b"\xff\xff\xff\x7f"])
        data[at : at + len(patch)] = patch
    return bytes(data)


def with_a_scrambled_member(content, rng):
    members = members_of(content)
    name = rng.choice(list(members))
    return zipped(members | {name: scrambled(members[name], rng)})


def with_a_huge_array(content, rng):
    members = members_of(content)
    name = rng.choice(list(members))
    if rng.random() < 0.02:
        return zipped(members | {name: bytes(1 << 23)}, zipfile.ZIP_DEFLATED)
    descr, shape = rng.choice(["<i8", "<f8", "<U0", "<U99999999"]), (10 ** rng.randrange(30),)
    header = {"descr": descr, "fortran_order": False, "shape": shape + rng.choice([(), (0,)])}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    return zipped(members | {name: file.getvalue()})


def with_an_odd_value(content, rng):
    header, arrays = opened(content)
    return edited(content, rng.choice([*header["values"], *arrays]), rng.choice(ODD_VALUES))


def with_an_odd_array(content, rng):
    header, arrays = opened(content)
    name = rng.choice(list(arrays))
    array, spiked = arrays[name], arrays[name].copy()
    extremes = {"f": [np.nan, np.inf, 1e308, -1.0], "i": [-(2**63), -1, 2**63 - 1], "u": [0]}
    spiked.flat[rng.randrange(array.size)] = rng.choice(extremes[array.dtype.kind])
    odd = [spiked, array[1:], array[..., :1], array[None], array.astype(rng.choice(ODD_TYPES))]
    place = name if rng.random() < 0.8 else rng.choice(list(header["values"]))
    return edited(content, place, rng.choice(odd))


DAMAGE = [
    scrambled,
    with_a_scrambled_member,
    with_a_huge_array,
    with_an_odd_value,
    with_an_odd_array,
]


def cap_memory(headroom):
    import resource

    used = int(re.search(r"VmSize:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]) << 10
    resource.setrlimit(resource.RLIMIT_AS, (used + headroom, used + headroom))


def main(path, count):
    originals = [file.read_bytes() for file in sorted(Path(__file__).parent.glob("data/*.npz"))]
    cap_memory(256 << 20)
    loaded = 0
    for seed in range(count):
        rng = random.Random(seed)
        damage, original = rng.choice(DAMAGE), rng.choice(originals)
        path.write_bytes(damage(original, rng))
        print(f"seed {seed}: {damage.__name__}", file=sys.stderr)
        try:
            result = sc.load(path)
        except ValueError:
            continue
        loaded += 1
        labels = result.predict(np.sin(np.arange(24.0)).reshape(2, 12), n_threads=1)
        assert all(-1 <= label < len(result.sizes) for label in labels)
        result.save(path)
        if damage is scrambled:  # Checksums leave no damage to the contents unseen.
            resaved = opened(path.read_bytes())
            path.write_bytes(original)
            sc.load(path).save(path)
            np.testing.assert_equal(resaved, opened(path.read_bytes()))
    print(loaded, count - loaded)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
