"""The base of every API view: a key, a role, a tenant scope and strictly parsed input."""

from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, wraps
from typing import Any, cast
from uuid import UUID

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.core.exceptions import ValidationError as DjangoValidationError
from django.db import DataError
from django.db.models import QuerySet
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from rest_framework.exceptions import NotFound, PermissionDenied, ValidationError
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from tenants.api.auth import OPERATOR_ROLE, Caller, Operator, OperatorAuthentication
from tenants.api.fields import Strict
from tenants.audit import Actor
from tenants.models import Role, Tenant
from tenants.scope import tenant_scope
from tenants.seats import take_seat

BOTS = frozenset({Role.BOT, Role.ADMIN})
ADMINS = frozenset({Role.ADMIN})
COMPLIANCE = frozenset({Role.COMPLIANCE})
ADMINS_OR_COMPLIANCE = ADMINS | COMPLIANCE
ANY_ROLE = BOTS | COMPLIANCE
OPERATORS = frozenset({OPERATOR_ROLE})


@dataclass(frozen=True)
class Route:
    """One method of one path. It drives role checks, parsing, the schema and isolation tests."""

    roles: Collection[str]
    body: type[Serializer] | None = None
    query: type[Serializer] | None = None
    replies: dict[int, type[Serializer] | None] | None = None
    page_of: type[Serializer] | None = None


def route(roles: Collection[str], **parts: Any) -> Callable[[Callable[..., Any]], Any]:
    """Declare a handler. It receives the path's, query's and body's values as keyword arguments."""
    declared = Route(roles, **parts)

    def decorate(handler: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(handler)
        def handle(view: "KeyView", request: Request, **values: Any) -> Any:
            view.require(declared.roles)
            if declared.query or request.query_params:
                values |= parse(declared.query or Strict, _single_values(request))
            if declared.body or request.data:
                values |= parse(declared.body or Strict, view.body())
            response = handler(view, **values)
            if response.streaming:  # It keeps this thread for as long as its reader takes.
                take_seat()
            return response

        handle.route = declared  # type: ignore[attr-defined]
        return handle

    return decorate


def parse(shape: type[Serializer], data: Any) -> dict[str, Any]:
    if data is None:
        raise ValidationError("Send a JSON object.")
    return shared(shape).run_validation(data)


@cache
def shared(shape: type[Serializer]) -> Serializer:
    """One instance for all requests: building its fields costs far more than using them."""
    return shape()


def dump(shape: type[Serializer], value: Any) -> dict[str, Any]:
    return shared(shape).to_representation(value)


def _single_values(request: Request) -> dict[str, Any]:
    for name, values in request.query_params.lists():
        if len(values) > 1:
            raise ValidationError({name[:100]: "Give this parameter once."})
    return request.query_params.dict()


class KeyView(APIView):
    metadata_class = None

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with ExitStack() as self._exits:
            return super().dispatch(request, *args, **kwargs)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if int(request.META.get("CONTENT_LENGTH") or 0) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            raise RequestDataTooBig

    @property
    def caller(self) -> Caller | Operator:
        return cast(Caller | Operator, self.request.auth)

    @property
    def actor(self) -> Actor:
        return self.caller.actor

    def body(self) -> Any:
        return self.request.data

    def require(self, roles: Collection[str]) -> None:
        if self.caller.role not in roles:
            raise PermissionDenied(f"This needs a key with the role {' or '.join(sorted(roles))}.")

    def page(
        self,
        rows: QuerySet[Any],
        shape: type[Serializer],
        *,
        limit: int,
        cursor: str | None = None,
        order: tuple[str, ...] = ("-created_at", "id"),
        load: Callable[[list[Any]], list[Any]] = list,
    ) -> Response:
        """One page of a list, given a `PageQuery`'s values. The paginator reads the cursor."""
        paginator = CursorPagination()
        paginator.ordering, paginator.page_size = order, limit
        paginator.offset_cutoff = 10**9  # A whole import can share one timestamp.
        try:
            page = paginator.paginate_queryset(rows, self.request)
        except (NotFound, ValueError, DjangoValidationError, DataError):
            raise ValidationError({"cursor": "Use the cursor as `next` gives it."}) from None
        return Response(
            {
                "results": [dump(shape, row) for row in load(page or [])],
                "next": paginator.get_next_link(),
            }
        )


class TenantView(KeyView):
    """Runs in the scope of the key's tenant."""

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self._exits.enter_context(tenant_scope(self.caller.tenant))

    @property
    def caller(self) -> Caller:
        return cast(Caller, self.request.auth)


class OperatorView(KeyView):
    """Starts in no tenant's scope."""

    authentication_classes = [OperatorAuthentication]

    def enter(self, tenant_id: UUID) -> Tenant:
        """Be in this tenant's scope for the rest of the request."""
        tenant = Tenant.objects.get(id=tenant_id)
        self._exits.enter_context(tenant_scope(tenant))
        return tenant
