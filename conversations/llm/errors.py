"""Why a call to the language model failed, in words that are safe to store and to log.

A server's own message may repeat the key or the prompt, so it is read but never quoted.
"""

from enum import Enum, auto

from django.conf import settings

from search.openai_client import APIConnectionError, APIError, APIStatusError, APITimeoutError


class Remedy(Enum):
    WAIT = auto()  # The server is busy or away.
    REPEAT = auto()  # The reply was unusable, and the next may not be.
    SHRINK = auto()  # The request was too much, or part of it was objected to.
    RECONFIGURE = auto()  # Nothing will help until the operator changes something.


class ModelError(Exception):
    def __init__(
        self,
        reason: str,
        remedy: Remedy,
        *,
        status: int | None = None,
        retry_after: float = 0,
        said: object = None,
    ) -> None:
        super().__init__(reason)
        self.remedy = remedy
        self.status = status  # Of the server's HTTP reply, if that was an error.
        self.retry_after = retry_after
        # The server's own error object: for the gateway's caller alone, never to store or log.
        self.said = said if isinstance(said, dict) else {}


TOO_LONG = ("context_length", "context length", "context size", "context window", "too long")
FILTERED = ("content_filter", "content filter", "data_inspection")
PARAMETERS = {
    "temperature": "Change or unset JIDE_LLM_TEMPERATURE.",
    "max_tokens": "Change JIDE_LLM_MAX_TOKENS_PARAMETER or JIDE_LLM_MAX_TOKENS.",
    "max_completion_tokens": "Change JIDE_LLM_MAX_TOKENS_PARAMETER or JIDE_LLM_MAX_TOKENS.",
    "json_schema": "Set JIDE_LLM_OUTPUT_MODE to json_object or text.",
    "response_format": "Change JIDE_LLM_OUTPUT_MODE.",
}


def explain(error: APIError) -> ModelError:
    if isinstance(error, APITimeoutError):
        reason = f"The model did not answer within JIDE_LLM_TIMEOUT ({settings.LLM_TIMEOUT:g} s)."
        return ModelError(reason, Remedy.WAIT)
    if isinstance(error, APIConnectionError):
        return ModelError("The connection to JIDE_LLM_BASE_URL failed.", Remedy.WAIT)
    if not isinstance(error, APIStatusError):
        return ModelError("The server at JIDE_LLM_BASE_URL broke off with an error.", Remedy.WAIT)
    advice, remedy = _diagnose(error.status_code, str(error.body).lower())
    pause = error.response.headers.get("retry-after", "")
    return ModelError(
        f"The model's server answered {error.status_code}. {advice}",
        remedy,
        status=error.status_code,
        said=error.body,
        retry_after=float(pause) if pause.isdecimal() else 0,
    )


def _diagnose(status: int, said: str) -> tuple[str, Remedy]:
    if status == 402 or "insufficient_quota" in said:
        return "The account behind JIDE_LLM_API_KEY is out of credit.", Remedy.RECONFIGURE
    if status in (408, 409, 429) or status >= 500:
        return "It is busy or out of order.", Remedy.WAIT
    if status in (401, 403):
        return "Check JIDE_LLM_API_KEY.", Remedy.RECONFIGURE
    if status not in (400, 413, 422):
        return "Check JIDE_LLM_BASE_URL and JIDE_LLM_MODEL.", Remedy.RECONFIGURE
    if status == 413 or any(sign in said for sign in TOO_LONG):
        return "The prompt was too long: lower JIDE_LLM_CONTEXT_TOKENS.", Remedy.SHRINK
    if any(sign in said for sign in FILTERED):
        return "Its content filter refused the prompt.", Remedy.SHRINK
    for parameter, advice in PARAMETERS.items():
        if parameter in said:
            return f"It refused `{parameter}`. {advice}", Remedy.RECONFIGURE
    return "Check JIDE_LLM_MODEL, JIDE_LLM_OUTPUT_MODE and JIDE_LLM_EXTRA_BODY.", Remedy.RECONFIGURE
