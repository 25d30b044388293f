"""What it takes to bring one entity's stored items from the locked layout to the new one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from singletable.analysis.item_sets import Attributes
from singletable.analysis.membership import stored_fields
from singletable.analysis.serving import is_exact, misfit, stored_form
from singletable.analysis.stored_keys import retyped_key
from singletable.model.attribute import Attribute
from singletable.model.layout import AccessPath, Claim, Key, StoredEntity
from singletable.proof import includes


@dataclass(frozen=True)
class EntityChange:
    """One entity in the locked layout and in the new one.

    `moved`: its items have new table keys, and so belong in other shards. `incomplete` and `unchecked` are as in
    Transition.
    """

    old: StoredEntity
    new: StoredEntity
    old_reads: Sequence[AccessPath]
    delimiter: str
    moved: bool = False
    incomplete: Sequence[Key] = ()
    unchecked: bool = False

    @cached_property
    def attributes(self) -> Attributes:
        """The new attributes, and the old ones, which a key on its way out may still need."""
        in_keys = {name for key in self.old.keys for name in key.depends_on}
        taken = {one.field for one in self.new.attributes.values()}
        leaving = {
            name: one if name in in_keys else one._replace(optional=True)
            for name, one in self.old.attributes.items()
            if name not in self.new.attributes
        }
        leaving = {name: one._replace(field=None) if one.field in taken else one for name, one in leaving.items()}
        return dict(sorted({**leaving, **self.new.attributes}.items()))

    @cached_property
    def added(self) -> list[Key]:
        """The new keys that stored items may lack."""
        return self._without(self.new.keys, [key for key in self.old.keys if key not in self.incomplete])

    @property
    def unwritten(self) -> list[Key]:
        """The new keys that the old layout's code does not write."""
        return self._without(self.added, self.incomplete)

    @cached_property
    def dropped(self) -> list[Key]:
        return self._without(self.old.keys, self.new.keys)

    @cached_property
    def added_claims(self) -> list[Claim]:
        """The new claims that stored items may lack. A claim names its owner, so moved items need theirs again."""
        settled = [] if self.moved else [claim for claim in self.old.claims if not claim.unsettled]
        return [claim for claim in self.new.claims if self.same_claim(claim, settled) is None]

    @cached_property
    def dropped_claims(self) -> list[Claim]:
        return [claim for claim in self.old.claims if self.same_claim(claim, self.new.claims) is None]

    def same_claim(self, claim: Claim, among: Sequence[Claim]) -> Claim | None:
        return next((other for other in among if self.same(claim.key, other.key)), None)

    @cached_property
    def tightened(self) -> list[str]:
        """The attributes whose new constraints a stored item may break."""
        return [
            name for name, one in self.new.attributes.items() if self._is_tighter(one, self.old.attributes.get(name))
        ]

    @property
    def needs_backfill(self) -> bool:
        is_reshuffled = any(map(self._is_reshuffled, self.new.keys))
        return bool(self.added or self.added_claims or self.tightened or self.unchecked or is_reshuffled)

    def same(self, one: Key, other: Key) -> bool:
        return one == other or (
            one.fields == other.fields and stored_form(one, self.attributes) == stored_form(other, self.attributes)
        )

    def lacks_in_items(self, key: Key) -> bool:
        """Whether stored items may be without this key, as a read sees it, until a backfill."""
        stored = stored_fields(self.new, self.delimiter)
        own = {field for field in key.fields if not stored.outlives_keys(field)}
        return self._is_reshuffled(key) or any(own.intersection(added.fields) for added in self.added)

    @cached_property
    def attributes_in_transit(self) -> Attributes:
        """The types to write until readers have left the old keys: no more than those keys were made for."""
        old = self.old.attributes
        held_back = {
            name
            for access in self._broken_by_new_types
            for name in (*access.key.depends_on, *(clause.attribute for clause in access.pattern.when))
        }
        return {
            name: self._common(one, old[name]) if name in held_back and name in old else one
            for name, one in self.attributes.items()
        }

    def in_transit(self, key: Key) -> Key:
        """An old key as writers keep it until readers have left it: under the new types, where those suit it."""
        return key if self._broken_by_new_types else self._retyped(key)

    def old_typed_keys(self) -> list[Key]:
        """Old keys under their old types: what the proofs must cover until the items have been checked."""
        keys = (self.old.key, *self.old.keys)
        return [key for key in keys if not set(self.tightened).isdisjoint(key.names) and self.in_transit(key) != key]

    @property
    def still_retired(self) -> list[Key]:
        """What the step that is taken over has retired, and the new layout does not write again."""
        return [key for key in self.old.retired if key != self.new.key and key not in self.new.keys]

    @cached_property
    def _broken_by_new_types(self) -> list[AccessPath]:
        """The old patterns that a wider type would make leak, or return other items than they ask for."""
        if self.old.attributes == self.new.attributes:
            return []

        def is_right(access: AccessPath, key: Key, attributes: Attributes) -> bool:
            return not misfit(key, access.pattern, attributes) and is_exact(key, access.pattern, attributes)

        return [
            access
            for access in self.old_reads
            if not is_right(access, self._retyped(access.key), self.attributes)
            and is_right(access, access.key, self.old.attributes)
        ]

    def _retyped(self, key: Key) -> Key:
        return retyped_key(key, self.attributes, self.delimiter) or key

    def _without(self, keys: Sequence[Key], others: Sequence[Key]) -> list[Key]:
        return [key for key in keys if not any(self.same(key, other) for other in others)]

    def _common(self, new: Attribute, old: Attribute) -> Attribute:
        value_type = new.value_type
        kept = [value for value in old.value_type.enum or () if not value_type.enum or value in value_type.enum]
        if kept and value_type.const is None:
            value_type = value_type._replace(enum=tuple(sorted(set(kept))))
        return new._replace(value_type=value_type, optional=new.optional and old.optional)

    def _is_reshuffled(self, key: Key) -> bool:
        return self.moved and key.shards > 1

    def _is_tighter(self, new: Attribute, old: Attribute | None) -> bool:
        if old is None and new.name == self.new.version:
            return False  # An item without it is at version 0.
        if old is None or ((old.optional or new.name in self.old.unsettled) and not new.optional):
            return not new.optional or new.value_type.const is not None
        wide, narrow = new.value_type._replace(case=None), old.value_type._replace(case=None)
        return wide != narrow and not includes(wide, narrow, self.delimiter)
