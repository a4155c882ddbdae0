"""Triples, aliases and graph search."""

from typing import Any, TypeVar
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from rest_framework.response import Response

from memory.api import graph_shapes as shapes
from memory.graph import actions
from memory.graph.names import entity_key
from memory.graph.walk import find_paths
from memory.models import Alias, Triple
from tenants.api.base import ADMINS, BOTS, TenantView, route
from tenants.holds import HELD, readable_end_user_id
from tenants.models import EndUser
from tenants.people import claim_end_user, id_of

Row = TypeVar("Row", Triple, Alias)


class GraphView(TenantView):
    """Bots write a customer's rows, and only admins the tenant's."""

    def claim_owner(self, user_id: str | None) -> EndUser | None:
        if user_id is None:
            self.require(ADMINS)
            return None
        return claim_end_user(user_id)

    def writable(self, rows: QuerySet[Row], id: UUID) -> Row:
        row = _readable(rows).get(id=id)
        if row.end_user_id is None:
            self.require(ADMINS)
        return row


class TriplesView(GraphView):
    @route(BOTS, query=shapes.TripleQuery, page_of=shapes.TripleOutput)
    def get(
        self, user_id: str | None, entity: str = "", memory_id: UUID | None = None, **paging: Any
    ) -> Response:
        """List the triples that hold now, of one customer or of the tenant."""
        triples = _owned_by(user_id, _live_triples())
        if key := entity_key(entity):
            triples = triples.filter(Q(subject_key=key) | Q(object_key=key))
        if memory_id:
            triples = triples.filter(memory=memory_id)
        return self.page(triples, shapes.TripleOutput, **paging)

    @route(BOTS, body=shapes.TripleInput, replies=dict.fromkeys([200, 201], shapes.TripleOutput))
    def post(self, user_id: str | None, **statement: str) -> Response:
        """Add a triple. A repeat answers 200 with the one that is already there."""
        with transaction.atomic():
            owner = self.claim_owner(user_id)
            triple, created = actions.add_triple(owner, **statement, actor=self.actor)
            return Response(shapes.TripleOutput(triple).data, 201 if created else 200)


class TripleView(GraphView):
    @route(BOTS, replies={200: shapes.TripleOutput})
    def get(self, id: UUID) -> Response:
        """Read a triple."""
        return Response(shapes.TripleOutput(_readable(_live_triples()).get(id=id)).data)

    @route(BOTS, body=shapes.TripleChanges, replies={200: shapes.TripleOutput})
    def patch(self, id: UUID, **changes: str) -> Response:
        """Correct the parts that are given."""
        triple = self.writable(_live_triples(), id)
        corrected = actions.correct_triple(triple, **changes, actor=self.actor)
        return Response(shapes.TripleOutput(corrected).data)

    @route(BOTS, replies={204: None})
    def delete(self, id: UUID) -> Response:
        """Delete a triple. Its memory, if it has one, stays."""
        actions.delete_triple(self.writable(Triple.objects.all(), id), actor=self.actor)
        return Response(status=204)


class AliasesView(GraphView):
    @route(BOTS, query=shapes.OwnedPageQuery, page_of=shapes.AliasOutput)
    def get(self, user_id: str | None, **paging: Any) -> Response:
        """List the aliases of one customer or of the tenant."""
        return self.page(_owned_by(user_id, Alias.objects.all()), shapes.AliasOutput, **paging)

    @route(BOTS, body=shapes.AliasInput, replies=dict.fromkeys([200, 201], shapes.AliasOutput))
    def post(self, user_id: str | None, alias: str, entity: str) -> Response:
        """Give an entity another name, in queries and in triples."""
        with transaction.atomic():
            owner = self.claim_owner(user_id)
            row, created = actions.add_alias(owner, alias, entity, actor=self.actor)
            return Response(shapes.AliasOutput(row).data, 201 if created else 200)


class AliasView(GraphView):
    @route(BOTS, replies={204: None})
    def delete(self, id: UUID) -> Response:
        """Delete an alias, which parts the two names again."""
        actions.delete_alias(self.writable(Alias.objects.all(), id), actor=self.actor)
        return Response(status=204)


class GraphSearchView(TenantView):
    @route(BOTS, body=shapes.GraphQuery, replies={200: shapes.PathsOutput})
    def post(self, user_id: str | None, query: str, max_hops: int, limit: int) -> Response:
        """Find the chains of triples that answer a query, best first."""
        end_user_id = None if user_id is None else readable_end_user_id(user_id)
        paths = find_paths(query, end_user_id, max_hops, limit)
        return Response(shapes.PathsOutput({"paths": paths}).data)


def _live_triples() -> QuerySet[Triple]:
    return Triple.objects.filter(Triple.alive())


def _readable(rows: QuerySet[Row]) -> QuerySet[Row]:
    return rows.exclude(HELD).select_related("end_user")


def _owned_by(user_id: str | None, rows: QuerySet[Row]) -> QuerySet[Row]:
    owner = Q(end_user=None) if user_id is None else Q(end_user=id_of(user_id))
    return _readable(rows).filter(owner)
