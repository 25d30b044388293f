"""An attribute as ElectroDB declares it, with a check of the promise that the proofs rely on."""

import re

from singletable.exporters.electrodb.syntax import Code, spell, text
from singletable.model.attribute import NUMERIC_TYPES, TEXT_TYPES, Attribute, ValueType

CUSTOM_TYPES = {"binary": "Uint8Array", "list": "unknown[]", "map": "Record<string, unknown>"}
_FORMS = {
    "email": r"/^[^]+@[^]+$/",
    "ulid": r"/^[0-7][0-9A-HJKMNP-TV-Z]{25}$/",
    "uuid": r"/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/",
    "date": r"/^\d{4}-\d\d-\d\d$/",
    "timestamp": r"/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/",
}
# Syntax that JavaScript lacks, or reads in another way.
_PYTHON_ONLY = re.compile(r"\(\?(?![:=!]|<[=!A-Za-z])|\\[AZzNUa]|[*+?}]\+|\{,|\[\^?\]")


def declaration(attribute: Attribute, delimiter: str, *, in_key: bool, in_text: ValueType | None) -> dict[str, object]:
    """`in_text` is its domain in String keys, if it stands in any. In a migration that can be an older one."""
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
    is_text = value_type.type in TEXT_TYPES
    checks = _text_checks(value_type, delimiter, in_key) if is_text else _other_checks(value_type, in_text is not None)
    if checks:
        kind = "string" if is_text else "boolean" if value_type.type == "boolean" else "number"
        test = " && ".join(checks)
        # ElectroDB also calls it for an optional attribute that is missing.
        check = (
            f"(value?: {kind}) => value === undefined || ({test})"
            if attribute.optional
            else f"(value: {kind}) => {test}"
        )
        declared["validate"] = Code(check)
    return declared


def has_unchecked_pattern(value_type: ValueType) -> bool:
    """Whether the module cannot hold values to the domain's pattern."""
    if value_type.pattern is None or value_type.enum or value_type.const is not None:
        return False
    return value_type.type not in TEXT_TYPES or bool(_PYTHON_ONLY.search(value_type.pattern))


def value_of(value_type: ValueType, canonical: str) -> object:
    return canonical if value_type.type in TEXT_TYPES else Code(canonical)


def _values(value_type: ValueType) -> tuple[str, ...] | None:
    return value_type.enum if value_type.const is None else (value_type.const,)


def _type(value_type: ValueType) -> object:
    if value_type.type in TEXT_TYPES:
        return Code(f"{spell(list(values))} as const") if (values := _values(value_type)) else "string"
    if value_type.type in CUSTOM_TYPES:
        return Code(f'CustomAttributeType<{CUSTOM_TYPES[value_type.type]}>("any")')
    return "number" if value_type.type in NUMERIC_TYPES else "boolean" if value_type.type == "boolean" else "any"


def _text_checks(value_type: ValueType, delimiter: str, in_key: bool) -> list[str]:
    if _values(value_type):
        return []
    checks = [f"{_FORMS[value_type.type]}.test(value)"] if value_type.type in _FORMS else []
    if value_type.type == "id" or (value_type.type == "string" and in_key):
        checks.append('value !== ""')
    if value_type.type == "id":
        checks.append(f"!value.includes({text(delimiter)})")
    if value_type.max_length is not None:
        checks.append(f"Array.from(value).length <= {value_type.max_length}")
    if value_type.pattern is not None and not has_unchecked_pattern(value_type):
        checks.append(f"new RegExp({text(f'^(?:{value_type.pattern})$')}).test(value)")
    return checks


def _other_checks(value_type: ValueType, in_text: bool) -> list[str]:
    if values := _values(value_type):
        return [f"[{', '.join(values)}].includes(value)"]
    checks = ["Number.isSafeInteger(value)"] if value_type.type == "integer" else []
    if value_type.width is not None:
        checks.append(f"value >= 0 && value < 1e{value_type.width}")
    if value_type.type == "number" and in_text:
        checks.append('!String(value).includes("e")')
    return checks
