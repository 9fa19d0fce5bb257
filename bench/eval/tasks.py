"""The 30 tasks and their check. They are model-written, and were fixed before any model ran them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import tools

Tool = Callable[..., Any]
Call = tuple[str, dict[str, Any]]


@dataclass(frozen=True)
class Task:
    name: str
    tools: Sequence[Tool]
    prompt: str
    calls: Sequence[Call]
    """Calls that must have run without an error, with at least these arguments. If empty, no call may succeed."""
    answer: object = ""
    """Words that the answer must all have, or the dataclass value that it must be."""

    @property
    def output_type(self) -> type | None:
        return None if isinstance(self.answer, str) else type(self.answer)

    def fault(self, calls: Sequence[Call], output: object) -> str | None:
        """Says why a run that made these calls and gave this output has not solved the task."""
        if calls and not self.calls:
            return "called a tool without need"
        for name, wanted in self.calls:
            if not any(ran == name and all(alike(got[key], wanted[key]) for key in wanted) for ran, got in calls):
                return f"no call {name}({wanted})"
        if isinstance(self.answer, str):
            text = re.sub(r"(?<=\d),(?=\d{3})", "", str(output))
            right = all(re.search(rf"\b{re.escape(word)}\b", text, re.IGNORECASE) for word in self.answer.split())
        else:
            right = alike(output, self.answer)
        return None if right else f"wrong answer {output!r}"


def alike(got: object, wanted: object) -> bool:
    return got == wanted or repr(got).lower() == repr(wanted).lower()


@dataclass
class Person:
    name: str
    age: int


@dataclass
class Colours:
    colours: list[str]


@dataclass
class Forecast:
    city: str
    celsius: int


@dataclass
class Product:
    product: int


def call(tool: Tool, **arguments: object) -> Call:
    return tool.__name__, arguments


MATHS: list[Tool] = [tools.add, tools.multiply]
WEATHER: list[Tool] = [tools.get_weather]
SHOP: list[Tool] = [tools.find_customer, tools.latest_order, tools.order_status]
FILES: list[Tool] = [tools.read_file]
HOME: list[Tool] = [tools.set_light, tools.set_heating]
TABLE: list[Tool] = [tools.book_table]

# fmt: off
TASKS = [
    Task("one-add", MATHS, "What is 4817 + 2695?", [call(tools.add)], "7512"),
    Task("one-multiply", MATHS, "What is 347 times 29?", [call(tools.multiply)], "10063"),
    Task("one-weather", WEATHER, "How warm is it in Lima?", [call(tools.get_weather, city="Lima")], "23"),
    Task("one-file", FILES, "What does todo.txt say?", [call(tools.read_file, name="todo.txt")], "ferns"),
    Task("one-status", SHOP, "What is the status of order K-8840?", [call(tools.order_status)], "cancelled"),

    Task("several-cities", WEATHER, "What is the temperature in Oslo and in Cairo?",
         [call(tools.get_weather, city="Oslo"), call(tools.get_weather, city="Cairo")], "4 31"),
    Task("several-sums", MATHS, "Work out 613 + 289, and also 73 times 41.",
         [call(tools.add), call(tools.multiply)], "902 2993"),
    Task("several-lights", HOME, "Turn the kitchen light on and the garage light off.",
         [call(tools.set_light, room="kitchen", on=True), call(tools.set_light, room="garage", on=False)]),

    Task("chain-maths", MATHS, "Add 128 and 249, then multiply the sum by 17.",
         [call(tools.add), call(tools.multiply)], "6409"),
    Task("chain-order", SHOP, "What is the id of the latest order of ann@example.com?",
         [call(tools.find_customer), call(tools.latest_order, customer_id=417)], "K-2291"),
    Task("chain-status", SHOP, "What is the status of the latest order of customer 652?",
         [call(tools.latest_order, customer_id=652), call(tools.order_status)], "cancelled"),
    Task("chain-files", FILES, "Read start.txt, then read the file that it names, and tell me the door code.",
         [call(tools.read_file, name="start.txt"), call(tools.read_file, name="code.txt")], "7391"),

    Task("typed-boolean", HOME, "Switch off the light in the bedroom.",
         [call(tools.set_light, room="bedroom", on=False)]),
    Task("typed-enum", HOME, "Set the heating to 19.5 degrees in eco mode.",
         [call(tools.set_heating, degrees=19.5, mode="eco")]),
    Task("typed-object", [tools.send_parcel], "Send a parcel to 12 Mill Lane in Leeds, and give me the tracking code.",
         [call(tools.send_parcel, to=tools.Address("12 Mill Lane", "Leeds"))], "P904"),

    Task("optional-absent", TABLE, "Book a table for 14 March 2031, and give me the reference.",
         [call(tools.book_table, day=date(2031, 3, 14), guests=2)], "R58"),
    Task("optional-given", TABLE, "Book a table for 6 people on 2031-07-02 with the note 'window seat'.",
         [call(tools.book_table, day=date(2031, 7, 2), guests=6, note="window seat")]),

    Task("list-numbers", [tools.total], "What is the total of 118, 74, 903 and 56?",
         [call(tools.total, numbers=[118, 74, 903, 56])], "1151"),
    Task("list-strings", [tools.add_to_cart], "Put milk, rice and soap in my cart.",
         [call(tools.add_to_cart, items=["milk", "rice", "soap"])]),
    Task("list-result", [tools.list_rooms], "Which meeting rooms are free?", [call(tools.list_rooms)], "Birch Maple"),

    Task("error-file", FILES, "What is in my to-do file, todo.md? If the name is wrong, try the nearest one.",
         [call(tools.read_file, name="todo.txt")], "ferns"),
    Task("error-order", SHOP, "What is the status of order 2291?",
         [call(tools.order_status, order_id="K-2291")], "shipped"),
    Task("error-city", WEATHER, "How warm is it in Giza? If Giza is unknown, use Cairo.",
         [call(tools.get_weather, city="Cairo")], "31"),

    Task("none-capital", MATHS, "What is the capital of France?", [], "Paris"),
    Task("none-translate", WEATHER, "What is the Spanish word for cat?", [], "gato"),
    Task("none-recall", FILES, "My name is Imke. What is my name?", [], "Imke"),

    Task("structured-person", [], "Extract the person: Tomas is 43 years old.", [], Person("Tomas", 43)),
    Task("structured-list", [], "List the colours in: a red hat, a blue coat and green boots.", [],
         Colours(["red", "blue", "green"])),
    Task("structured-weather", WEATHER, "How warm is it in Cairo?",
         [call(tools.get_weather, city="Cairo")], Forecast("Cairo", 31)),
    Task("structured-product", MATHS, "What is 86 times 57?", [call(tools.multiply)], Product(4902)),
]
# fmt: on
