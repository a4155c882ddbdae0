"""Why a call to the language model failed, in words that are safe to store and to log.

A server's own message may repeat the key or the prompt, so it is read but never quoted.
"""

import re
from enum import Enum, auto

from django.conf import settings

from search.openai_client import APIConnectionError, APIError, APIStatusError, APITimeoutError
from tenants.text import map_strings
from tenants.visits import current_visit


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
        self.said = said if isinstance(said, dict) else {"message": said}

    def hide(self, key: str) -> None:
        self.said = map_strings(lambda text: text.replace(key, "***"), self.said)

    def reword_for_tenant(self) -> None:
        """Name the fields of a tenant's own model, and drop advice that it cannot follow."""
        reason = re.sub(
            r"JIDE_LLM_\w+", lambda name: TENANTS_TERMS.get(name[0], name[0]), str(self)
        )
        sentences = re.split(r"(?<=\.) ", reason)
        self.args = (" ".join(each for each in sentences if "JIDE_LLM_" not in each),)


# Servers share no codes, and few statuses mean one thing, so their words decide. Zhipu's are in
# Chinese, and its numbers stand for them.
NO_CREDIT = re.compile(r"insufficient[_ ]balance|credit balance|arrearage|'code': '?1113\b")
# DashScope's limit for each minute has the code of OpenAI's empty account.
PER_MINUTE_QUOTA = re.compile(
    r"aliyun|alibaba|token-limit|allocat|throttl|per.?minute|rate.limit|tpm"
)
OVER_CONTEXT = re.compile(r"context[_ ](length|size|window)")
TOO_LONG = re.compile(
    r"too long|too large|input length|input token count|max(imum)? (model )?length|token limit"
    r"|'code': '?1261\b"
)
FILTERED = re.compile(
    r"content[_ ](filter|management|policy|exists risk)|data_?inspection|inappropriate content"
    r"|prohibited_content|moderation|flagged|'code': '?1301\b"
)
PROMPT_TOO_LONG = "The prompt was too long: lower JIDE_LLM_CONTEXT_TOKENS.", Remedy.SHRINK
TENANTS_TERMS = {
    "JIDE_LLM_API_KEY": "the model's key",
    "JIDE_LLM_BASE_URL": "the model's base URL",
    "JIDE_LLM_CONTEXT_TOKENS": "the model's context size",
    "JIDE_LLM_MODEL": "the model's name",
    "JIDE_LLM_TIMEOUT": "the time allowed",
}
PARAMETERS = {
    "temperature": "Change or unset JIDE_LLM_TEMPERATURE.",
    "max_tokens": "Change JIDE_LLM_MAX_TOKENS_PARAMETER or JIDE_LLM_MAX_TOKENS.",
    "max_completion_tokens": "Change JIDE_LLM_MAX_TOKENS_PARAMETER or JIDE_LLM_MAX_TOKENS.",
    "json_schema": "Change or unset JIDE_LLM_OUTPUT_MODE.",
    "response_format": "Change or unset JIDE_LLM_OUTPUT_MODE.",
}


def explain(error: APIError) -> ModelError:
    if (visit := current_visit.get()) and visit.client_left:
        return ModelError("The client has left.", Remedy.WAIT, status=499)  # As nginx has it.
    if isinstance(error, APITimeoutError):
        reason = f"The model did not answer within JIDE_LLM_TIMEOUT ({settings.LLM_TIMEOUT:g} s)."
        return ModelError(reason, Remedy.WAIT)
    if isinstance(error, APIConnectionError):
        return ModelError("The connection to JIDE_LLM_BASE_URL failed.", Remedy.WAIT)
    if not isinstance(error, APIStatusError):
        return reported(error.body)
    said = error.body
    if isinstance(said, list) and said and isinstance(said[0], dict):  # As Gemini wraps it.
        said = said[0].get("error")
    pause = error.response.headers.get("retry-after", "")
    advice, remedy = _diagnose(error.status_code, str(said).lower(), has_retry_after=bool(pause))
    return ModelError(
        f"The model's server answered {error.status_code}. {advice}",
        remedy,
        status=error.status_code,
        said=said,
        retry_after=float(pause) if pause.isdecimal() else 0,
    )


def reported(said: object) -> ModelError:
    """An error that came inside a reply or a stream, after the status 200."""
    advice, remedy = _objection(str(said).lower()) or ("", Remedy.WAIT)
    reason = f"The server at JIDE_LLM_BASE_URL broke off with an error. {advice}"
    return ModelError(reason.strip(), remedy)


def _diagnose(status: int, said: str, *, has_retry_after: bool) -> tuple[str, Remedy]:
    quota_is_spent = "insufficient_quota" in said and not (
        has_retry_after or PER_MINUTE_QUOTA.search(said)
    )
    if status == 402 or quota_is_spent or NO_CREDIT.search(said):
        return "The account behind JIDE_LLM_API_KEY is out of credit.", Remedy.RECONFIGURE
    # One request may be more than a whole minute's allowance, and some local servers give a 500.
    if status == 413 or "request too large" in said or OVER_CONTEXT.search(said):
        return PROMPT_TOO_LONG
    if 300 <= status < 400:
        return "Give the address that it redirects to as JIDE_LLM_BASE_URL.", Remedy.RECONFIGURE
    if status in (408, 409, 429) or status >= 500:
        return "It is busy or out of order.", Remedy.WAIT
    if status != 401 and (objection := _objection(said)):
        return objection
    if status in (401, 403) or "api key" in said:
        return "Check JIDE_LLM_API_KEY.", Remedy.RECONFIGURE
    if status not in (400, 422):
        return "Check JIDE_LLM_BASE_URL and JIDE_LLM_MODEL.", Remedy.RECONFIGURE
    for parameter, advice in PARAMETERS.items():
        if parameter in said:
            return f"It refused `{parameter}`. {advice}", Remedy.RECONFIGURE
    return "Check JIDE_LLM_MODEL, JIDE_LLM_OUTPUT_MODE and JIDE_LLM_EXTRA_BODY.", Remedy.RECONFIGURE


def _objection(said: str) -> tuple[str, Remedy] | None:
    """What the server had against the prompt itself, if anything."""
    if FILTERED.search(said):
        return "Its content filter refused the prompt.", Remedy.SHRINK
    is_long = OVER_CONTEXT.search(said) or (TOO_LONG.search(said) and "max_tokens" not in said)
    return PROMPT_TOO_LONG if is_long else None
