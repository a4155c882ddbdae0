"""Loading a model that runs in this process."""

from typing import TYPE_CHECKING

from django.conf import settings

from search.embedding.errors import EmbeddingUnavailable
from search.embedding.manifest import Kind, Manifest
from search.embedding.store import prepared

if TYPE_CHECKING:
    from search.embedding.reference import Reference
    from search.embedding.runtime import Exported


def load(kind: Kind, name: str) -> "Exported | Reference":
    """The export if there is one. Only the runtime that is used gets imported."""
    folder = prepared(kind, name)
    if Manifest.read(folder).exported:
        from search.embedding.runtime import Exported

        return Exported(folder, settings.MODEL_THREADS)

    from search.embedding.reference import Reference

    try:
        return Reference(kind, name, settings.MODEL_DEVICE)
    except OSError as error:
        raise EmbeddingUnavailable(
            f"The files of {name!r} are gone. Delete {folder} to download them again."
        ) from error
