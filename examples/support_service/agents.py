"""A triage agent, the two specialists that it hands over to, and the rules that bind all three."""

import re
from typing import Annotated, Any

from shop import Customer, Order

import praxo

DAY_MS = 24 * 60 * 60 * 1000

POLICY = {
    "budgets": {
        # A sum, so that many small refunds need approval just as one large refund does.
        "refunds": {
            "tool": "refund",
            "add": "args.cents",
            "per": "session",
            "windowMs": 30 * DAY_MS,
            "max": 5_000,
            "effect": "ask",
            "reason": "more than 50.00 for this customer in 30 days",
            "hint": "Our staff have declined this refund. Tell the customer so.",
        },
        "spend": {"model": "*", "add": "cost", "per": "tenant", "windowMs": DAY_MS, "max": 20},
    }
}


def list_orders(context: praxo.Context[Customer]) -> list[Order]:
    """List the customer's orders."""
    return context.deps.orders()


@praxo.tool(idempotent=True)
def refund(order: str, cents: Annotated[int, {"minimum": 1}], context: praxo.Context[Customer]) -> str:
    """Pay money back to the customer.

    Args:
        order: The order's number.
        cents: The amount.
    """
    if not context.deps.refund(order, cents, context.idempotency_key):
        raise praxo.ToolError("The customer has no such order with that much left to refund.")
    return "paid"


def no_legal_matters(prompt: str, context: praxo.HookContext[Customer]) -> None:
    if re.search(r"\b(lawyer|lawsuit|legal action)\b", prompt, re.IGNORECASE):
        raise praxo.Blocked("Please write to our legal department about this.")


def make_desk(model: Any, store: Any) -> praxo.Agent[Customer, str]:
    billing = praxo.Agent(
        model,
        [list_orders, refund],
        name="billing",
        system_prompt="You handle orders, invoices and refunds. Look the order up before you refund it.",
    )
    technical = praxo.Agent(model, name="technical", system_prompt="You help with devices that do not work.")
    return praxo.Agent(
        model,
        [
            billing.as_tool(description="Hand over orders, invoices and refunds.", history=True, final=True),
            technical.as_tool(description="Hand over trouble with a device.", history=True, final=True),
        ],
        name="support",
        deps_type=Customer,
        system_prompt=lambda context: f"You are the front desk of {context.deps.tenant}. Hand over what you can.",
        on_prompt=no_legal_matters,
        policy=POLICY,
        store=store,
        approval_ttl_ms=3 * DAY_MS,
    )
