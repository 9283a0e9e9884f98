"""Segment customers: scale the columns, choose k, and name the segments from a few known rows."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import ckmeans.plot
from ckmeans.metrics import clustering_accuracy

TYPICAL = pd.DataFrame(
    [[23, 19_000, 7], [38, 58_000, 9], [42, 82_000, 2], [68, 36_000, 3]],
    index=["students", "families", "professionals", "retired"],
    columns=["age", "income", "visits a month"],
)
rng = np.random.default_rng(0)
kind = rng.choice(TYPICAL.index, 1200)
customers = TYPICAL.loc[kind].reset_index(drop=True) + rng.normal(0, [4, 11_000, 0.9], (1200, 3))

# Unscaled, income has nearly all the variance, and the other columns have no say.
unscaled = ckmeans.KMeans(4, random_state=0).fit(customers)
unscaled_accuracy = clustering_accuracy(kind, unscaled.labels_)
X = (customers - customers.mean()) / customers.std()

choice = ckmeans.choose_k(X, range(2, 10), random_state=0)
accuracy = clustering_accuracy(kind, choice.model.labels_)
print(f"the silhouette chooses k = {choice.k}")
print(f"accuracy: {unscaled_accuracy:.2f} unscaled, {accuracy:.2f} scaled\n")

# Three known customers each of three kinds name those segments. The fourth is discovered.
seeds = np.full(len(X), None)
for name in "students", "families", "retired":
    seeds[np.flatnonzero(kind == name)[:3]] = name
model = ckmeans.SeededKMeans(choice.k, random_state=0).fit(X, seeds)
segments = np.array([name or "(new)" for name in model.predict_class(X)])
print(customers.groupby(segments).mean().round(1))

figure, axes = plt.subplots(1, 3, figsize=(13, 4), layout="constrained")
ckmeans.plot.selection(choice, ax=axes[0])
ckmeans.plot.clusters(model, X, ax=axes[1])
ckmeans.plot.silhouette(X, model.labels_, ax=axes[2])
plt.show()
