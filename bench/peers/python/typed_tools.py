"""The ordinary inputs' tools as Python types. It is apart from bench.py so that `cold` imports no pydantic for it."""

import datetime
from typing import Literal

from bench import W, count
from pydantic import BaseModel, Field


class Item(BaseModel):
    sku: str = Field(min_length=3)
    quantity: int = Field(ge=1)
    price: float = Field(gt=0)
    tags: list[str] = []
    note: str | None = None


class Order(BaseModel):
    postcode: str = Field(pattern=W.pattern)
    country: Literal["US", "DE"]
    due: datetime.date
    items: list[Item]


async def place(order: Order) -> str:
    """Place an order."""
    assert len(order.items) == W.items
    count.tool_calls += 1
    return "1"


async def search(
    query: str, limit: int = 10, sort: Literal["date", "score"] = "score", tags: list[str] | None = None
) -> str:
    """Search the orders."""
    raise NotImplementedError
