"""Schemathesis calls every route with generated input, valid and not, and checks each reply."""

import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode, checks
from schemathesis.specs.openapi import checks as openapi_checks

from tests.support.world import contents

CHECKS = [
    checks.not_a_server_error,
    openapi_checks.status_code_conformance,
    openapi_checks.content_type_conformance,
    openapi_checks.response_schema_conformance,
]


def test_the_schemas_examples_work(bot, model):
    paths = bot.client.get("/api/schema?format=json").json()["paths"]

    for route in ("memories", "search", "context", "chat/completions", "responses", "retrieval"):
        body = paths[f"/api/v1/{route}"]["post"]["requestBody"]["content"]["application/json"]
        assert bot.post(route, body["examples"]["Example"]["value"]).status_code in (200, 201)


@pytest.mark.parametrize("mode", GenerationMode, ids=lambda mode: mode.value)
def test_no_input_gives_a_500_or_a_reply_outside_the_schema(
    world, model, admin, officer, operator, other_tenant, mode
):
    schema = schemathesis.openapi.from_wsgi("/api/schema?format=json", WSGIHandler())
    ids = {
        table._meta.model_name: [str(row["id"]) for row in rows]
        for table, rows in contents().items()
    }
    real = {
        "memories": ids["memory"],
        "triples": ids["triple"],
        "aliases": ids["alias"],
        "documents": ids["document"],
        "deletion-requests": ids["deletionrequest"],
        "holds": ids["legalhold"],
        "webhooks": ids["webhook"],
        "tenants": [str(other_tenant.id)],
    }
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 50
    # Those that remove or hide the customer come last, so that the others' replies have rows.
    operations.sort(key=lambda op: op.method == "delete" or "hold" in op.path or "delet" in op.path)

    statuses = []
    for operation in operations:
        has_input = operation.body or operation.query or operation.path_parameters
        if mode is GenerationMode.POSITIVE or has_input:
            roles = operation.definition.raw["description"].rpartition("Roles: ")[2]
            key = {"compliance.": officer, "operator.": operator}.get(roles, admin).secret
            statuses.append(
                exercise(operation, mode, key, real.get(operation.path.split("/")[3], []))
            )

    # The calls were not all turned away at the door.
    expected = range(200, 300) if mode is GenerationMode.POSITIVE else [400]
    assert sum(not seen.isdisjoint(expected) for seen in statuses) > len(statuses) * 0.6


def exercise(operation, mode, key, ids):
    statuses = set()

    @settings(max_examples=15, phases=[Phase.generate])
    @given(operation.as_strategy(generation_mode=mode), st.booleans(), st.sampled_from(ids or [""]))
    def call(case, aimed, id):
        for fields in (case.body, case.query, case.path_parameters) if aimed else ():
            for name, value in {"user_id": "mei", "id": id}.items():
                if isinstance(fields, dict) and name in fields:
                    fields[name] = value
        reply = case.call_and_validate(headers={"Authorization": f"Bearer {key}"}, checks=CHECKS)
        statuses.add(reply.status_code)

    call()
    return statuses
