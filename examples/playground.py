"""A window in which to click points and centres, and step through Lloyd's algorithm."""

import warnings

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.backend_bases import MouseButton

import ckmeans.plot

HELP = "left click: point    right click: centre    space: step    x: clear"


class Playground:
    def __init__(self, points, centers):
        self.points, self.centers = list(points), list(centers)
        self.labels = None
        self.must_assign = True
        self.figure, self.ax = plt.subplots(layout="constrained")
        self.figure.canvas.mpl_connect("button_press_event", self.on_click)
        self.figure.canvas.mpl_connect("key_press_event", self.on_key)
        self.draw("Press space to assign the points")

    def on_click(self, event):
        if event.inaxes is self.ax and not self.figure.canvas.widgetlock.locked():  # by zoom or pan
            target = self.centers if event.button == MouseButton.RIGHT else self.points
            target.append((event.xdata, event.ydata))
            self.start_over()

    def on_key(self, event):
        if event.key == "x":
            self.points, self.centers = [], []
            self.start_over()
        elif event.key == " ":
            self.draw(self.step())

    def start_over(self):
        self.labels, self.must_assign = None, True
        self.draw(f"{len(self.points)} points, {len(self.centers)} centres")

    def step(self):
        """Assign the points or move the centres, and say what happened."""
        if not 0 < len(self.centers) <= len(self.points):
            return "Place a centre, and at least as many points as centres"
        self.must_assign = not self.must_assign
        if self.must_assign:
            model = ckmeans.KMeans.from_centers(self.centers, max_iter=1)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ckmeans.ConvergenceWarning)  # an empty cluster
                self.centers = list(model.fit(self.points).cluster_centers_)
            return "Update: each centre moves to the mean of its points"
        before = self.labels
        self.labels, distances = ckmeans.assign(self.points, self.centers)
        if np.array_equal(before, self.labels):
            return f"Converged: no point moves. Inertia {distances.sum():.1f}"
        return f"Assign: each point takes its nearest centre. Inertia {distances.sum():.1f}"

    def draw(self, title):
        self.ax.clear()
        if self.labels is None:
            self.ax.scatter(*np.reshape(self.points, (-1, 2)).T, s=24, color="0.55", linewidths=0)
            self.ax.scatter(*np.reshape(self.centers, (-1, 2)).T, s=120, color="k", marker="X")
        else:
            model = ckmeans.KMeans.from_centers(self.centers)
            ckmeans.plot.clusters(model, self.points, labels=self.labels, ax=self.ax)
        self.ax.set(xlim=(0, 14), ylim=(0, 10), xticks=[], yticks=[], aspect="equal")
        self.ax.set(title=title, xlabel=HELP, ylabel="")
        self.figure.canvas.draw_idle()


blobs = np.random.default_rng(0).normal([[3, 3], [7, 7], [11, 4]], 0.9, (20, 3, 2))
playground = Playground(blobs.reshape(-1, 2), [(2, 5), (5, 4), (12, 8)])
playground.draw(playground.step())
plt.show()
