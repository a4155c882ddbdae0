from hypothesis import given, settings
from hypothesis import strategies as st

from bots.gateway.alignment import Key, align


def key(role, text="", *calls):
    return Key(role, text, calls, "")


@settings(max_examples=300)
@given(
    st.lists(
        st.tuples(st.sampled_from(["ask", "edit", "regenerate"]), st.booleans(), st.booleans()),
        max_size=8,
    ),
    st.booleans(),
)
def test_the_log_follows_a_client_through_edits_retries_and_tools(steps, keeps_old_calls):
    logged, chat = [], []

    def send(retried):
        start = max(n for n, each in enumerate(chat) if each.role == "user")
        sent = [k for n, k in enumerate(chat) if keeps_old_calls or n > start or not k.calls]
        for _ in range(1 + retried):
            known, kept = align(logged, sent)
            assert set(sent[known:]).isdisjoint(logged)
            logged[kept:] = sent[known:]
        assert logged == chat

    for number, (action, uses_tools, retried) in enumerate(steps):
        asked = [n for n, each in enumerate(chat) if each.role == "user"]
        if action == "ask" or len(asked) < 2:  # A first turn has no history to show a change.
            chat.append(key("user", f"question {number}"))
        else:
            del chat[asked[-1] + 1 :]
            if action == "edit":
                chat[-1] = key("user", f"edit {number}")
        send(retried)
        if uses_tools:
            ids = f"a{number}", f"b{number}"
            logged.append(key("assistant", "", *ids))
            chat += [logged[-1], *(key("tool", "ok", each) for each in ids)]
            send(retried)
        chat.append(key("assistant", "Done."))
        logged.append(chat[-1])
