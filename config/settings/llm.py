"""The language model, and when it is given work. docs/configuration.md describes each setting."""

from django.core.exceptions import ImproperlyConfigured

from config.settings.env import env


def _one_of(name: str, *choices: str) -> str:
    """The first choice is the default."""
    if (value := env.str(name, "") or choices[0]) not in choices:
        raise ImproperlyConfigured(f"JIDE_{name} must be one of: {', '.join(choices)}.")
    return value


LLM_BASE_URL = env.str("LLM_BASE_URL", "")
LLM_API_KEY = env.str("LLM_API_KEY", "")
LLM_MODEL = env.str("LLM_MODEL", "") or "none"
LLM_OUTPUT_MODE = _one_of("LLM_OUTPUT_MODE", "json_schema", "json_object", "text")
LLM_EXTRA_BODY = env.json("LLM_EXTRA_BODY", {})
LLM_TIMEOUT = env.float("LLM_TIMEOUT", 60)
LLM_CONTEXT_TOKENS = env.int("LLM_CONTEXT_TOKENS", 16_000)
# Some models refuse these two, so neither is sent unless it is set.
LLM_TEMPERATURE = env.float("LLM_TEMPERATURE", None)
LLM_MAX_TOKENS = env.int("LLM_MAX_TOKENS", None)
LLM_MAX_TOKENS_PARAMETER = _one_of(
    "LLM_MAX_TOKENS_PARAMETER", "max_tokens", "max_completion_tokens"
)
# Of a worker's threads, how many may wait for the model. The others stay free for indexing.
LLM_CONCURRENCY = env.int("LLM_CONCURRENCY", 2)
LLM_ATTEMPTS = env.int("LLM_ATTEMPTS", 20)
LLM_RETRY_SECONDS = env.float("LLM_RETRY_SECONDS", 2)

SUMMARY_WATERMARK = env.float("SUMMARY_WATERMARK", 0.55)
SUMMARY_TOKENS = env.int("SUMMARY_TOKENS", 800)
SUMMARY_RECALIBRATE_FOLDS = env.int("SUMMARY_RECALIBRATE_FOLDS", 4)
EXTRACT_TOKENS = env.int("EXTRACT_TOKENS", 1000)
EXTRACT_IDLE_SECONDS = env.float("EXTRACT_IDLE_SECONDS", 120)

if LLM_MODEL != "none" and not LLM_BASE_URL:
    raise ImproperlyConfigured(
        "JIDE_LLM_MODEL needs JIDE_LLM_BASE_URL, such as https://api.openai.com/v1."
    )
if not isinstance(LLM_EXTRA_BODY, dict):
    raise ImproperlyConfigured("JIDE_LLM_EXTRA_BODY must be a JSON object.")
if LLM_CONTEXT_TOKENS < 4000:
    raise ImproperlyConfigured("JIDE_LLM_CONTEXT_TOKENS must be at least 4000.")
if not 0 < SUMMARY_WATERMARK <= 1:
    raise ImproperlyConfigured("JIDE_SUMMARY_WATERMARK is a share of the window, such as 0.55.")
if min(LLM_CONCURRENCY, LLM_ATTEMPTS, SUMMARY_TOKENS, SUMMARY_RECALIBRATE_FOLDS) < 1:
    raise ImproperlyConfigured(
        "JIDE_LLM_CONCURRENCY, JIDE_LLM_ATTEMPTS, JIDE_SUMMARY_TOKENS and "
        "JIDE_SUMMARY_RECALIBRATE_FOLDS must each be at least 1."
    )
