"""The text of a generated module."""

import re
from collections.abc import Callable

from singletable.generator.annotations import Annotations
from singletable.generator.classes import EntityClasses
from singletable.generator.methods import Methods
from singletable.generator.naming import ERRORS, Names, Namespace
from singletable.generator.output import MARK
from singletable.generator.source import WIDTH, block, bracketed, literal, lock_literal, mapping
from singletable.lock.lock_format import encode_lock
from singletable.model.declaration import Declaration, Usage
from singletable.model.lock import Lock

_HEADER = f'''{MARK} Do not edit: `singletable lock` rewrites it.
"""The table's typed client."""'''
_TRANSACTION = '"""A `with` block whose writes are applied all or none, as it ends."""'
_DECODE = '"""The old and new entity in a stream record, or None if it is no change to an entity."""'


def python_module(declaration: Declaration, lock: Lock) -> str:
    return _Module(declaration, lock).text()


class _Module:
    """A writer of one module."""

    def __init__(self, declaration: Declaration, lock: Lock) -> None:
        self._declaration, self._lock = declaration, lock
        self._names = names = Names(lock.layout)
        self._namespace = namespace = Namespace(names.every())
        self._runtime = namespace.runtime
        self._types = Annotations(namespace)
        self._entities = {
            name: EntityClasses(entity, names, namespace, self._types, lock.layout.table.ttl)
            for name, entity in names.entities.items()
        }
        self._methods = Methods(namespace, self._types, self._entities)
        self._models: set[str] = set()
        self._facades: list[str] = []

    def text(self) -> str:
        namespace, runtime, entities = self._namespace, self._runtime, self._entities.values()
        for own in entities:
            own.define(self._model(own.entity.name))
        lock, schema, any_entity = namespace.new("_LOCK"), namespace.new("_SCHEMA"), namespace.new("Entity")
        writes = self._parts(self._writes)
        clients = [self._client(prefix, writes, schema, any_entity) for prefix in ("", "Async")]
        members = [own.name for own in entities]
        union = f"{any_entity} = {' | '.join(members)}"
        if len(union) + 4 > WIDTH:
            union = block(f"{any_entity} = (", "\n| ".join(members)) + "\n)  # fmt: skip"
        checked = [*(typed for own in entities for typed in own.typed_dicts), union]
        stand_ins = [*(line for own in entities for line in own.stand_ins), f"{any_entity} = {namespace.use('object')}"]
        for_checkers = block(f"if {namespace.use('typing.TYPE_CHECKING')}:", *checked)
        at_run_time = block("else:  # The same names, which are quicker to import.", "\n".join(stand_ins))
        classes = mapping(((name, own.name) for name, own in self._entities.items()), 1)
        body = [
            *(definition for own in entities for definition in own.definitions),
            for_checkers.replace(":\n    class", ":\n\n    class", 1) + f"\n{at_run_time}",
            *self._facades,
        ]
        standard, own_modules = namespace.imports(self._models)
        head = [
            "from __future__ import annotations",
            "\n".join(standard),
            f"from singletable import client as {runtime}",
            "\n\n".join(f"# isort: split\n{line}" for line in own_modules),
            "\n".join(f"{error} = {runtime}.{error}" for error in ERRORS),
            "\n".join(self._types.aliases),
        ]
        code = "\n\n\n".join(["\n\n".join(filter(None, head)), *body])
        end = "\n\n\n".join([bracketed(f"{schema} = {runtime}.Schema(", [lock, classes], ")"), *clients])
        held = f"{lock} = {lock_literal(encode_lock(self._lock))}"
        return f"{_HEADER}\n\n{_exemptions(code + end)}{code}\n\n\n{held}\n{end}\n"

    def _model(self, name: str) -> str | None:
        declared = self._declaration.entities.get(name)
        if declared is None or declared.model is None:
            return None
        module, _, cls = declared.model.partition(":")
        self._models.add(module)
        return f"{self._namespace.alias(module)}.{cls}"

    def _parts(self, define: Callable[[EntityClasses], str]) -> str:
        tables = self._names.tables
        return "\n".join(self._part(tables[name], define(own)) for name, own in self._entities.items())

    def _part(self, member: str, cls: str) -> str:
        return f"{member} = {self._runtime}.Part({cls})"

    def _facade(self, name: str, base: str, *paragraphs: str) -> str:
        name = self._namespace.new(name)
        self._facades.append(block(f"class {name}({self._runtime}.{base}):", *paragraphs))
        return name

    def _writes(self, own: EntityClasses) -> str:
        entity = f"_entity = {literal(own.entity.name)}"
        return self._facade(f"{own.stem}Writes", f"Writes[{own.name}]", entity, *self._methods.of_transaction(own))

    def _table(self, own: EntityClasses, prefix: str) -> str:
        name, lines = own.entity.name, [f"_entity = {literal(own.entity.name)}"]
        declared = self._declaration.entities.get(name)
        queries = [
            self._methods.query(
                self._names.methods[name][access.pattern.short_name],
                access.pattern.name,
                [access],
                declared.usage.get(access.pattern.name, Usage()) if declared else Usage(),
                bool(prefix),
            )
            for access in self._names.paths[name]
            if access.pattern.query
        ]
        if queries:
            lines.append(self._part("query", self._facade(f"{prefix}{own.stem}Queries", f"{prefix}Queries", *queries)))
        base = f"{prefix}Table[{own.name}, {literal(own.key)}]"
        return self._facade(
            f"{prefix}{own.stem}Table", base, "\n".join(lines), *self._methods.of_table(own, bool(prefix))
        )

    def _client(self, prefix: str, writes: str, schema: str, any_entity: str) -> str:
        runtime, use = self._runtime, self._namespace.use
        parts = [f"_schema = {schema}", self._parts(lambda own: self._table(own, prefix))]
        queries = [
            self._methods.query(self._names.collection_methods[name], name, members, Usage(), bool(prefix))
            for name, members in self._names.collections.items()
        ]
        if queries:
            parts.append(self._part("collections", self._facade(f"{prefix}Collections", f"{prefix}Queries", *queries)))
        transaction = self._facade(f"{prefix}Transaction", f"{prefix}Transaction", writes)
        record = f"record: {use('collections.abc.Mapping')}[{use('str')}, {use('typing.Any')}]"
        decode = bracketed("def decode(", ["self", record], f") -> {runtime}.Change[{any_entity}] | None:", 1)
        return block(
            f"class {prefix}Client({runtime}.{prefix}Client):",
            '"""The table\'s client, with a member for each entity."""',
            "\n".join(parts),
            block(f"def transaction(self) -> {transaction}:", f"{_TRANSACTION}\nreturn {transaction}(self)"),
            block(decode, f"{_DECODE}\nreturn self._decode(record)"),
        )


def _exemptions(code: str) -> str:
    """The comments that exempt the module from the lint rules which a schema's names make it break."""
    is_wide = any(len(line) > WIDTH for line in code.split("\n"))
    ambiguous = {"E741": r"\b[lIO](:| =)", "E742": r"class [lIO]:", "E743": r"def [lIO]\("}
    rules = ["E501"] * is_wide + [rule for rule, pattern in ambiguous.items() if re.search(pattern, code)]
    # The long lines may be within a team's own limit.
    lines = [f"# ruff: noqa: {', '.join([*rules, 'RUF100'])}"] if rules else []
    return "".join(f"{line}\n" for line in lines + ["# fmt: off"] * is_wide)
