"""Words for staff, in place of refusals that name ids, fields or states as the API does."""

from itertools import chain

from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from staff.reasons import in_translation
from tenants.errors import Refused

# By the error's code.
REWORDED = {
    "on_hold": _("This customer is under a legal hold, so their data cannot be changed."),
    "not_both_active": _("One of the two memories is no longer active."),
    "both_true_already": _("It has been decided already that both are true."),
    "not_active": _("This memory is not active. Restore it before changing it."),
    "no_own_model": _("This tenant has no model of its own."),
    "too_many_webhooks": _("There are too many webhooks. Delete one first."),
    "no_task": _("Only a task can be marked as done."),
    "cannot_expire": _("Only an active memory can expire."),
    "same_memory": _("An active memory says this already."),
    "same_triple": _("Another triple says this already. Delete this one instead."),
    "alias_in_use": _("This alias stands for something else. Delete that one first."),
    "same_name": _("These two count as the same name already."),
    "needs_customer": _("A name for the customer needs that customer's id."),
    "decided_already": _("This request has been decided already."),
    "same_id": _("Give two different ids."),
    "extension_too_long": _("The regime does not allow so long an extension."),
    "in_the_past": _("Give a time in the future."),
    "not_custom": _("Only for the regime “Custom”."),
    "unsupported_format": _(
        "Upload a PDF, Word (.docx), Excel (.xlsx), CSV, HTML, Markdown or plain text file."
    ),
    "wrong_encoding": _(
        "This is not text in the chosen encoding. Choose another, such as GB18030."
    ),
    "damaged": _("This file is damaged, or is not what its name says."),
    "encrypted": _("Save a copy as PDF, .docx or .xlsx with no password, and upload that."),
    "bad_row": _(
        "Row %(row)s has a stray quote or too many cells. Save the file again from a spreadsheet."
    ),
    "no_text": _("No text can be read in this file. If it is a scan, run OCR on it first."),
}


def reason(error: Refused | ValidationError) -> str:
    if isinstance(error, Refused):
        return str(REWORDED.get(error.code) or in_translation(str(error)))
    faults = chain(*error.error_dict.values()) if hasattr(error, "error_dict") else error.error_list
    return " ".join(
        REWORDED[f.code] % (f.params or {}) if f.code in REWORDED else in_translation(f.messages[0])
        for f in faults
    )
