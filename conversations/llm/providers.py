"""Whose model answers: the tenant's own if it has one, and else the operator's.

Of the operator's settings, only the timeout applies to a tenant's own.
"""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from django.conf import settings

from search.openai_client import OpenAI, connect
from tenants.own_model import own_key
from tenants.scope import current_tenant

_connect = lru_cache(maxsize=256)(connect)


@dataclass(frozen=True)
class Provider:
    base_url: str
    model: str
    api_key: str | None = field(repr=False)  # None if it cannot be read.
    context_tokens: int
    is_tenants: bool = False
    other_models: list[str] = field(default_factory=list)  # That the gateway's clients may name.
    output_mode: str = "auto"
    extra_body: dict[str, Any] = field(default_factory=dict)
    tuning: dict[str, Any] = field(default_factory=dict)  # For Jide's own calls.

    @property
    def client(self) -> OpenAI:
        return _connect(
            self.base_url, self.api_key or "", settings.LLM_TIMEOUT, guarded=self.is_tenants
        )


def current_provider() -> Provider:
    tenant = current_tenant()
    if not tenant.has_own_model:
        return operators_provider()
    return Provider(
        tenant.model_base_url,
        tenant.model_name,
        own_key(),
        tenant.model_context_tokens,
        is_tenants=True,
    )


def operators_provider() -> Provider:
    tuning = {
        "temperature": settings.LLM_TEMPERATURE,
        settings.LLM_MAX_TOKENS_PARAMETER: settings.LLM_MAX_TOKENS,
    }
    return Provider(
        settings.LLM_BASE_URL,
        settings.LLM_MODEL,
        settings.LLM_API_KEY,
        settings.LLM_CONTEXT_TOKENS,
        other_models=settings.GATEWAY_MODELS,
        output_mode=settings.LLM_OUTPUT_MODE,
        extra_body=settings.LLM_EXTRA_BODY,
        tuning={name: value for name, value in tuning.items() if value is not None},
    )
