"""Find the topics in a pile of documents: the docstrings of four parts of SciPy."""

import inspect
from collections import Counter

import matplotlib.pyplot as plt
from scipy import linalg, ndimage, signal, stats
from sklearn.feature_extraction.text import TfidfVectorizer

import ckmeans.plot
from ckmeans.metrics import clustering_accuracy

documents, sources = [], []
for module in linalg, ndimage, signal, stats:
    for name, function in sorted(vars(module).items()):
        if name in module.__all__ and inspect.isfunction(function) and function.__doc__:
            prose = function.__doc__.partition(">>>")[0]  # The examples name the module.
            documents.append([line.strip() for line in prose.splitlines()])
            sources.append(module.__name__)

# Boilerplate would pass for a topic, so lines that many documents share are dropped.
copies = Counter(line for lines in documents for line in set(lines))
texts = [" ".join(line for line in lines if copies[line] <= 10) for lines in documents]

vectorizer = TfidfVectorizer(
    token_pattern=r"\b[a-z]{4,}\b", stop_words="english", min_df=3, max_df=0.3, sublinear_tf=True
)
X = vectorizer.fit_transform(texts)  # sparse, and it stays so

# By cosine, a long document and a short one on the same topic are alike.
model = ckmeans.KMeans(4, metric="cosine", n_init=10, random_state=0).fit(X)
accuracy = clustering_accuracy(sources, model.labels_)
print(f"{X.shape[0]} documents, {X.shape[1]:,} words; {accuracy:.0%} are grouped by their module")

words = vectorizer.get_feature_names_out()
top_words = [", ".join(words[center.argsort()[:-7:-1]]) for center in model.cluster_centers_]
topics = [f"{j}: {topic}" for j, topic in enumerate(top_words)]
print(*topics, sep="\n")

ax = ckmeans.plot.clusters(model, X)
ax.set_title("\n".join(topics), loc="left", fontsize="small")
plt.show()
