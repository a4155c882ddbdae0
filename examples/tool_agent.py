"""An agent whose model decides for itself when to search, remember and forget.

JIDE_KEY=… OPENAI_API_KEY=… MODEL=… python examples/tool_agent.py USER
"""

import os
import sys

import httpx2
from openai import OpenAI

MAX_STEPS = 5

jide = httpx2.Client(
    base_url=os.environ.get("JIDE_URL", "http://127.0.0.1:8000") + "/api/v1",
    headers={"Authorization": f"Bearer {os.environ['JIDE_KEY']}"},
)
model = OpenAI()
tools = jide.get("/tools").raise_for_status().json()["results"]
history = [{"role": "system", "content": "You are a shop's support assistant. Use your memory."}]

for line in sys.stdin:
    history.append({"role": "user", "content": line.strip()})
    for _ in range(MAX_STEPS):
        completion = model.chat.completions.create(
            model=os.environ["MODEL"], messages=history, tools=tools
        )
        answer = completion.choices[0].message
        history.append(answer.model_dump(exclude_none=True))
        if not answer.tool_calls:
            print(answer.content)
            break
        for call in answer.tool_calls:
            body = {"user_id": sys.argv[1], "tool_call": call.model_dump()}
            history.append(jide.post("/tools/call", json=body).raise_for_status().json())
