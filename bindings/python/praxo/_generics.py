"""The type variables of the public classes. Each defaults to Any, so that `Result` alone is a whole annotation."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # type checkers bring this module with them; `typing` has defaults only from Python 3.13
    from typing_extensions import TypeVar

    Deps = TypeVar("Deps", covariant=True, default=Any)
    Out = TypeVar("Out", covariant=True, default=Any)
else:
    from typing import TypeVar

    Deps = TypeVar("Deps", covariant=True)
    Out = TypeVar("Out", covariant=True)
