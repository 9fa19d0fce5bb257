"""Reads annotations, which may be strings, and may name what only a type checker imports."""

from __future__ import annotations

import ast
import inspect
import sys
import types
import typing
from collections.abc import Callable
from typing import Any


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    if sys.version_info >= (3, 14):  # by default, this would evaluate every annotation
        from annotationlib import Format

        return list(inspect.signature(function, annotation_format=Format.FORWARDREF).parameters.values())
    return list(inspect.signature(function).parameters.values())


def resolve(annotation: Any, namespace: dict[str, Any], own: dict[str, Any] | None = None) -> Any:
    """Evaluate the strings in an annotation. They may name what is local to a function that is still running."""
    holder = types.SimpleNamespace(__annotations__={"value": annotation})
    try:
        return typing.get_type_hints(holder, namespace, own or {}, include_extras=True)["value"]
    except NameError:
        names: dict[str, Any] = {}
        frame: types.FrameType | None = sys._getframe()
        while frame is not None:
            if frame.f_globals is namespace:
                names = {**frame.f_locals, **names}
            frame = frame.f_back
        try:
            return typing.get_type_hints(holder, namespace, names | (own or {}), include_extras=True)["value"]
        except NameError as error:
            raise TypeError(f"cannot resolve the annotation {annotation!r}: {error}") from error


def of_parameter(annotation: Any, namespace: dict[str, Any], context: type) -> Any:
    """Resolve a parameter's annotation. Any context comes back as the plain class, whatever the type of its deps."""
    if annotation is Any or annotation is inspect.Parameter.empty:
        return Any
    if not isinstance(annotation, type) or typing.get_args(annotation):
        try:
            annotation = resolve(annotation, namespace)
        except (TypeError, AttributeError) as error:
            if not _is_context(annotation, namespace, context):
                raise TypeError(str(error)) from error
    return context if _is_context(annotation, namespace, context) else annotation


def _is_context(annotation: Any, namespace: dict[str, Any], context: type) -> bool:
    if isinstance(annotation, typing.ForwardRef):
        annotation = annotation.__forward_arg__
    if isinstance(annotation, str):
        return _spells_context(ast.parse(annotation, mode="eval").body, namespace, context)
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return _is_context(arguments[0], namespace, context)
    if origin in (typing.Union, types.UnionType):
        return any(_is_context(member, namespace, context) for member in arguments)
    return context in (annotation, origin)


def _spells_context(node: ast.expr, namespace: dict[str, Any], context: type) -> bool:
    """As `_is_context`, without evaluating what is in the context's brackets."""
    if isinstance(node, ast.Constant):
        return _is_context(node.value, namespace, context)
    if isinstance(node, ast.BinOp):
        return _spells_context(node.left, namespace, context) or _spells_context(node.right, namespace, context)
    name = ast.unparse(node.value if isinstance(node, ast.Subscript) else node)
    if isinstance(node, ast.Subscript) and name.rpartition(".")[2] in ("Optional", "Union", "Annotated"):
        return _spells_context(
            node.slice.elts[0] if isinstance(node.slice, ast.Tuple) else node.slice, namespace, context
        )
    try:
        named = eval(name, namespace)
    except (NameError, AttributeError):
        return name in ("Context", "praxo.Context")
    return not isinstance(named, str) and _is_context(named, namespace, context)
