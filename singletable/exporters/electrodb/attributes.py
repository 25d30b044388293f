"""An attribute as ElectroDB declares it, with a check of the promise that the proofs rely on."""

import re

from singletable.exporters.electrodb.syntax import Code, spell, text
from singletable.model.attribute import NUMERIC_TYPES, TEXT_TYPES, Attribute, Domain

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


def declaration(attribute: Attribute, delimiter: str, *, in_key: bool, in_text: Domain | None) -> dict[str, object]:
    """`in_text` is its domain in String keys, if it stands in any. In a migration that can be an older one."""
    domain = attribute.domain
    declared: dict[str, object] = {"type": _type(domain)}
    if not attribute.optional:
        declared["required"] = True
    if attribute.field != attribute.name:
        declared["field"] = attribute.field
    if domain.const is not None:
        declared |= {"default": value_of(domain, domain.const), "readOnly": True}
    if in_text and in_text.width is not None:
        declared["padding"] = {"length": in_text.width, "char": "0"}
    is_text = domain.type in TEXT_TYPES
    checks = _text_checks(domain, delimiter, in_key) if is_text else _other_checks(domain, in_text is not None)
    if checks:
        kind = "string" if is_text else "boolean" if domain.type == "boolean" else "number"
        test = " && ".join(checks)
        # ElectroDB also calls it for an optional attribute that is missing.
        check = (
            f"(value?: {kind}) => value === undefined || ({test})"
            if attribute.optional
            else f"(value: {kind}) => {test}"
        )
        declared["validate"] = Code(check)
    return declared


def has_unchecked_pattern(domain: Domain) -> bool:
    """Whether the module cannot hold values to the domain's pattern."""
    if domain.pattern is None or domain.enum or domain.const is not None:
        return False
    return domain.type not in TEXT_TYPES or bool(_PYTHON_ONLY.search(domain.pattern))


def value_of(domain: Domain, canonical: str) -> object:
    return canonical if domain.type in TEXT_TYPES else Code(canonical)


def _values(domain: Domain) -> tuple[str, ...] | None:
    return domain.enum if domain.const is None else (domain.const,)


def _type(domain: Domain) -> object:
    if domain.type in TEXT_TYPES:
        return Code(f"{spell(list(values))} as const") if (values := _values(domain)) else "string"
    if domain.type in CUSTOM_TYPES:
        return Code(f'CustomAttributeType<{CUSTOM_TYPES[domain.type]}>("any")')
    return "number" if domain.type in NUMERIC_TYPES else "boolean" if domain.type == "boolean" else "any"


def _text_checks(domain: Domain, delimiter: str, in_key: bool) -> list[str]:
    if _values(domain):
        return []
    checks = [f"{_FORMS[domain.type]}.test(value)"] if domain.type in _FORMS else []
    if domain.type == "id" or (domain.type == "string" and in_key):
        checks.append('value !== ""')
    if domain.type == "id":
        checks.append(f"!value.includes({text(delimiter)})")
    if domain.max_length is not None:
        checks.append(f"Array.from(value).length <= {domain.max_length}")
    if domain.pattern is not None and not has_unchecked_pattern(domain):
        checks.append(f"new RegExp({text(f'^(?:{domain.pattern})$')}).test(value)")
    return checks


def _other_checks(domain: Domain, in_text: bool) -> list[str]:
    if values := _values(domain):
        return [f"[{', '.join(values)}].includes(value)"]
    checks = ["Number.isSafeInteger(value)"] if domain.type == "integer" else []
    if domain.width is not None:
        checks.append(f"value >= 0 && value < 1e{domain.width}")
    if domain.type == "number" and in_text:
        checks.append('!String(value).includes("e")')
    return checks
