"""Bots that keep their own account of what Jide acknowledged, and hold every reply to it."""

import random
import re
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

from tests.support.live import eventually

USERS_A_CLIENT = 4  # Ids, of which each pair may be one customer.


def markers(value):
    """Each names its tenant, its customer and its number, as in `north_a1_17`."""
    return set(re.findall(r"\b[a-z]+_[a-z]\d_\d+\b", str(value)))


def owner_of(marker):
    return marker.rpartition("_")[0]


def number_of(marker):
    return int(marker.rpartition("_")[2])


class Client:
    """Writes, reads and erases for its own few customers, whose ids the other tenant uses too.

    Each customer also has a visitor's id, which is linked to theirs and unlinked again.
    """

    def __init__(self, live, tenant, name, keys, seed):
        self.live, self.tenant = live, tenant
        self.bot, self.officer, self.admin = keys
        self.users = [f"{name}{number}" for number in range(USERS_A_CLIENT)]
        half = USERS_A_CLIENT // 2
        self.accounts = dict(zip(self.users[half:], self.users[:half], strict=True))  # By visitor.
        self.linked = {}
        self.random = random.Random(f"{seed} {tenant} {name}")
        self.kept = defaultdict(list)
        self.erased = set()
        self.requests = []
        self.acting = threading.Lock()  # Whoever holds it has paused this client.
        self.written = self.reads = self.retries = self.links = self.unlinks = 0

    def run(self, stop):
        with self.acting:
            self.write(self.users[0])
            self.write(self.users[-1])
            self.link_or_unlink(self.users[-1])
            self.erase(self.users[0])
            self.link_or_unlink(self.users[-1])
        while not stop.wait(self.random.uniform(0, 0.4)):
            acts = [self.write, self.read, self.link_or_unlink, self.erase]
            [act] = self.random.choices(acts, [12, 8, 3, 1])
            with self.acting:
                act(self.random.choice(self.users))

    def write(self, user):
        numbers = range(self.written, self.written + self.random.randint(1, 3))
        new = [f"{self.tenant}_{user}_{number}" for number in numbers]
        messages = [{"role": "user", "id": each, "content": f"I own {each}."} for each in new]
        self.call("messages", {"user_id": user, "session_id": "chat", "messages": messages})
        self.written += len(new)
        self.kept[user] += new

    def read(self, user):
        kept = self.said_by(user)
        question = {"user_id": user, "query": f"Do I own {' '.join(kept[-1:])}?"}
        found = markers(self.call("search", question | {"limit": 20}))
        recalled = markers(self.call("context", question | {"session_id": "later"}))
        strays = (found | recalled) - set(kept)
        assert not strays, f"{user} was told {strays}. Of those, {strays & self.erased} are erased."
        assert set(kept[-1:]) <= found, "The latest message was not found."
        self.reads += 1

    def erase(self, user):
        self.call(f"{self._file_request(user)}/approve", {}, key=self.officer)
        self._forget(user)

    def link_while_erasing(self, visitor):
        """Both at once. Returns the route of the request."""
        account = self.accounts[visitor]
        self.write(account)  # Or an erasure of it that is still under way would answer the request.
        route = self._file_request(account)
        with ThreadPoolExecutor(1) as pool:
            erasure = pool.submit(self.call, f"{route}/approve", {}, key=self.officer)
            time.sleep(self.random.uniform(0, 0.01))
            self.call("customers/link", {"user_id": visitor, "into": account})
        erasure.result()
        return route

    def learn_outcome(self, visitor, route):
        """The receipt tells whether the link came before the erasure."""
        account = self.accounts[visitor]
        receipt = eventually(lambda: self.call(route, key=self.officer)["receipt"])
        if receipt["counts"]["linked_ids"]:
            self._forget(visitor)
            self._forget(account)
        else:
            self._forget(account)
            self.linked[visitor] = account

    def _file_request(self, user):
        request = self.call("deletion-requests", {"user_id": user})
        self.requests.append(f"deletion-requests/{request['id']}")
        return self.requests[-1]

    def _forget(self, user):
        for each in self.ids_of(user):
            self.erased.update(self.kept.pop(each, []))
            self.linked.pop(each, None)

    def link_or_unlink(self, user):
        visitor, account = next(pair for pair in self.accounts.items() if user in pair)
        if self.linked.pop(visitor, None):
            # If the reply to the first try was lost, the second finds it done.
            self.call("customers/unlink", {"user_id": visitor}, key=self.admin, done_already=409)
            self.unlinks += 1
        else:
            self.call("customers/link", {"user_id": visitor, "into": account})
            self.linked[visitor] = account
            self.links += 1

    def ids_of(self, user):
        return next((pair for pair in self.linked.items() if user in pair), (user,))

    def said_by(self, user):
        """What is kept under either of a customer's ids, in order."""
        return sorted((m for each in self.ids_of(user) for m in self.kept[each]), key=number_of)

    def stored(self, user):
        """The markers in a customer's raw log, in order."""
        found, route = [], self.said_by(user) and f"messages?user_id={user}&session_id=chat"
        while route:
            page = self.call(route)
            found += [message["message_id"] for message in page["results"]]
            route = page["next"] and page["next"].partition("/api/v1/")[2]
        return found

    def go_back_to(self, written):
        """After a restore: all that was acknowledged before its backup began must be there."""
        for user in self.users:
            said, route = self.kept[user], f"sessions?user_id={user}"
            has_sessions = self.call(route)["results"]
            assert self.said_by(user) or not has_sessions, "An erased customer is back."
            log = self.stored(user) if has_sessions else []
            came_under = [owner_of(marker).partition("_")[2] for marker in log]
            assert {*came_under} <= {*self.ids_of(user)}, "A link that was undone is back."
            stored = [marker for marker, id in zip(log, came_under, strict=True) if id == user]
            assert stored == said[: len(stored)], "An erased message is back, or one is missing."
            assert all(number_of(each) >= written for each in said[len(stored) :]), "One is lost."
            said[:] = stored

    def call(self, route, body=None, key=None, done_already=None):
        """Repeat a request until it is answered, as a bot would. Only 503 is a fair refusal."""
        before = self.retries

        def attempt():
            try:
                status, reply = self.live.call(key or self.bot, route, body)
            except (OSError, HTTPException):
                status, reply = 503, None
            if status == 503:
                self.retries += 1
                time.sleep(0.2)
                return None
            assert status < 300 or (status == done_already and self.retries > before), (
                route,
                status,
                reply,
            )
            return reply

        return eventually(attempt)
