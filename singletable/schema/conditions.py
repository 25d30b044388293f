"""Resolves a pattern's `when`."""

from collections.abc import Collection, Mapping, Sequence

from singletable.model.attribute import Attribute, Condition
from singletable.model.declaration import SchemaPath
from singletable.schema.attributes import Scope
from singletable.schema.errors import quoted
from singletable.schema.models import Exists


def conditions(when: Mapping[str, object], keyed: Collection[str], scope: Scope, path: SchemaPath) -> list[Condition]:
    """`keyed` holds the attributes in the pattern's `by`, `order` and `key`. A clause that always holds is dropped."""
    found = []
    for name in sorted(when):
        at, given = (*path, name), when[name]
        attribute = scope.find(name, at, in_name=True)
        if attribute is None:
            continue
        if not isinstance(given, Exists):
            texts = [given] if isinstance(given, str) or not isinstance(given, Sequence) else given
            found.append(Condition(name, values=_values(attribute, [str(text) for text in texts], scope, at)))
        elif not given.exists:
            _check_may_be_absent(attribute, keyed, scope, at)
            found.append(Condition(name, exists=False))
        elif attribute.optional:
            found.append(Condition(name))
    return found


def _check_may_be_absent(attribute: Attribute, keyed: Collection[str], scope: Scope, at: SchemaPath) -> None:
    subject = f"`when` asks for items without {scope.entity}.{attribute.name}"
    if not attribute.optional:
        help = f"make {attribute.name} optional, or remove the clause"
        scope.errors.add(at, f"{subject}, but every item has it", help, also=scope.path_of(attribute.name))
    elif attribute.name in keyed:
        help = f"take {attribute.name} out of `by`, `order` and `key`, or remove the clause"
        scope.errors.add(at, f"{subject}, but the pattern's key needs it, so no item would match", help)


def _values(attribute: Attribute, texts: list[str], scope: Scope, at: SchemaPath) -> tuple[str, ...]:
    name, value_type, _, _ = attribute
    subject = f"{scope.entity}.{name}"
    if not texts:
        scope.errors.add(at, f"`when` lists no value of {subject}, so no item would match")
    if not value_type.fits_template:
        message = f"{subject} is of type {value_type.type}, whose values `when` cannot compare"
        scope.errors.add(at, message, "only {exists: true} and {exists: false} apply to it")
        return ()
    allowed = value_type.enum if value_type.const is None else (value_type.const,)
    values = set()
    for position, text in enumerate(texts):
        value = scope.value(name, value_type, text, (*at, position))
        if value and allowed and value not in allowed:
            message = f"{subject} can never be {quoted(value)}: that is not among its values"
            scope.errors.add((*at, position), message, scope.errors.suggest(value, allowed))
        values.add(value)
    return tuple(sorted(filter(None, values)))
