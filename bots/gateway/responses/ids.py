"""The ids of responses and their items. Each says where in the log its reply stands.

So a response needs no row of its own, and goes when its session does.
"""

import re
import secrets
from typing import NamedTuple
from uuid import UUID

from bots.gateway.turn import OpenTurn
from conversations.models import Message, Session
from conversations.reading import Reader
from conversations.turns import Body
from tenants.people import id_of, ids_of

_ID = re.compile(r"[a-z]+_([0-9a-f]{32})([0-9a-f]{8})([0-9a-f]{8})([0-9a-f]{8})(?:_\d+)?")


class Place(NamedTuple):
    session_id: UUID
    after: int  # The position of the last message before the reply.
    asker: str  # Which of a customer's ids asked: the first digits of its key in `ids_of`.
    salt: str

    @classmethod
    def of(cls, name: str) -> "Place | None":
        """None if this is no id of a stored response, or of one of its items."""
        found = _ID.fullmatch(name)
        return cls(UUID(found[1]), int(found[2], 16), found[3], found[4]) if found else None

    def session(self, user_id: str | None) -> Session | None:
        sessions = Session.objects.select_related("end_user").filter(id=self.session_id)
        return (sessions.filter(end_user=id_of(user_id)) if user_id else sessions).first()

    def asked_under(self, session: Session) -> str | None:
        """None if a link was undone, and the session is no longer that id's."""
        ids = ids_of(session.end_user).items()
        return next((user_id for key, user_id in ids if key.hex.startswith(self.asker)), None)

    def reply(self, session: Session) -> Body | None:
        """As it was said. None if it is gone, or if any of it may no longer be told."""
        later = Message.objects.filter(session=session, position__gt=self.after, role="assistant")
        if session.end_user.on_hold or not (reply := later.order_by("position").first()):
            return None
        told = Reader(session.end_user_id).messages([reply.id]).get(reply.id)
        return reply.body if told and told.body == reply.body else None


def new_id(turn: OpenTurn | None) -> str:
    """What follows `resp_`, `msg_` and the like."""
    if not turn:
        return secrets.token_hex(16)
    session = turn.session
    asker = (session.opened_as or session.end_user_id).hex[:8]
    return f"{session.id.hex}{session.last_position:08x}{asker}{secrets.token_hex(4)}"
