"""Recognise handwritten digits by their nearest centre."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import ckmeans

STYLES = 6  # centres for each digit, since people write it in several ways

X, X_test, y, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
accuracies = {}
for k in 1, STYLES:
    models = [ckmeans.KMeans(k, random_state=0).fit(X[y == digit]) for digit in range(10)]
    centers = np.vstack([model.cluster_centers_ for model in models])
    nearest, _ = ckmeans.assign(X_test, centers)
    accuracies[k] = np.mean(nearest // k == y_test)
    print(f"{len(centers)} centres: {accuracies[k]:.1%} of {len(y_test)} unseen digits")

figure, axes = plt.subplots(STYLES, 10, figsize=(6.4, 4.2), layout="constrained")
figure.suptitle(f"{len(centers)} centres recognise {accuracies[STYLES]:.1%} of unseen digits")
for center, ax in zip(centers, axes.T.flat, strict=True):
    ax.imshow(center.reshape(8, 8), cmap="gray_r")
    ax.set_axis_off()
plt.show()
