"""Train the codebook of an inverted-file (IVF) index, and hand it to faiss."""

import faiss
import matplotlib.pyplot as plt
import numpy as np

import ckmeans

D, N_LISTS = 64, 256
rng = np.random.default_rng(0)
# Like embeddings, the vectors vary in fewer directions than they have.
vectors = (rng.standard_normal((50_200, 12)) @ rng.standard_normal((12, D))).astype(np.float32)
queries, vectors = vectors[:200], vectors[200:]

# Trained as faiss would train it: a few iterations from random rows.
model = ckmeans.KMeans(N_LISTS, init="random", n_init=1, max_iter=20, random_state=0).fit(vectors)

quantizer = faiss.IndexFlatL2(D)
quantizer.add(model.cluster_centers_)
index = faiss.IndexIVFFlat(quantizer, D, N_LISTS)  # trained, as its quantizer is full
index.add(vectors)

exact, _ = ckmeans.assign(queries, vectors, n_nearest=10)
recalls = {}
for n_probes in 1, 2, 4, 8, 16, 32:
    index.nprobe = n_probes
    _, found = index.search(queries, 10)
    recalls[n_probes] = (found[:, :, None] == exact[:, None, :]).any(axis=1).mean()
    print(f"{n_probes:2} of {N_LISTS} lists searched: recall {recalls[n_probes]:.3f}")

figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3.2), layout="constrained")
left.hist(model.cluster_sizes_, bins=20)
left.set(xlabel="vectors in a list", ylabel="lists")
right.semilogx(list(recalls), list(recalls.values()), "o-", base=2)
right.set_xticks(list(recalls), list(recalls))
right.set(xlabel=f"lists searched, of {N_LISTS}", ylabel="recall of the 10 nearest")
plt.show()
