"""Write docs/api.md from the docstrings: python -m docs.generate_api"""

import ast
import inspect
import re
from collections.abc import Iterator
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from pkgutil import resolve_name
from textwrap import dedent
from typing import Any

PAGE = Path(__file__).with_name("api.md")
PACKAGES = {"nearkin": "Main names", "nearkin.cluster": "Cluster", "nearkin.report": "Pictures and reports"}
RESULTS = [
    "nearkin.workflows.evaluation.Evaluation",
    "nearkin.workflows.explain.Explanation",
    "nearkin.workflows.neighbourhood.Neighbourhood",
    "nearkin.workflows.recommend.Recommendations",
    "nearkin.workflows.recommend.Recall",
    "nearkin.workflows.audit.Audit",
    "nearkin.search.ragged.Ragged",
]
"""Classes that callers get back, and never make themselves."""

_SECTION = re.compile(r"^(\w+)\n-+\n", re.MULTILINE)
_ITEM = re.compile(r"^(\S.*?)(?: : (.*))?\n((?: +.*\n?)+)", re.MULTILINE)


def public_names() -> dict[str, dict[str, Any]]:
    """Under each heading, the functions and classes by name."""
    groups = {
        title: {
            f"{package}.{name}": resolve_name(f"{package}:{name}") for name in import_module(package).__all__
        }
        for package, title in PACKAGES.items()
    }
    return groups | {"Results": {each.__name__: each for each in map(resolve_name, RESULTS)}}


def page() -> str:
    groups = public_names()
    blocks = ["# API reference", "Generated from the docstrings by `python -m docs.generate_api`."]
    blocks += [f"**{title}:** {', '.join(map(_link, items))}" for title, items in groups.items()]
    homes: dict[Any, str] = {}
    for title, items in groups.items():
        blocks.append(f"## {title}")
        for name, item in items.items():
            blocks.append(f"### {name}")
            if title != "Results":
                blocks.append(f"```text\n{_signature(item)}\n```")
            blocks += _docstring(item)
            if inspect.isclass(item):
                blocks += [*_attributes(item, with_fields=title == "Results"), *_methods(item, name, homes)]
    return "\n\n".join(blocks) + "\n"


def _link(name: str) -> str:
    return f"[{name.rpartition('.')[2]}](#{name.replace('.', '').lower()})"


def _signature(item: Any) -> str:
    parameters = inspect.signature(item).parameters.values()
    plain = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return f"{item.__name__}{inspect.Signature(plain)}"


def _docstring(item: Any) -> Iterator[str]:
    text, *sections = _SECTION.split(inspect.cleandoc(item.__doc__))
    yield text.strip()
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            yield f"```pycon\n{body.strip()}\n```"
        else:
            yield _table([title.removesuffix("s"), "Type", "Meaning"], _ITEM.findall(body))


def _lineage(kind: type) -> list[type]:
    return [base for base in reversed(kind.__mro__) if base.__module__.startswith("nearkin")]


def _members(kind: type) -> dict[str, Any]:
    """The public members that have a docstring, less those inherited from other libraries."""
    names = dict.fromkeys(name for base in _lineage(kind) for name in vars(base) if not name.startswith("_"))
    members = {
        name: getattr(kind, name) for name in names if not re.fullmatch("set_.*_request|set_output", name)
    }
    return {name: member for name, member in members.items() if member.__doc__}


def _attributes(kind: type, with_fields: bool) -> Iterator[str]:
    rows = [row for base in _lineage(kind) for row in _fields(base)] if with_fields else []
    rows += [(name, each.__doc__) for name, each in _members(kind).items() if isinstance(each, property)]
    if explained := [(name, text) for name, text in rows if text]:
        yield _table(["Attribute", "Meaning"], explained)
    if plain := [f"`{name}`" for name, text in rows if not text]:
        yield f"It also has {', '.join(plain)}."


def _fields(kind: type) -> Iterator[tuple[str, str]]:
    """Python drops the text under a field, so it is read from the source."""
    (definition,) = ast.parse(dedent(inspect.getsource(kind))).body
    for line, following in pairwise([*definition.body, None]):
        if isinstance(line, ast.AnnAssign) and not line.target.id.startswith("_"):
            yield line.target.id, following.value.value if isinstance(following, ast.Expr) else ""


def _methods(kind: type, name: str, homes: dict[Any, str]) -> Iterator[str]:
    """A method that several classes share is written out under the first, which `homes` records."""
    shared: dict[str, list[str]] = {}
    for method in filter(inspect.isroutine, _members(kind).values()):
        if (home := homes.setdefault(method, name)) == name:
            yield f"#### `{_signature(method)}`"
            yield from _docstring(method)
        else:
            shared.setdefault(home, []).append(f"`{method.__name__}`")
    if shared:
        yield " ".join(f"As for {_link(home)}: {', '.join(methods)}." for home, methods in shared.items())


def _table(header: list[str], rows: list[tuple[str, ...]]) -> str:
    lines = [header, ["---"] * len(header), *([f"`{name}`", *rest] for name, *rest in rows)]
    return "\n".join(f"| {' | '.join(' '.join(cell.split()) for cell in line)} |" for line in lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
