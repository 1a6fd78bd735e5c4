"""Our features in ordinary scikit-learn pipelines: an SVM, and clustering recordings by speaker."""

from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skspeaker import NAP, CMVNTransformer, FramePooler, MACVTransformer, MFCCTransformer, SupervectorTransformer
from skspeaker.datasets import make_voices

voices, others = make_voices(n_speakers=30, random_state=0), make_voices(n_speakers=6, random_state=1)

svm = make_pipeline(MACVTransformer(), FramePooler(), StandardScaler(), SVC())
accuracy = cross_val_score(svm, voices.data, voices.meta["sex"], groups=voices.target, cv=GroupKFold(3))
print(f"Sex of unheard speakers: accuracy {accuracy.mean():.2f}")

embedder = make_pipeline(MFCCTransformer(), CMVNTransformer(), SupervectorTransformer(8, random_state=0), NAP())
vectors = embedder.fit(voices.data, voices.target).transform(others.data)
clusters = AgglomerativeClustering(6, metric="cosine", linkage="average").fit_predict(vectors)
print(f"Clustering by speaker: adjusted Rand index {adjusted_rand_score(others.target, clusters):.2f}")
