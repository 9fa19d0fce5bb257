"""A refund desk. Small refunds are paid at once; large ones wait in the store until a person decides.

    python refund_desk.py request ORDER AMOUNT
    python refund_desk.py approve RUN_ID PENDING_ID     (or reject; in any process, at any time)

It works offline. Set PRAXO_MODEL to "provider:name" to use a real model.
"""

import json
import os
import sys
from typing import Annotated

import praxo


@praxo.tool
def refund(order: str, amount: Annotated[int, {"minimum": 1}], context: praxo.Context[None]) -> str:
    """Pay money back to a customer.

    Args:
        order: The order's number.
        amount: Whole euros.
    """
    with open("ledger.txt", "a") as ledger:
        print(order, amount, context.idempotency_key, file=ledger)
    return f"Refunded {amount} for order {order}."


def clerk(request: praxo.Request) -> object:
    """Stand in for a model: call the tool as the prompt says, then repeat its result."""
    last = request.new_messages[-1]
    if last.role == "tool":
        return "The refund was not made." if last.is_error else json.loads(last.content)
    _, amount, _, _, order = last.content.split()
    return {"toolCalls": [{"name": "refund", "arguments": {"order": order, "amount": int(amount)}}]}


desk = praxo.Agent(
    os.environ.get("PRAXO_MODEL") or clerk,
    tools=[refund],
    system_prompt="You handle refunds.",
    policy=[{"effect": "allow", "tool": "refund"}, {"effect": "ask", "tool": "refund", "when": "args.amount > 100"}],
    on_tool_error="report",
    store="sqlite:refunds.db",
)

try:
    match sys.argv[1:]:
        case ["request", order, amount]:
            print(desk.run(f"Refund {amount} for order {order}").output)
        case ["approve" | "reject" as decision, run_id, pending_id]:
            print(desk.resume(run_id, {pending_id: {"decision": decision, "by": "the desk's operator"}}).output)
        case _:
            sys.exit(__doc__)
except praxo.Paused as paused:
    for call in paused.pending:
        print(f"{call.name} {call.arguments} waits: approve {paused.run_id} {call.id}")
except praxo.Error as error:
    sys.exit(str(error))
