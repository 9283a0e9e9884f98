"""The data that the benchmarks run on."""

from collections.abc import Callable
from functools import partial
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
    return X[np.random.default_rng(seed).choice(len(X), k, replace=False)]
