"""An agent with one tool, on any chat-completions server.

PRAXO_BASE_URL=http://127.0.0.1:8080/v1 python examples/add.py
"""

import os

import praxo


@praxo.tool
def add(a: int, b: int) -> int:
    """Add two integers."""
    print(f"add({a}, {b})")
    return a + b


model = {"provider": "openai", "name": "qwen3", "baseUrl": os.environ["PRAXO_BASE_URL"]}
agent = praxo.Agent(model, tools=[add], max_steps=12)
print(agent.run("What is 2 + 3?").output)
