"""The same bot through the gateway. Only the line that makes the client knows of Jide.

JIDE_KEY=… MODEL=… python examples/gateway_bot.py USER SESSION
"""

import os
import sys

from openai import OpenAI

model = OpenAI(
    base_url=os.environ.get("JIDE_URL", "http://127.0.0.1:8000") + "/api/v1",
    api_key=os.environ["JIDE_KEY"],
    default_headers={"X-User-Id": sys.argv[1], "X-Session-Id": sys.argv[2]},
)
history = [{"role": "system", "content": "You are a shop's support assistant. Be brief."}]

for line in sys.stdin:
    history.append({"role": "user", "content": line.strip()})
    answer = ""
    for chunk in model.chat.completions.create(
        model=os.environ["MODEL"], messages=history, stream=True
    ):
        words = "".join(choice.delta.content or "" for choice in chunk.choices)
        print(words, end="", flush=True)
        answer += words
    print()
    history.append({"role": "assistant", "content": answer})
