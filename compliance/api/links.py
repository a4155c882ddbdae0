"""Linking a customer's ids."""

from rest_framework import serializers
from rest_framework.response import Response

from compliance.api.shapes import Person
from compliance.linking import link_ids, unlink_id
from tenants.api.base import ADMINS, ADMINS_OR_COMPLIANCE, BOTS, TenantView, route
from tenants.api.fields import ExternalId
from tenants.models import EndUser
from tenants.people import ids_of, named


class NewLink(Person):
    into = ExternalId(help_text="The customer's lasting id, such as that of their account.")


class CustomerIds(serializers.Serializer):
    user_id = serializers.CharField(help_text="The main id, by which replies name the customer.")
    linked_ids = serializers.ListField(child=serializers.CharField(), help_text="Their others.")


def _show(end_user: EndUser) -> Response:
    others = [each for each in ids_of(end_user).values() if each != end_user.external_id]
    return Response({"user_id": end_user.external_id, "linked_ids": others})


class LinkView(TenantView):
    @route(BOTS, body=NewLink, replies={200: CustomerIds})
    def post(self, user_id: str, into: str) -> Response:
        """Make two ids one customer, as when a visitor signs in. Safe to repeat."""
        return _show(link_ids(user_id, into=into, actor=self.actor))


class UnlinkView(TenantView):
    @route(ADMINS, body=Person, replies={200: CustomerIds})
    def post(self, user_id: str) -> Response:
        """Undo an id's link. It gets back what came under it, and what was learnt from that."""
        return _show(unlink_id(user_id, actor=self.actor))


class IdsView(TenantView):
    @route(ADMINS_OR_COMPLIANCE, query=Person, replies={200: CustomerIds})
    def get(self, user_id: str) -> Response:
        """List the ids of the customer who has this one."""
        return _show(named(user_id).get())
