"""Flag card payments that lie far from every usual kind of payment."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import ckmeans

rng = np.random.default_rng(0)
HABITS = np.array([[4, 1], [60, 4], [45, 90], [900, 1.5]])  # amount, and km from home


def usual_payments(n):
    return HABITS[rng.integers(len(HABITS), size=n)] * rng.lognormal(0, 0.35, (n, 2))


history = usual_payments(5000)
frauds = np.array([[1500, 400], [1, 250], [700, 30], [2, 30], [30, 2500], [9000, 8]])
today = np.vstack([usual_payments(1000), frauds])

# Fit to a clean history. Frauds among the training rows could win a centre, and look usual.
model = make_pipeline(
    FunctionTransformer(np.log), StandardScaler(), ckmeans.KMeans(8, random_state=0)
).fit(history)
threshold = np.quantile(model.score_samples(history), 0.001)
flagged = model.score_samples(today) < threshold
caught, false_alarms = flagged[-len(frauds) :].sum(), flagged[: -len(frauds)].sum()
print(f"{caught} of {len(frauds)} frauds caught; false alarms in 1,000 payments: {false_alarms}")

figure, ax = plt.subplots(layout="constrained")
grid = np.meshgrid(np.geomspace(0.5, 20_000, 300), np.geomspace(0.15, 5000, 300))
scores = model.score_samples(np.reshape(grid, (2, -1)).T).reshape(300, 300)
ax.contourf(*grid, scores, [threshold, 0], colors="C0", alpha=0.15)
ax.scatter(*today.T, s=6, label="today's payments")
ax.scatter(*frauds.T, marker="x", color="k", label="frauds")
ax.scatter(*today[flagged].T, s=130, facecolors="none", edgecolors="C3", label="flagged")
ax.set(xscale="log", yscale="log", xlabel="amount", ylabel="km from home")
ax.legend()
plt.show()
