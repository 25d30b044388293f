"""Makes the Python API reference from the source's docstrings: `python -m tests.docs.api_reference > docs/api.md`.

It reads the source and imports none of it, so it needs neither the CDK nor Pulumi.
"""

import ast
import re
import textwrap
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]
INTRODUCTION = """\
<!-- Generated from the docstrings: python -m tests.docs.api_reference > docs/api.md -->

# Python API

The names below are public, and all others may change. Signatures are shown without their types, which an editor has.
"""
GUIDES = {
    "singletable": "schema.md#python",
    "singletable.client": "client.md",
    "singletable.keys": "keys.md",
    "singletable.testing": "testing.md",
    "constructs_singletable": "cdk.md",
    "pulumi_singletable": "pulumi.md",
}
# The rest of `singletable.client` is for generated modules, whose classes stand in its place.
CLIENT_NAMES = re.compile(r"\w*Error|Query|Page|Change|[a-z]{2}|between|begins_with|one_of")
SCHEMA = """\
entities:
  User:
    attributes: {id: id, team: id}
    key: {partition: "USER#{id}", sort: USER}
    patterns: {of_team: {by: [team], description: "A `Query`. `options` are its bounds, direction and limits."}}
"""
PARTS = {
    "UserTable": ("db.user", "One entity's items."),
    "UserQueries": ("db.user.query", "Its patterns. `db.collections` has the collections."),
    "UserWrites": ("tx.user", "Its writes in a transaction."),
}
# Classes whose other members, or whose constructors, serve only the library.
ONLY = {
    "Plan": ("table", "to_json"),
    "Query": ("run", "iterate", "page", "first", "count"),
    "Schema": (),
    "SingleTableChecks": ("__init__",),
    "Watch": ("unsent",),
}
WHOLE_WORDS = {"break_long_words": False, "break_on_hyphens": False}
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


@cache
def tree_of(module):
    path = ROOT.joinpath(*module.split("."))
    file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return ast.parse(file.read_text(encoding="utf-8")) if file.exists() else ast.Module([], [])


def definition(tree, name):
    """Follows imports to the class or function, and gives it with its module's tree. None if it is not ours."""
    for node in tree.body:
        if isinstance(node, (ast.ClassDef, *FUNCTIONS)) and node.name == name:
            return tree, node
    if name.startswith("_client."):
        return definition(tree_of("singletable.client"), name.removeprefix("_client."))
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and name in (alias.name for alias in node.names):
            return definition(tree_of(node.module), name)
    return None


def methods(tree, node):
    """By name, with those that it inherits from our own classes."""
    found = {}
    for base in node.bases:
        if parent := definition(tree, ast.unparse(base).partition("[")[0]):
            found |= methods(*parent)
    return found | {member.name: member for member in node.body if isinstance(member, FUNCTIONS)}


def signature(name, function):
    if any("property" in ast.unparse(decorator) for decorator in function.decorator_list):
        return name
    arguments = ast.parse(ast.unparse(function)).body[0].args
    arguments.args = [one for one in arguments.args if one.arg not in ("self", "cls")]
    for node in ast.walk(arguments):
        if isinstance(node, ast.arg):
            node.annotation = None
    return f"{name}({ast.unparse(arguments)})"


def text_of(node):
    text = re.sub(r":param (\w+):", r"`\1`:", ast.get_docstring(node) or "")
    return " ".join(text.split())


def item(heading, text, depth):
    indent = "  " * depth
    words = f"`{heading}`: {text}".rstrip()
    return textwrap.fill(words, 120, initial_indent=f"{indent}- ", subsequent_indent=f"{indent}  ", **WHOLE_WORDS)


def entries(name, tree, node):
    """A function, or a class and then its public methods, as (depth, signature, text)."""
    if isinstance(node, FUNCTIONS):
        return [(0, signature(name, node), text_of(node))]
    members = {} if name.endswith("Error") else methods(tree, node)
    members = {key: one for key, one in members.items() if key in ONLY.get(name, members)}
    start = members.get("__init__") if name.isidentifier() else None
    head = (0, signature(name, start), f"{text_of(node)} {text_of(start)}") if start else (0, name, text_of(node))
    return [head, *((1, signature(key, one), text_of(one)) for key, one in members.items() if key[0] != "_")]


def exported(module):
    tree = tree_of(module)
    (names,) = [one.value for one in tree.body if isinstance(one, ast.Assign) and one.targets[0].id == "__all__"]
    wanted = CLIENT_NAMES.fullmatch if module == "singletable.client" else bool
    return [
        entry for name in ast.literal_eval(names) if wanted(name) for entry in entries(name, *definition(tree, name))
    ]


def generated():
    import yaml

    from singletable import Schema, plan
    from singletable.generator.module import python_module

    planned = plan(Schema(**yaml.safe_load(SCHEMA)), lock=False)
    tree = ast.parse(python_module(planned.declaration, planned.lock))
    found = entries("Client", *definition(tree, "Client"))
    for name, (shown, role) in PARTS.items():
        found += [(0, shown, role), *entries(shown, *definition(tree, name))[1:]]
    return found


def sections():
    """As (title, lead, entries)."""
    lead = (
        "For an entity `User` with the key `id` and the pattern `of_team`. `AsyncClient` has the same calls, awaited."
    )
    yield "The generated module", lead, generated()
    for module, guide in GUIDES.items():
        yield module, f"See [the guide]({guide}).", exported(module)


def reference():
    parts = [INTRODUCTION.rstrip()]
    for title, lead, found in sections():
        parts += [f"## {title}", lead, "\n".join(item(heading, text, depth) for depth, heading, text in found)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
