from collections.abc import Mapping
from typing import Any

from pydantic_core import to_json
from rest_framework.renderers import JSONRenderer


class FastJSONRenderer(JSONRenderer):
    """The standard encoder goes back to Python for each id and time, of which replies are full."""

    def render(
        self,
        data: Any,
        accepted_media_type: str | None = None,
        renderer_context: Mapping[str, Any] | None = None,
    ) -> bytes:
        return b"" if data is None else to_json(data, fallback=str, inf_nan_mode="null")
