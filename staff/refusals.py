"""Actions refuse in English and name rows by id, which suits the API. Staff get these words."""

import re

from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from tenants.errors import Refused

REWORDED = {
    "is under a legal hold, so": _(
        "This customer is under a legal hold, so their data cannot be changed."
    ),
    "Both memories must be active": _("One of the two memories is no longer active."),
    "Restore it before changing it": _("This memory is not active. Restore it before changing it."),
    "only an active one can expire": _("Only an active memory can expire."),
    "is a past version, which": _("This memory is a past version, which is never recalled."),
    "The active memory .* already says": _("An active memory says this already."),
    "Triple .* already says": _("Another triple says this already. Delete this one instead."),
    "gives this name to another": _("This alias stands for something else. Delete that one first."),
    "already a spelling of": _("These two count as the same name already."),
    "A name for the customer needs": _("A name for the customer needs that customer's id."),
    "has been extended already": _("This request has been extended already."),
    r"This request is \S+\.": _("This request has been decided already."),
    "after the present due date": _("Give a time after the present due date."),
    "This regime allows until": _("The regime does not allow so long an extension."),
    "This time is in the future": _("This time is in the future."),
    "takes a due date": _("Only for the regime “Custom”."),
    "after the request was received": _("Give a time after the request was received."),
    "Unsupported format": _("Upload a PDF, Word (.docx), HTML, Markdown or plain text file."),
    "encoding is not": _(
        "This is not text in the chosen encoding. Choose another, such as GB18030."
    ),
    "The file is damaged": _("This file is damaged, or is not what its name says."),
    "is encrypted": _("Save a copy as PDF or .docx with no password, and upload that."),
    "[Rr]un OCR on it": _(
        "No text can be read in this file. If it is a scan, run OCR on it first."
    ),
}


def reason(error: Refused | ValidationError) -> str:
    sentences = error.messages if isinstance(error, ValidationError) else [str(error)]
    return " ".join(map(_reworded, sentences))


def _reworded(sentence: str) -> str:
    matches = (words for pattern, words in REWORDED.items() if re.search(pattern, sentence))
    return str(next(matches, sentence))
