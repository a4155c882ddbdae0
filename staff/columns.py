"""Columns for lists."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

from django.contrib.admin import display
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from staff.pages import url_of
from staff.templatetags.cells import link_to, owner, when

Column = Callable[[Any], Any]


def column(heading: StrOrPromise, show: Column, attribute: str = "") -> Column:
    """Shows an attribute of the row, or else the row itself."""

    @display(description=heading)
    def cell(row: Any) -> Any:
        return show(attrgetter(attribute)(row) if attribute else row)

    return cell


def time_column(heading: StrOrPromise, attribute: str) -> Column:
    return column(heading, when, attribute)


def page_column(label: StrOrPromise, page: str) -> Column:
    """A link in each row to a page that acts on it."""
    return column("", lambda row: link_to(url_of(row, page), label))


CUSTOMER = column(_("customer"), owner, "end_user")
