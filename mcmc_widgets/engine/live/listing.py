"""Read a sampler's loop from its source, with one line for each statement."""

import ast
import linecache
from collections.abc import Iterator, Sequence
from types import CodeType

from mcmc_widgets.trace.info import Line


def listing_of(code: CodeType) -> list[Line]:
    """Return the loop in which the generator yields, or its whole body if it has no such loop.

    The list is empty if the source is not available, as for a function that `exec` made.
    """
    source = linecache.getlines(code.co_filename)
    try:
        tree = ast.parse("".join(source))
    except (SyntaxError, ValueError):
        return []
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
            if first == code.co_firstlineno:
                body = node.body[1:] if ast.get_docstring(node) else node.body
                loops = [each for each in body if _is_yielding_loop(each)]
                return list(_lines(loops or body, source, 0))
    return []


def _is_yielding_loop(node: ast.stmt) -> bool:
    return isinstance(node, ast.While | ast.For) and any(
        isinstance(each, ast.Yield | ast.YieldFrom) for each in ast.walk(node)
    )


def _lines(
    body: Sequence[ast.stmt | ast.ExceptHandler], source: list[str], depth: int
) -> Iterator[Line]:
    for node in body:
        inner: list[ast.stmt] = getattr(node, "body", [])
        if isinstance(node, ast.If):
            yield from _branches("if", node, source, depth)
            continue
        if not inner:
            yield Line(_text(node, source), depth, _span(node, node), _names(node))
            continue
        header = range(node.lineno, max(inner[0].lineno, node.lineno + 1))
        yield Line(_header(node, source), depth, header, _names(node))
        yield from _lines(inner, source, depth + 1)
        yield from _lines(getattr(node, "handlers", []), source, depth)
        for word, field in (("else:", "orelse"), ("finally:", "finalbody")):
            if more := getattr(node, field, []):
                yield Line(word, depth)
                yield from _lines(more, source, depth + 1)


def _branches(word: str, node: ast.If, source: list[str], depth: int) -> Iterator[Line]:
    header, then = _span(node, node.test), _span(node.body[0], node.body[-1])
    # If the body is on the same line as the test, line numbers cannot show whether it ran.
    branch = None if then.start in header else then
    yield Line(f"{word} {_text(node.test, source)}:", depth, header, branch=branch)
    yield from _lines(node.body, source, depth + 1)
    match node.orelse:
        case [ast.If() as other] if other.col_offset == node.col_offset:
            yield from _branches("elif", other, source, depth)
        case [_, *_]:
            yield Line("else:", depth)
            yield from _lines(node.orelse, source, depth + 1)


def _header(node: ast.stmt | ast.ExceptHandler, source: list[str]) -> str:
    match node:
        case ast.While(test):
            return f"while {_text(test, source)}:"
        case ast.For(target, items):
            return f"for {_text(target, source)} in {_text(items, source)}:"
    return source[node.lineno - 1].strip()


def _span(first: ast.stmt | ast.ExceptHandler, last: ast.AST) -> range:
    return range(first.lineno, getattr(last, "end_lineno", first.lineno) + 1)


def _text(node: ast.stmt | ast.expr | ast.ExceptHandler, source: list[str]) -> str:
    """Return the source as it was written, or on one line if it took several."""
    if node.end_lineno != node.lineno:
        return " ".join(ast.unparse(node).split())
    return source[node.lineno - 1].encode()[node.col_offset : node.end_col_offset].decode()


def _names(node: ast.AST) -> tuple[str, ...]:
    """Return the names of the variables that a statement assigns to, wholly or in part."""
    match node:
        case ast.Name(name):
            return (name,)
        case ast.Assign(parts) | ast.Tuple(parts) | ast.List(parts):
            return tuple(name for part in parts for name in _names(part))
        case ast.AugAssign(part) | ast.AnnAssign(part) | ast.For(part):
            return _names(part)
        case ast.Subscript(whole) | ast.Starred(whole):
            return _names(whole)
    return ()
