"""The tools that a model may call, defined once for function calling and for MCP.

Each class is a tool's arguments, and its docstring is what the model reads. None has a user among
them: the customer comes from the caller's request, so a model cannot reach anyone else.
"""

import json
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple
from uuid import UUID

import pydantic
from django.core.exceptions import ValidationError
from pydantic import Field, StringConstraints

from conversations.reading import Reader
from language.secrets import has_secret
from memory.graph.paths import Path
from memory.graph.walk import find_paths
from memory.lifecycle import archive
from memory.models import Memory
from memory.writing import write_memory
from recall.profile import PROFILE_TOKENS, write_profile
from recall.results import Result
from recall.search import Search, search
from search.models import Source
from tenants.audit import Actor
from tenants.errors import Refused
from tenants.holds import HELD, readable_end_user_id
from tenants.people import id_of
from tenants.scope import current_tenant
from tenants.text import storable

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
Name = Annotated[str, StringConstraints(max_length=255)]


class Arguments(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _clean(cls, given: Any) -> Any:
        """Models write null for an argument that they do not want to give."""
        if not isinstance(given, dict):
            return given
        return {name: storable(value) for name, value in given.items() if value is not None}


class GetProfile(Arguments):
    """Get this customer's standing rules, lasting facts, open tasks and recent conversations."""


class SearchUserMemory(Arguments):
    """Search what this customer said before, and what is remembered about them."""

    query: Words
    limit: int = Field(5, ge=1, le=20)


class SearchDocumentKnowledge(Arguments):
    """Search the company's documents, such as manuals and policies."""

    query: Words
    collection: Name | None = None
    limit: int = Field(3, ge=1, le=20)


class SearchGraph(Arguments):
    """Follow chains of facts from the people, products or projects that the query names."""

    query: Words
    max_hops: int = Field(3, ge=1, le=4)


class Remember(Arguments):
    """Keep a lasting fact about this customer, as one short sentence in their language."""

    content: Words
    type: Literal["preference", "constraint", "fact", "event", "task", "intent"] | None = None
    subject: Name | None = Field(None, description="What it is about, such as 'delivery address'.")
    replace: bool = Field(False, description="True if it replaces what is known of that subject.")


class Forget(Arguments):
    """Stop recalling one memory, when the customer asks or it is wrong."""

    memory_id: UUID = Field(description="As given by search_user_memory.")


def _search_user_memory(asked: SearchUserMemory, user_id: str, actor: Actor) -> Any:
    results, _ = search(Search(asked.query, user_id, limit=asked.limit))
    return {"results": [_recollection(result) for result in results]}


def _get_profile(asked: GetProfile, user_id: str, actor: Actor) -> Any:
    text, _ = write_profile(readable_end_user_id(user_id), PROFILE_TOKENS).within(PROFILE_TOKENS)
    return {"profile": text}


def _recollection(result: Result) -> dict[str, Any]:
    day = result.said_at.astimezone(current_tenant().zone).date()
    if result.hit.source == Source.MEMORIES:
        subject = {"subject": result.item.subject} if result.item.subject else {}
        return {"memory_id": result.hit.item_id, "date": day, **subject, "text": result.excerpt}
    said = {"said_by": result.item.role, "date": day, "text": result.excerpt}
    return said | ({"outdated": True} if result.is_outdated else {})


def _search_documents(asked: SearchDocumentKnowledge, user_id: str, actor: Actor) -> Any:
    results, _ = search(
        Search(
            asked.query,
            sources=[Source.DOCUMENTS],
            limit=asked.limit,
            collection=asked.collection or None,
        )
    )
    fields = ("title", "section", "page", "version", "content")
    return {"results": [{name: result.item[name] for name in fields} for result in results]}


def _search_graph(asked: SearchGraph, user_id: str, actor: Actor) -> Any:
    paths = find_paths(asked.query, readable_end_user_id(user_id), asked.max_hops)
    return {
        "paths": [each for each in map(Path.render, paths) if not Reader(None).unwanted.cover(each)]
    }


def _remember(asked: Remember, user_id: str, actor: Actor) -> Any:
    if has_secret(asked.content):
        raise Refused("Passwords and codes are never remembered.", "secret")
    memory, created = write_memory(user_id, actor=actor, **asked.model_dump(exclude_none=True))
    return {"memory_id": memory.id, "already_known": not created}


def _forget(asked: Forget, user_id: str, actor: Actor) -> Any:
    own = Memory.objects.filter(~HELD, end_user=id_of(user_id))
    if (memory := own.filter(id=asked.memory_id).first()) is None:
        raise Refused("This customer has no such memory.", "no_such_memory")
    return {"memory_id": memory.id, "status": archive(memory, actor=actor).status}


class Tool(NamedTuple):
    arguments: type[Arguments]
    run: Callable[[Any, str, Actor], Any]


TOOLS = {
    "search_user_memory": Tool(SearchUserMemory, _search_user_memory),
    "search_document_knowledge": Tool(SearchDocumentKnowledge, _search_documents),
    "search_graph": Tool(SearchGraph, _search_graph),
    "remember": Tool(Remember, _remember),
    "forget": Tool(Forget, _forget),
    "get_profile": Tool(GetProfile, _get_profile),
}


class Outcome(NamedTuple):
    content: str  # JSON, for the model to read.
    failed: bool


def definitions() -> list[dict[str, Any]]:
    """Each tool's name, description and parameters."""
    schemas = {name: tool.arguments.model_json_schema() for name, tool in TOOLS.items()}
    return [
        {"name": name, "description": schema.pop("description"), "parameters": schema}
        for name, schema in schemas.items()
    ]


def call_tool(name: str, arguments: str, *, user_id: str, actor: Actor) -> Outcome:
    """Run a call as the model wrote it. Its mistakes are told to it, so that it can try again."""
    try:
        if name not in TOOLS:
            raise Refused(f"There is no such tool. Use one of: {', '.join(TOOLS)}.", "no_such_tool")
        asked = TOOLS[name].arguments.model_validate_json(storable(arguments) or "{}")
        return Outcome(_json(TOOLS[name].run(asked, user_id, actor)), failed=False)
    except pydantic.ValidationError as error:
        faults = (": ".join(map(str, (*fault["loc"], fault["msg"]))) for fault in error.errors())
        reason = "; ".join(faults)
    except ValidationError as error:
        reason = " ".join(error.messages)
    except Refused as error:
        reason = str(error)
    return Outcome(_json({"error": reason}), failed=True)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
