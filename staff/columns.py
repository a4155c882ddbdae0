"""Columns for lists."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

from django.contrib.admin import display
from django.utils.translation import gettext_lazy as _

from staff.templatetags.cells import link, owner, when

Column = Callable[[Any], Any]


def column(heading: Any, show: Column, attribute: str = "") -> Column:
    """Shows an attribute of the row, or else the row itself."""

    @display(description=heading)
    def cell(row: Any) -> Any:
        return show(attrgetter(attribute)(row) if attribute else row)

    return cell


def linked(heading: Any, attribute: str) -> Column:
    """The column that leads to the row's own page."""
    return column(heading, lambda row: link(row, attrgetter(attribute)(row)))


def timed(heading: Any, attribute: str) -> Column:
    return column(heading, when, attribute)


CUSTOMER = column(_("customer"), owner, "end_user")
