from collections.abc import Callable
from threading import Condition
from typing import ParamSpec, TypeVar

from cachetools import cached

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def once(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For work that takes a model seconds. `functools.cache` lets every waiting thread do it."""
    return cached({}, condition=Condition())(function)
