"""A conversation through the gateway with a real server. docs/memory.md says how to start one."""

import os

import openai
import pytest

from tests.support.live import Live

URL = os.environ.get("REAL_MODEL_URL")
pytestmark = pytest.mark.skipif(not URL, reason="Set REAL_MODEL_URL to use a real model.")

PROMPT = {"role": "system", "content": "You are a gym's assistant. Answer in one short sentence."}
QUESTION = "What is my locker number?"


def test_a_fact_from_one_session_reaches_the_answer_in_another():
    settings = {
        "JIDE_LLM_BASE_URL": URL,
        "JIDE_LLM_MODEL": os.environ.get("REAL_MODEL", "local"),
        "JIDE_LLM_API_KEY": os.environ.get("REAL_MODEL_KEY", ""),
        "JIDE_LLM_TIMEOUT": "600",
        "JIDE_EXTRACT_IDLE_SECONDS": "3600",  # Spares a slow model the extractions.
    }
    with Live(**settings) as live:
        key = live.key()
        client = openai.OpenAI(base_url=f"{live.url}/api/v1", api_key=key, max_retries=0)

        def ask(user_id, session_id, words, **options):
            return client.chat.completions.create(
                model="any",
                messages=[PROMPT, {"role": "user", "content": words}],
                max_tokens=20,
                temperature=0,
                extra_body={"user_id": user_id, "session_id": session_id},
                **options,
            )

        first = ask("mei", "monday", "My locker number is KX-4471.").choices[0].message.content
        live.settle(key)
        chunks = ask("mei", "friday", QUESTION, stream=True)
        answer = "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)
        to_stranger = ask("omar", "friday", QUESTION).choices[0].message.content
        _, log = live.call(key, "messages?user_id=mei&session_id=friday")

    print(first, answer, to_stranger, sep="\n")
    assert "4471" in answer
    assert "4471" not in to_stranger
    assert [message["content"] for message in log["results"]] == [QUESTION, answer]
