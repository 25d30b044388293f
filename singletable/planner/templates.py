"""Builds the templates of derived keys."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache
from itertools import count

from singletable.analysis.item_sets import Attributes
from singletable.model.attribute import ValueType
from singletable.model.layout import Key
from singletable.model.settings import Settings
from singletable.model.template import Slot, Template, shard_slot
from singletable.proof import KeyTrie, fixed_width, may_hold, misorder

_FOLLOWER = Slot("follower", ValueType("id"))


class TemplateBuilder:
    """A builder of derived templates. Each partition gets a token of its own, with which no `taken` key can start."""

    def __init__(self, settings: Settings, entities: Iterable[str], taken: Iterable[Key]) -> None:
        self._delimiter, self._tenant = settings.delimiter, settings.tenant
        partitions = dict.fromkeys(part.template for key in taken for part in key.partition[:1])
        heads = dict.fromkeys(map(_head, partitions))
        self._tokens = {head.leading_literal.upper() for head in heads if not head.slots}
        self._open_heads = KeyTrie(([head], head) for head in heads if head.slots)
        self._entity_tokens: dict[str, str] = {}
        used: set[str] = set()
        for entity in entities:
            self._entity_tokens[entity] = next(word for word in _numbered(self._word(entity)) if word not in used)
            used.add(self._entity_tokens[entity])

    def _word(self, name: str) -> str:
        return name.upper().replace(self._delimiter, "." if self._delimiter == "_" else "_")

    def entity_prefix(self, entity: str) -> str:
        return self._entity_tokens[entity] + self._delimiter

    def member_prefix(self, entity: str, collections: Sequence[str], taken: Sequence[Template]) -> str:
        """The start of a collection member's sort key, unlike that of an inner collection or a `taken` sort key."""
        entities = set(self._entity_tokens.values())
        words = [next(word for word in _numbered(self._word(name)) if word not in entities) for name in collections]
        prefixes = (self._delimiter.join([*words, word, ""]) for word in _numbered(self._entity_tokens[entity]))
        return next(prefix for prefix in prefixes if not any(one.leading_literal.startswith(prefix) for one in taken))

    def partition(self, owner: str, given: Iterable[str], attributes: Attributes, shards: int) -> Template:
        # The tenant comes first, so that no wildcard of a policy stands before it.
        names = sorted(given, key=lambda name: (name != self._tenant, name))
        token = self._new_token(self._word(f"{owner}_BY_{'_'.join(names)}" if names else f"{owner}_LIST"))
        parts: list[str | Slot] = [token]
        if shards > 1 and self._tenant in names[:1]:
            # A policy has a wildcard for the shard, which must not stand before the tenant.
            tenant, *names = names
            value_type = attributes[tenant].value_type
            parts += [Slot(tenant, value_type, needs_escaping(value_type, self._delimiter)), self._delimiter]
        if shards > 1:
            parts += [shard_slot(shards), self._delimiter if names else ""]
        return Template.of([*parts, *self._joined(names, attributes, ())], None, self._delimiter)

    def sort(self, prefix: str, names: Sequence[str], attributes: Attributes, ordered: Collection[str]) -> Template:
        return Template.of([prefix, *self._joined(names, attributes, ordered)], None, self._delimiter)

    def _joined(self, names: Sequence[str], attributes: Attributes, ordered: Collection[str]) -> list[str | Slot]:
        parts: list[str | Slot] = []
        for name in names[:-1]:
            value_type = attributes[name].value_type
            spelling = order_keeping(value_type, self._delimiter) if name in ordered else None
            escaped, separator = spelling or (needs_escaping(value_type, self._delimiter), self._delimiter)
            parts += [Slot(name, value_type, escaped), separator]
        return [*parts, *(Slot(name, attributes[name].value_type) for name in names[-1:])]

    def _new_token(self, stem: str) -> str:
        # `{id}#…` can start with any word, but not with the delimiter. `{string}` can start with anything: no token
        # helps there, and packing keeps the keys apart.
        stems = (stem, self._delimiter + stem)
        stem = next((one for one in stems if not self._could_be_a_value(one)), stem)
        token = next(token for word in _numbered(stem) if (token := word + self._delimiter) not in self._tokens)
        self._tokens.add(token)
        return token

    def _could_be_a_value(self, word: str) -> bool:
        token = Template.of([word, self._delimiter], None, self._delimiter)
        return any(self._open_heads.candidates([token], prefix=True))


def _head(template: Template) -> Template:
    """As much of a partition as could be taken for a token: up to the delimiter that ends its first word."""
    parts: list[str | Slot] = []
    for part in template.parts:
        if isinstance(part, Slot):
            parts.append(part.renamed(f"value{len(parts)}"))
        elif (end := part.find(template.delimiter, 0 if parts else 1)) >= 0:
            return template._replace(parts=(*parts, part[: end + 1]))
        else:
            parts.append(part)
    return template._replace(parts=tuple(parts))


def needs_escaping(value_type: ValueType, delimiter: str) -> bool:
    """Whether a reader could mistake where such a value ends when the delimiter follows it."""
    return not fixed_width(value_type) and may_hold(value_type, delimiter, delimiter)


@cache
def orders_as_text(value_type: ValueType, delimiter: str) -> bool:
    """Whether the value sorts rightly as the end of a text key."""
    return misorder(Template.of([Slot("value", value_type)], None, delimiter), (), ["value"]).safe


@cache
def order_keeping(value_type: ValueType, delimiter: str) -> tuple[bool, str] | None:
    """Whether to escape, and which separator to use, so that the value sorts rightly with more key behind it."""
    plain = [] if needs_escaping(value_type, delimiter) else [(False, delimiter)]
    for escaped, separator in (*plain, (True, delimiter), (True, "#")):
        template = Template.of([Slot("value", value_type, escaped), separator, _FOLLOWER], None, delimiter)
        if misorder(template, (), ["value"]).safe:
            return escaped, separator
    return None


def _numbered(word: str) -> Iterable[str]:
    return (word if number == 1 else f"{word}{number}" for number in count(1))
