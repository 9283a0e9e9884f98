"""Times the product quantiser of examples/embed_cython against faiss's, on all rows.

Install the example first: `pip install --no-build-isolation examples/embed_cython`.
"""

import harness
import numpy as np
from inputs import mixture
from libraries import inertia

N, D, SLICES, BITS, ITERATIONS = 100_000, 128, 16, 8, 25


def trainer(library, X, start=None):
    """Return a call that returns the codebooks."""
    if library == "ckmeans":
        import embed_cython

        return lambda: embed_cython.train(X, SLICES, 1 << BITS, ITERATIONS)
    import faiss

    def train():
        model = faiss.ProductQuantizer(D, SLICES, BITS)
        model.cp.niter, model.cp.max_points_per_centroid = ITERATIONS, N
        model.train(X)
        return faiss.vector_to_array(model.centroids).reshape(SLICES, 1 << BITS, -1)

    return train


def distortion(library, X):
    return sum(map(inertia, np.hsplit(X, SLICES), trainer(library, X)()))


if __name__ == "__main__":
    harness.in_worker(harness.describe_machine)
    X, entries = mixture(N, D, 1024), {library: (library, {}) for library in ("faiss", "ckmeans")}
    peer, ours = (run.seconds for run in harness.compare(trainer, entries, X, None).values())
    ratio = distortion("ckmeans", X) / distortion("faiss", X)
    print("| faiss, s | ckmeans, s | Speed-up | Inertia over faiss's |\n|---|---|---|---|")
    print(f"| {peer:.2f} | {ours:.2f} | {peer / ours:.1f} | {ratio:.4f} |")
