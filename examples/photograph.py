"""Find the 64 colours of a photograph that ships with scikit-learn."""

import time

from sklearn.datasets import load_sample_image

import ckmeans

pixels = load_sample_image("china.jpg").reshape(-1, 3)  # uint8, which is read as it is

began = time.perf_counter()
model = ckmeans.KMeans(64, random_state=0).fit(pixels)
seconds = time.perf_counter() - began

print(f"{len(pixels):,} pixels, 64 colours: {model.n_iter_} iterations in {seconds:.3f} s")
print(f"root mean square error: {(model.inertia_ / pixels.size) ** 0.5:.2f} of 255")
print("the commonest colours:")
for j in model.cluster_sizes_.argsort()[:-6:-1]:
    colour = bytes(model.cluster_centers_[j].round().astype("uint8")).hex()
    print(f"  #{colour}  {model.cluster_sizes_[j] / len(pixels):.1%}")
