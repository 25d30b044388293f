"""Makes the Python API reference from the source's docstrings: `python -m tests.docs.api_reference > docs/api.md`.

It reads the source and imports none of it, so it needs neither the CDK nor Pulumi.
"""

import ast
import re
import textwrap
from functools import cache
from itertools import chain
from pathlib import Path

ROOT = Path(__file__).parents[2]
INTRODUCTION = """\
<!-- Generated from the docstrings: python -m tests.docs.api_reference > docs/api.md -->

# Python API

What each package offers, from its docstrings. The guides have the examples, and an editor has the types.
"""
GUIDES = {
    "singletable": "schema.md#python",
    "singletable.schema": "schema.md",
    "singletable.client": "client.md",
    "singletable.keys": "keys.md",
    "singletable.testing": "testing.md",
    "constructs_singletable": "cdk.md",
    "pulumi_singletable": "pulumi.md",
    "pulumi_singletable.policy": "pulumi.md#the-policy-pack",
}
# The rest of the client is for generated modules, and the rest of the schema is in `singletable` or internal.
NAMES = {
    "singletable.client": r"\w*Error|Query|Page|Change|[a-z]{2}|between|begins_with|one_of",
    "singletable.schema": "Exists|Index|KeyField|KeyPart|RecordKey|Source|TableOptions|Update|Waiver|Workload",
}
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
    "SingleTableV1": ("__init__",),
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


def entry(depth, heading, *nodes):
    """(depth, heading, text) from the nodes' docstrings, and then one for each `:param` in them."""
    docstrings = " ".join(ast.get_docstring(node) or "" for node in nodes)
    text, *parameters = re.split(r" ?:param (\w+): ", " ".join(docstrings.split()))
    named = zip(parameters[::2], parameters[1::2], strict=True)
    return [(depth, heading, text), *((depth + 1, name, meaning) for name, meaning in named)]


def item(heading, text, depth):
    indent = "  " * depth
    words = f"`{heading}`: {text}"
    return textwrap.fill(words, 120, initial_indent=f"{indent}- ", subsequent_indent=f"{indent}  ", **WHOLE_WORDS)


def entries(name, tree, node):
    """Of a function, or of a class and its public methods."""
    if isinstance(node, FUNCTIONS):
        return entry(0, signature(name, node), node)
    members = {} if name.endswith("Error") else methods(tree, node)
    members = {key: one for key, one in members.items() if key in ONLY.get(name, members)}
    fields = [one.target.id for one in node.body if isinstance(one, ast.AnnAssign) and one.target.id[0] != "_"]
    if start := members.get("__init__"):
        found = entry(0, signature(name, start), node, start)
    else:
        found = entry(0, f"{name}({', '.join(fields)})" if fields and name != "Plan" else name, node)
    public = (entry(1, signature(key, one), one) for key, one in members.items() if key[0] != "_")
    return [*found, *chain.from_iterable(public)]


def exported(module):
    tree = tree_of(module)
    (names,) = [one.value for one in tree.body if isinstance(one, ast.Assign) and one.targets[0].id == "__all__"]
    wanted = filter(re.compile(NAMES.get(module, ".*")).fullmatch, ast.literal_eval(names))
    return [one for name in wanted for one in entries(name, *definition(tree, name))]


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
