"""Text to vectors.

sentence-transformers loads a model and is the reference for its output. On a CPU the model is
exported once to ONNX, checked against that reference, and then served without torch.
"""

from search.embedding.embedders import Embedder, embedder, prepare
from search.embedding.errors import EmbeddingUnavailable

__all__ = ["Embedder", "EmbeddingUnavailable", "embedder", "prepare"]
