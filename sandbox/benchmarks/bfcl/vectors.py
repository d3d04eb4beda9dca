"""What the vector memory needs: an encoder that loads on first use, and an index that forks with its world."""

from functools import lru_cache
from typing import Any

from sandbox.errors import InputError


class Encoder:
    """Stands in for a `SentenceTransformer`, so that grading and gold need no model."""

    def __init__(self, name: str, device: str) -> None:
        self._name, self._device = name, device

    def get_sentence_embedding_dimension(self) -> int:
        return 0  # the index takes vectors of any length

    def encode(self, texts: list[str], normalize_embeddings: bool) -> Any:
        return _model(self._name, self._device).encode(texts, normalize_embeddings=normalize_embeddings)


@lru_cache(maxsize=1)
def _model(name: str, device: str) -> Any:
    try:
        from sentence_transformers import SentenceTransformer

        return SentenceTransformer(name, device=device)
    except ImportError as error:
        raise InputError("bfcl/memory_vector needs an embedding model: install toolcall-sandbox[vector].") from error
    except OSError as error:
        raise InputError(f"bfcl/memory_vector cannot load its embedding model, {name}: {error}") from error


class Index:
    """Exact search by inner product, as in faiss's flat index. A memory holds at most 50 vectors."""

    def __init__(self, dimension: int) -> None:
        self._vectors: dict[int, Any] = {}

    def add_with_ids(self, vectors: Any, ids: Any) -> None:
        self._vectors.update(zip(map(int, ids), vectors, strict=True))

    def remove_ids(self, ids: Any) -> None:
        for each in ids:
            self._vectors.pop(int(each), None)

    def reset(self) -> None:
        self._vectors.clear()

    def search(self, queries: Any, count: int) -> tuple[list[list[float]], list[list[int]]]:
        if count < 1:
            raise ValueError("top_k must be at least 1")
        scores = {key: float(vector @ queries[0]) for key, vector in self._vectors.items()}
        nearest = sorted(scores, key=lambda key: -scores[key])[:count]
        return [[scores[key] for key in nearest]], [nearest]
