"""Where k-means fails: the lowest inertia cuts across two flat strips."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.mixture import GaussianMixture

import ckmeans.plot
from ckmeans.metrics import clustering_accuracy

rng = np.random.default_rng(0)
strip = np.repeat([0, 1], 300)
X = rng.normal(0, [3, 0.2], (600, 2))
X[:, 1] += 2.5 * strip

model = ckmeans.KMeans(2, random_state=0).fit(X)
accuracy = clustering_accuracy(strip, model.labels_)
strips_inertia = sum(300 * X[strip == j].var(axis=0).sum() for j in (0, 1))
print(f"k-means: accuracy {accuracy:.2f}, inertia {model.inertia_:,.0f}")
print(f"the strips themselves: inertia {strips_inertia:,.0f}")

# A mixture learns each cluster's shape. Its default start is k-means, which would mislead it.
mixture = GaussianMixture(2, init_params="random_from_data", n_init=10, random_state=0)
mixture_labels = mixture.fit_predict(X)
mixture_accuracy = clustering_accuracy(strip, mixture_labels)
print(f"Gaussian mixture: accuracy {mixture_accuracy:.2f}")

figure, (top, bottom) = plt.subplots(2, figsize=(8, 4.8), layout="constrained")
ckmeans.plot.clusters(model, X, ax=top)
bottom.scatter(*X.T, s=20, c=[f"C{j}" for j in mixture_labels], linewidths=0)
for ax in top, bottom:
    ax.set(xlim=top.get_xlim(), ylim=top.get_ylim(), aspect="equal", xlabel="", ylabel="")
top.set_title(f"k-means: accuracy {accuracy:.2f}")
bottom.set_title(f"Gaussian mixture: accuracy {mixture_accuracy:.2f}")
plt.show()
