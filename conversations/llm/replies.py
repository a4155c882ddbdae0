"""What a model is asked to answer, and how its answer is read."""

import json
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic.json_schema import GenerateJsonSchema

from conversations.llm.errors import PROMPT_TOO_LONG, ModelError, Remedy
from tenants.text import storable

# Reasons for finishing that mean a failure, at OpenRouter, DeepSeek and Zhipu.
BROKEN_OFF = ("error", "insufficient_system_resource", "network_error")


class Reply(BaseModel):
    """The schema demands every field, as OpenAI's strict mode must. Reading is more forgiving."""

    model_config = ConfigDict(
        json_schema_serialization_defaults_required=True,
        json_schema_extra={"additionalProperties": False},
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, fields: Any) -> Any:
        """A model that no schema binds writes null for "none", where the default will do."""
        if not isinstance(fields, dict):
            return fields
        return {name: value for name, value in fields.items() if value is not None}

    @classmethod
    def wire_schema(cls) -> dict[str, Any]:
        return cls.model_json_schema(mode="serialization", schema_generator=_Terse)

    @classmethod
    def read(cls, completion: dict[str, Any]) -> Self:
        """Find the JSON object in a completion, past any reasoning or code fence."""
        text = _text(completion)
        answer = text if text.startswith("{") else text.split("</think>", 1)[-1]
        try:
            found, _ = json.JSONDecoder(strict=False).raw_decode(answer, answer.index("{"))
            return cls.model_validate(storable(found))
        except (ValueError, ValidationError, RecursionError):
            # Not chained: the parser's error would carry the customer's words into a log.
            raise ModelError(
                "The model's reply was not the JSON asked for. Check JIDE_LLM_OUTPUT_MODE.",
                Remedy.REPEAT,
            ) from None


def _text(completion: dict[str, Any]) -> str:
    match completion.get("choices"):
        case [{"finish_reason": "length"}, *_]:
            reason = "The model's reply was cut off. Raise JIDE_LLM_MAX_TOKENS."
            raise ModelError(reason, Remedy.SHRINK)
        case [{"finish_reason": "model_context_window_exceeded"}, *_]:
            raise ModelError(*PROMPT_TOO_LONG)
        case [{"finish_reason": "content_filter" | "sensitive"}, *_]:
            raise ModelError("A content filter stopped the model's reply.", Remedy.SHRINK)
        case [{"finish_reason": reason}, *_] if reason in BROKEN_OFF:
            raise ModelError("The model's server broke off its reply.", Remedy.WAIT)
        case [{"message": {"refusal": str(refusal)}}, *_] if refusal:
            raise ModelError("The model refused to answer.", Remedy.SHRINK)
        case [{"message": {"content": str(content)}}, *_] if content.strip():
            return content.strip()
    raise ModelError("The model's reply was empty.", Remedy.REPEAT)


class _Terse(GenerateJsonSchema):
    """Leaves out titles and defaults, which cost tokens on every call."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def model_schema(self, schema: Any) -> dict[str, Any]:
        described = super().model_schema(schema)
        return {key: described[key] for key in described if key not in ("title", "description")}

    def sort(self, value: Any, parent_key: str | None = None) -> Any:
        return value
