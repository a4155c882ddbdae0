"""Columns for lists."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

from django.contrib.admin import display
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from staff.pages import url_of
from staff.templatetags.cells import owner, when

Column = Callable[[Any], Any]


def column(heading: StrOrPromise, show: Column, attribute: str = "") -> Column:
    """Shows an attribute of the row, or else the row itself."""

    @display(description=heading)
    def cell(row: Any) -> Any:
        return show(attrgetter(attribute)(row) if attribute else row)

    return cell


def time_column(heading: StrOrPromise, attribute: str) -> Column:
    return column(heading, when, attribute)


def link_column(label: StrOrPromise, address: Callable[[Any], str]) -> Column:
    """Its label stays in one piece, however much room the other columns want."""
    whole = '<a class="link nowrap" href="{}">{}</a>'
    return column("", lambda row: format_html(whole, address(row), label))


def page_column(label: StrOrPromise, page: str) -> Column:
    """A link in each row to a page that acts on it."""
    return link_column(label, lambda row: url_of(row, page))


CUSTOMER = column(_("customer"), owner, "end_user")
