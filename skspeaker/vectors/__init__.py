"""One vector for each recording, and the verifiers that work on vectors."""

from skspeaker.vectors._compensation import NAP, WCCN
from skspeaker.vectors._cosine import CosineScorer
from skspeaker.vectors._covariance import CovarianceTransformer
from skspeaker.vectors._embedding import EmbeddingTransformer
from skspeaker.vectors._ivector import IVectorTransformer
from skspeaker.vectors._plda import PLDAScorer
from skspeaker.vectors._supervector import SupervectorTransformer
from skspeaker.vectors._weights import fingerprint
