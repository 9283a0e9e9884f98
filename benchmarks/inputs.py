"""The data that the benchmarks run on."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Shape(NamedTuple):
    name: str
    load: Callable[[], np.ndarray]
    k: int


def mixture(n, d, k, seed=0):
    """Return overlapping Gaussians with a decaying spectrum, plus noise.

    Well-separated blobs would converge at once and prove nothing.
    """
    rng = np.random.default_rng(seed)
    latent = min(d, 32)
    means = 1.5 * rng.standard_normal((k, latent))
    rows = means[rng.integers(k, size=n)] + rng.standard_normal((n, latent))
    rows /= np.sqrt(np.arange(1, latent + 1))
    basis = np.linalg.qr(rng.standard_normal((d, latent)))[0]
    X = rows.astype(np.float32) @ basis.T.astype(np.float32)
    X += np.float32(0.5 / np.sqrt(d)) * rng.standard_normal((n, d), dtype=np.float32)
    return X


def uniform(n, d, seed=0):
    return np.random.default_rng(seed).random((n, d), dtype=np.float32)


def photograph():
    from sklearn.datasets import load_sample_image

    return load_sample_image("china.jpg").reshape(-1, 3).astype(np.float32) / 255


def iris():
    from sklearn.datasets import load_iris

    return load_iris().data


def embeddings(model, tensor):
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open

    with safe_open(hf_hub_download(model, "model.safetensors"), "numpy") as weights:
        return weights.get_tensor(tensor).astype(np.float32)


def mixture_shape(n, d, k):
    return Shape("mixture", partial(mixture, n, d, k), k)


minilm = partial(
    embeddings,
    "sentence-transformers/all-MiniLM-L6-v2",
    "embeddings.word_embeddings.weight",
)
gpt2 = partial(embeddings, "distilbert/distilgpt2", "transformer.wte.weight")

TEN_SHAPES = [
    Shape("photograph", photograph, 64),
    mixture_shape(1_000_000, 2, 100),
    mixture_shape(1_000_000, 16, 8),
    mixture_shape(200_000, 32, 64),
    Shape("uniform", partial(uniform, 200_000, 32), 256),
    mixture_shape(60_000, 784, 10),
    mixture_shape(100_000, 128, 1024),
    mixture_shape(50_000, 768, 1024),
    Shape("MiniLM", minilm, 1024),
    Shape("GPT-2", gpt2, 1024),
]


def random_start(X, k, seed=0):
    rows = X[np.random.default_rng(seed).choice(X.shape[0], k, replace=False)]
    return rows if isinstance(rows, np.ndarray) else rows.toarray()


def tfidf(counts):
    from sklearn.feature_extraction.text import TfidfTransformer

    return TfidfTransformer().fit_transform(counts)


def reviews(folder):
    from scipy.sparse import load_npz

    return tfidf(load_npz(f"{folder}/text/movie_reviews.npz"))


def corpus(n, d, topics, words=100, seed=0):
    """Return the TF-IDF of documents whose words follow Zipf's law.

    A document's topic shuffles the ranks of a third of its words.
    """
    from scipy.sparse import csr_matrix

    rng = np.random.default_rng(seed)
    rows = np.repeat(np.arange(n), 1 + rng.poisson(words - 1, n))
    ranks = np.searchsorted(
        np.cumsum(1 / np.arange(1, d + 1)) / np.log(1.79 * d), rng.random(len(rows))
    )
    shifts = rng.integers(d, size=topics)[rng.integers(topics, size=n)]
    ranks += shifts[rows] * (rng.random(len(rows)) < 1 / 3)
    columns = rng.permutation(d)[ranks % d]
    return tfidf(csr_matrix((np.ones(len(rows)), (rows, columns)), (n, d)))


def labelled(folder, name):
    """Return the features and the classes of one of the public tables."""
    import pandas

    table = pandas.read_csv(next(Path(folder).glob(f"*/{name}.csv*")))
    return table.iloc[:, :-1].to_numpy(float).copy(), pandas.factorize(table.iloc[:, -1])[0]


def digits():
    from sklearn.datasets import load_digits

    return load_digits().data


def unit_rows(X):
    X = X[X.any(axis=1)]
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def as_bytes(X):
    """Return whole numbers from 0 to 255, which every dtype holds exactly."""
    return np.round((X - X.min()) / np.ptp(X) * 255)
