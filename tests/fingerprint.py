"""Print a hash of the bytes that each method returns: `python tests/fingerprint.py N_THREADS`.

On one type of CPU the output must not depend on the number of threads, nor on whether the
extension was built with the `parallel` feature.
"""

import hashlib
import sys
from tempfile import TemporaryDirectory

import numpy as np
import shapeclust as sc

FIELDS = ["labels", "centroids", "medoid_indices", "distances", "shifts", "inertia", "n_iter"]


def reloaded(result):
    with TemporaryDirectory() as folder:
        result.save(f"{folder}/model")
        return sc.load(f"{folder}/model")


def cases():
    """Each case's name, call, arguments and options. All are large enough to use threads."""
    rng = np.random.default_rng(0)
    many, _ = sc.datasets.make_cbf(5000, length=48)
    some = many[:1500]
    long = rng.standard_normal((40, 3000)).cumsum(axis=1)
    channels = rng.standard_normal((1200, 32, 3)).cumsum(axis=1)
    ragged = [x[: rng.integers(38, 49)] for x in some]
    weighted = {"sample_weight": rng.integers(0, 4, len(some)) / 3}
    once = {"n_init": 1, "max_iter": 20}

    yield "restarts", sc.kshape_fd, (many, 3), {"n_init": 4}
    yield "one run", sc.kshape_fd, (many, 12), once
    yield "k-means++", sc.kshape_fd, (many, 30), once | {"init": "k-means++"}
    yield "trim", sc.kshape_fd, (many, 4), once | {"trim": 0.1, "max_shift": 5}
    yield "circular", sc.kshape_fd, (some, 4), weighted | {"circular": True, "n_init": 3}
    yield "long", sc.kshape_fd, (long, 3), once
    yield "ragged", sc.kshape_fd, (ragged, 5), once
    yield "channels", sc.kshape_fd, (channels, 5), once | {"shared_scale": True}

    yield "restarts", sc.sbd_kmedoids, (some, 6), weighted
    yield "ragged", sc.sbd_kmedoids, (ragged[:800], 4), once
    yield "sample_size", sc.sbd_kmedoids, (many, 5), {"sample_size": 200, "n_init": 2}

    yield "restarts", sc.kernel_kmeans_fd, (some, 6), weighted
    yield "ragged", sc.kernel_kmeans_fd, (ragged[:400], 4), once
    yield "n_landmarks", sc.kernel_kmeans_fd, (many, 5), {"n_landmarks": 60, "n_init": 3}

    yield "sample", sc.consensus, (many, 3), {}
    yield "channels", sc.consensus, (channels[:400], 9), {"normalize": "channel"}
    yield "ragged", sc.sbd_spectral, (ragged + list(many[-500:]), 4), {}
    yield "dtw", sc.kmeans, (many, 4), {"n_init": 3}
    yield "msm", sc.kmeans, (ragged, 3), weighted | once | {"metric": sc.MSM(radius=3)}
    yield "soft_dtw", sc.kmeans, (channels[:300], 3), once | {"metric": "soft_dtw"}
    yield "euclidean", sc.kmeans, (many, 8), {"metric": "euclidean", "n_init": 3}
    yield "gak", sc.kmedoids, (ragged[:400], 4), {"metric": sc.GAK(normalize="channel")}
    yield "precomputed", sc.kmedoids, (sc.distance_matrix(some), 5), {"metric": "precomputed"}
    yield "sbd", sc.hierarchical, (some, 5), {}
    yield "msm", sc.hierarchical, (channels[:400], 5), {"metric": "msm", "linkage": "average"}
    yield "sample", sc.silhouette, (many, np.arange(5000) % 4), {"sample_size": 300}
    yield "channels", sc.distance_matrix, (channels,), {"metric": "euclidean"}
    yield "long", sc.barycenter, (long[:6, :1000],), {}
    yield "dtw", sc.neighbors, (ragged, 3), {"metric": sc.DTW(radius=4)}

    model = reloaded(sc.kshape_fd(some[:300], 3, **once))
    for call in (model.report, model.summary, model.refit):
        yield "loaded", call, (many,), {}

    yield "aligned", sc.shape_extraction, (many, many[0]), {}
    yield "square", sc.sbd_distance_matrix, (channels[:600],), {}
    yield "long", sc.sbd_distance_matrix, (long, ragged[:50]), {}
    yield "within", sc.sbd_neighbors, (many[:2500], 10), {}
    yield "queries", sc.sbd_neighbors, (ragged, 3), {"queries": many[-300:]}
    yield "channels", sc.gak_gram_matrix, (channels[:300],), {}
    yield "cross", sc.gak_gram_matrix, (ragged[:200], some[-150:]), {"sigma": 8.0}
    yield "long", sc.gak_gram_matrix, (long[:10],), {}


def parts(output, X, n_threads):
    if hasattr(output, "_rule"):
        return [output.labels, output.representatives, output._rule]
    if hasattr(output, "linkage"):
        return [output.labels, output.representatives, output.linkage]
    if hasattr(output, "columns"):
        return [output[name] for name in output.columns]
    if hasattr(output, "labels"):
        fields = [getattr(output, name) for name in FIELDS if hasattr(output, name)]
        return [*fields, output.transform(X[:300], n_threads=n_threads)]
    return output if isinstance(output, tuple) else [output]


def main(n_threads):
    for name, call, arguments, options in cases():
        output = call(*arguments, **options, n_threads=n_threads, progress=False)
        digest = hashlib.sha256()
        for part in parts(output, arguments[0], n_threads):
            digest.update(np.asarray(part).tobytes())
        print(digest.hexdigest()[:16], call.__name__, name)


if __name__ == "__main__":
    main(int(sys.argv[1]))
