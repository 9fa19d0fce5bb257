"""Refuses an assignment that would change nothing."""

from typing import TYPE_CHECKING


class Sealed:
    """An object that reads its settings once, when it is made. Its own code sets them through `vars`.

    What the class defines can be replaced, as when a test patches a method, and so can a private name.
    """

    if not TYPE_CHECKING:  # a type checker takes a __setattr__ for leave to assign anything

        def __setattr__(self, name: str, value: object) -> None:
            if not name.startswith("_") and not hasattr(type(self), name):
                kind = type(self).__name__
                raise AttributeError(f"cannot assign to {kind}.{name}: it would have no effect. Make a new {kind}")
            object.__setattr__(self, name, value)
