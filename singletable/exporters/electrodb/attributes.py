"""An attribute as ElectroDB declares it, with a check of the constraints that the proofs rely on."""

import re

from singletable.exporters.electrodb.syntax import Code, spell, text
from singletable.model.attribute import Attribute, ValueType

_JAVASCRIPT_TYPES = {"text": "string", "number": "number", "boolean": "boolean", "set": "any", "any": "any"}
# Syntax that JavaScript lacks, or reads in another way.
_PYTHON_ONLY = re.compile(r"\(\?(?![:=!]|<[=!A-Za-z])|\\[AZzNUa]|[*+?}]\+|\{,|\[\^?\]")


def declaration(attribute: Attribute, delimiter: str, *, in_key: bool, in_text: ValueType | None) -> dict[str, object]:
    """`in_text` is its type in String keys, if it stands in any. In a migration that can be an older one."""
    value_type = attribute.value_type
    declared: dict[str, object] = {"type": _type(value_type)}
    if not attribute.optional:
        declared["required"] = True
    if attribute.field != attribute.name:
        declared["field"] = attribute.field
    if value_type.const is not None:
        declared |= {"default": value_of(value_type, value_type.const), "readOnly": True}
    if in_text and in_text.width is not None:
        declared["padding"] = {"length": in_text.width, "char": "0"}
    is_text = value_type.is_text
    checks = _text_checks(value_type, delimiter, in_key) if is_text else _other_checks(value_type, in_text is not None)
    if checks:
        kind = _JAVASCRIPT_TYPES[value_type.kind]
        parameter, test = "value", " && ".join(checks)
        if attribute.optional:
            # ElectroDB also calls it for an optional attribute that is missing.
            parameter, test = "value?", f"value === undefined || ({test})"
        declared["validate"] = Code(f"({parameter}: {kind}) => {test}")
    return declared


def has_unchecked_pattern(value_type: ValueType) -> bool:
    """Whether the module cannot hold values to the type's pattern."""
    if value_type.pattern is None or value_type.enum or value_type.const is not None:
        return False
    return not value_type.is_text or bool(_PYTHON_ONLY.search(value_type.pattern))


def value_of(value_type: ValueType, canonical: str) -> object:
    return canonical if value_type.is_text else Code(canonical)


def _type(value_type: ValueType) -> object:
    if value_type.is_text and value_type.listed:
        return Code(f"{spell(list(value_type.listed))} as const")
    custom = value_type.definition.typescript
    return Code(f'CustomAttributeType<{custom}>("any")') if custom else _JAVASCRIPT_TYPES[value_type.kind]


def _text_checks(value_type: ValueType, delimiter: str, in_key: bool) -> list[str]:
    if value_type.listed:
        return []
    definition = value_type.definition
    checks = [] if definition.is_open_ended else [f"/^{definition.js_pattern or definition.pattern}$/.test(value)"]
    if definition.excludes_delimiter or (definition.is_open_ended and in_key):
        checks.append('value !== ""')
    if definition.excludes_delimiter:
        checks.append(f"!value.includes({text(delimiter)})")
    if value_type.max_length is not None:
        checks.append(f"Array.from(value).length <= {value_type.max_length}")
    if value_type.pattern is not None and not has_unchecked_pattern(value_type):
        checks.append(f"new RegExp({text(f'^(?:{value_type.pattern})$')}).test(value)")
    return checks


def _other_checks(value_type: ValueType, in_text: bool) -> list[str]:
    if values := value_type.listed:
        return [f"[{', '.join(values)}].includes(value)"]
    checks = ["Number.isSafeInteger(value)"] if value_type.definition.whole else []
    if in_text and (ticks := value_type.definition.ticks):
        checks.append(f"value >= {10**9 * ticks} && value < {10**10 * ticks}")
    if value_type.width is not None:
        checks.append(f"value >= 0 && value < 1e{value_type.width}")
    if value_type.definition.has_fraction and in_text:
        checks.append('!String(value).includes("e")')
    return checks
