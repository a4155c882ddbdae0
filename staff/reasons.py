"""Reasons that are stored or raised in English, put into the reader's language as they are shown.

They come from a worker or a child process, which does not know who will read them.
"""

import re

from django.utils.translation import gettext, gettext_noop

_NUMBER, _NAME = r"[\d,.]+", r"\w+|the [\w' ]+?"
_PLACES = {
    "number": _NUMBER,
    "other_number": _NUMBER,
    "name": _NAME,
    "other_name": _NAME,
    "part": ".+",
}
SENTENCES = [
    # Why a call to the language model failed.
    gettext_noop("No language model is set: see JIDE_LLM_MODEL."),
    gettext_noop("The model did not answer within %(name)s (%(number)s s)."),
    gettext_noop("The connection to %(name)s failed."),
    gettext_noop("The model's server answered %(number)s."),
    gettext_noop("The server at %(name)s broke off with an error."),
    gettext_noop("The server at %(name)s did not answer in OpenAI's format."),
    gettext_noop("The account behind %(name)s is out of credit."),
    gettext_noop("The prompt was too long: lower %(name)s."),
    gettext_noop("It is busy or out of order."),
    gettext_noop("It refused `%(name)s`."),
    gettext_noop("Its content filter refused the prompt."),
    gettext_noop("A content filter stopped the model's reply."),
    gettext_noop("The model's reply was not the JSON asked for."),
    gettext_noop("The model's reply was cut off."),
    gettext_noop("The model's reply was empty."),
    gettext_noop("The model's summary was empty."),
    gettext_noop("The model's server broke off its reply."),
    gettext_noop("The model refused to answer."),
    gettext_noop("The client has left."),
    gettext_noop("Check %(name)s and %(other_name)s."),
    gettext_noop("Check JIDE_LLM_MODEL, JIDE_LLM_OUTPUT_MODE and JIDE_LLM_EXTRA_BODY."),
    gettext_noop("Check %(name)s."),
    gettext_noop("Change JIDE_LLM_MAX_TOKENS_PARAMETER or JIDE_LLM_MAX_TOKENS."),
    gettext_noop("Change or unset %(name)s."),
    gettext_noop("Raise %(name)s."),
    gettext_noop("This tenant has reached its monthly limit of model tokens."),
    gettext_noop("The model can be used again next month, or when the operator raises the limit."),
    gettext_noop(
        "The key of this tenant's model cannot be read since a restore or a change of %(name)s."
    ),
    gettext_noop("A tenant admin must enter it again."),
    gettext_noop("The model was not called."),
    gettext_noop("Give the address that it redirects to as %(name)s."),
    gettext_noop("the model's key"),
    gettext_noop("the model's base URL"),
    gettext_noop("the model's context size"),
    gettext_noop("the model's name"),
    gettext_noop("the time allowed"),
    # Why a webhook's delivery failed.
    gettext_noop("The webhook's secret cannot be read since JIDE_SECRET_KEY changed."),
    gettext_noop("Add the webhook again."),
    gettext_noop("The receiver did not answer within %(number)s s."),
    gettext_noop("The receiver answered %(number)s, and Jide follows no redirect."),
    gettext_noop("The receiver answered %(number)s."),
    gettext_noop("Its certificate is not valid."),
    gettext_noop("The connection failed."),
    # Why an erasure waits.
    gettext_noop("Milvus is unavailable."),
    gettext_noop("JIDE_ERASURE_LEDGER cannot be written: %(part)s."),
    gettext_noop("%(number)s rows and %(other_number)s vectors are still there."),
    # The limits of a document.
    gettext_noop("The file is too large: the limit is %(number)s MB."),
    gettext_noop("The file is too large: it unpacks to more than %(number)s MB of %(part)s."),
    gettext_noop("The document is too large: it has more than %(number)s %(part)s."),
    gettext_noop("The document is too large or too deeply nested."),
    gettext_noop("The file is too complex to read in %(part)s, or is damaged."),
    gettext_noop("Split it."),
    gettext_noop("%(number)s seconds"),
    gettext_noop("%(number)s seconds a page"),
    gettext_noop("%(number)s MB of memory"),
    gettext_noop("characters"),
    gettext_noop("columns"),
    gettext_noop("content"),
    gettext_noop("elements and attributes"),
    gettext_noop("levels of nesting"),
    gettext_noop("lines"),
    gettext_noop("merged cells"),
    gettext_noop("pages"),
    gettext_noop("rows"),
    gettext_noop("sections"),
    gettext_noop("tags"),
    gettext_noop("No space left on device"),
    gettext_noop("Permission denied"),
]
_PATTERNS = {
    sentence: re.compile(
        re.sub(r"%\\\((\w+)\\\)s", lambda m: f"(?P<{m[1]}>{_PLACES[m[1]]})", re.escape(sentence))
    )
    for sentence in SENTENCES
}


def in_translation(reason: str) -> str:
    """Sentence by sentence. One that is not listed stays as it is."""
    return " ".join(map(_translated, re.split(r"(?<=\.) ", reason)))


def _translated(words: str) -> str:
    for sentence, pattern in _PATTERNS.items():
        if found := pattern.fullmatch(words):
            parts = {name: _translated(part) for name, part in found.groupdict().items()}
            return gettext(sentence) % parts
    return words
