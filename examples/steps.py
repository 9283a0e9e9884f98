"""Watch Lloyd's algorithm find three Gaussians from a poor start."""

import matplotlib.pyplot as plt
import numpy as np

import ckmeans.plot

rng = np.random.default_rng(0)
means = np.array([[2, 2], [9, 2], [4, 9]])
X = np.vstack([rng.multivariate_normal(mean, 2 * np.eye(2), 500) for mean in means])

model = ckmeans.KMeans(3, init=[[0, 4], [6, 6], [1, 10]], tol=0).fit(X)
print(f"{model.n_iter_} iterations")
for mean, center in zip(means, model.cluster_centers_, strict=True):
    print(f"mean {mean}, centre {center.round(2)}")

ckmeans.plot.steps(model, X)
plt.show()
