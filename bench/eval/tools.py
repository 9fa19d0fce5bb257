"""The tools of the tasks: plain functions, from which each library makes its own schemas."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from praxo import ToolError

WEATHER = {"Oslo": (4, "snow"), "Lima": (23, "fog"), "Cairo": (31, "sun")}
CUSTOMERS = {"ann@example.com": 417, "bo@example.com": 652}
ORDERS = {417: "K-2291", 652: "K-8840"}
STATUSES = {"K-2291": "shipped", "K-8840": "cancelled"}
FILES = {"todo.txt": "Water the ferns.", "code.txt": "The door code is 7391.", "start.txt": "See code.txt."}


@dataclass
class Address:
    street: str
    city: str


def add(a: int, b: int) -> int:
    """Add two integers."""
    return a + b


def multiply(a: int, b: int) -> int:
    """Multiply two integers."""
    return a * b


def get_weather(city: str) -> str:
    """Get the current weather in a city."""
    if city not in WEATHER:
        raise ToolError(f"Unknown city. The known cities are {', '.join(WEATHER)}.")
    return "{} degrees Celsius, {}".format(*WEATHER[city])


def find_customer(email: str) -> dict[str, int]:
    """Find a customer's id by email address."""
    if email not in CUSTOMERS:
        raise ToolError("No customer has that address.")
    return {"customer_id": CUSTOMERS[email]}


def latest_order(customer_id: int) -> dict[str, str]:
    """Get the id of a customer's latest order."""
    if customer_id not in ORDERS:
        raise ToolError("No customer has that id.")
    return {"order_id": ORDERS[customer_id]}


def order_status(order_id: str) -> str:
    """Get the status of an order."""
    if order_id not in STATUSES:
        raise ToolError(f"No such order. Order ids start with K-: try K-{order_id[-4:]}.")
    return STATUSES[order_id]


def read_file(name: str) -> str:
    """Read a text file."""
    if name not in FILES:
        raise ToolError(f"No such file. The files are {', '.join(FILES)}.")
    return FILES[name]


def set_light(room: str, on: bool) -> str:
    """Turn the light in a room on or off."""
    return f"The light is {'on' if on else 'off'}."


def set_heating(degrees: float, mode: Literal["eco", "comfort", "away"]) -> str:
    """Set the heating's temperature and mode."""
    return "The heating is set."


def book_table(day: date, guests: int = 2, note: str | None = None) -> str:
    """Book a restaurant table.

    Args:
        day: The date of the booking.
        guests: How many people come.
        note: A wish for the restaurant.
    """
    return "Booked. The reference is R58."


def send_parcel(to: Address) -> str:
    """Send a parcel to an address."""
    return "Sent. The tracking code is P904."


def total(numbers: list[int]) -> int:
    """Add up a list of integers."""
    return sum(numbers)


def add_to_cart(items: list[str]) -> str:
    """Put items in the shopping cart."""
    return f"The cart has {len(items)} items."


def list_rooms() -> list[str]:
    """List the free meeting rooms."""
    return ["Birch", "Maple"]
