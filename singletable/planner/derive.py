"""Derives the fewest new keys for the questions of one entity that no key serves yet."""

from collections.abc import Iterator, Mapping, Sequence

from singletable.analysis.item_sets import asked_by
from singletable.analysis.projections import unprojected
from singletable.analysis.serving import fits_exactly, given, ordering
from singletable.model.layout import Key, KeyPart, names_in
from singletable.model.question import Question
from singletable.model.template import Slot, Template
from singletable.planner.chains import Demand, Frame, fewest_chains
from singletable.planner.keyring import UNPLACED, Keyring, PlannedKey
from singletable.planner.refusals import Refusal
from singletable.planner.sites import Sites
from singletable.planner.templates import Speller, order_keeping, orders_as_text


def derive_keys(
    ring: Keyring, questions: Sequence[Question], frames: Mapping[str, Frame], speller: Speller, sites: Sites
) -> Iterator[Refusal]:
    own_frames = [frames[question.name] for question in questions if question.name in frames]
    demands = []
    for question in questions:
        demand = _demand(question, frames.get(question.name), own_frames, ring)
        if isinstance(demand, Refusal):
            yield demand
        else:
            demands.append(demand)
    for chain in fewest_chains(demands):
        frame = next((demand.frame for demand in chain if demand.frame), None)
        planned = None if frame else _spare_locked_key(chain, ring)
        planned = planned or ring.add(_key(chain, frame or Frame(), ring, speller), site=frame.site if frame else None)
        if planned.site:
            sites.note_types(planned.key)
        for demand in chain:
            ring.answer(demand.question, planned)


def _demand(question: Question, frame: Frame | None, frames: Sequence[Frame], ring: Keyring) -> Demand | Refusal:
    attributes, delimiter = ring.entity.attributes, ring.delimiter
    by, order = frozenset(given(question, attributes)), ordering(question, attributes)
    domains = [attributes[name].domain for name in order]
    sort_is_fixed = frame is not None and frame.sort is not None
    number_key = len(order) == 1 and domains[0].is_unpadded_number and _leaves_sort_to_order(frame, by)
    if not number_key and not sort_is_fixed:
        for name, domain in zip(order, domains, strict=True):
            keeps_order = orders_as_text if name == order[-1] else order_keeping
            if not keeps_order(domain, delimiter):
                return Refusal.no_text_order(question, name, domain.is_unpadded_number)
    keys = (ring.table.key, Key(()))
    return Demand(
        question,
        by,
        order,
        asked_by(question, attributes),
        frame,
        ends_key=number_key or (bool(order) and order_keeping(domains[-1], delimiter) is None),
        number_key=number_key,
        barred=frozenset(
            other.site
            for other in frames
            if other.site and other.site.projection and unprojected(question, attributes, keys, other.site.projection)
        ),
    )


def _leaves_sort_to_order(frame: Frame | None, by: frozenset[str]) -> bool:
    """Whether neither a prefix nor a `by` attribute must stand in the sort key, before the order."""
    if frame is None:
        return True
    return not frame.sort_prefix and (not frame.partition or by == set(names_in(frame.partition)))


def _spare_locked_key(chain: Sequence[Demand], ring: Keyring) -> PlannedKey | None:
    """When an entity's keys are derived afresh, a locked one that serves a whole chain spares a backfill."""
    attributes = ring.entity.attributes
    for planned in ring.secondary:
        is_spare = planned.home and not planned.home.named and not planned.questions
        if is_spare and all(fits_exactly(planned.key, demand.question, attributes) for demand in chain):
            return planned
    return None


def _key(chain: Sequence[Demand], frame: Frame, ring: Keyring, speller: Speller) -> Key:
    entity, site = ring.entity, frame.site or UNPLACED
    question = min((demand.question for demand in chain), key=lambda question: len(question.when))
    prefixes = sorted({prefix for demand in chain for prefix in demand.prefixes}, key=len)
    in_partition = next((demand.partition for demand in chain if demand.partition is not None), prefixes[0])
    in_sort = list(dict.fromkeys(name for prefix in prefixes for name in sorted(prefix - in_partition)))

    partition, sort = frame.partition, frame.sort
    if partition is None:
        template = speller.partition(entity.name, sorted(in_partition), entity.attributes, question.shards)
        partition = (KeyPart(site.partition[0], "S", template),)
    if sort is None and any(demand.number_key for demand in chain):
        number = Slot(in_sort[0], entity.attributes[in_sort[0]].domain)
        sort = (KeyPart(site.sort[0], "N", Template.of([number], None, ring.delimiter)),)
    elif sort is None:
        ordered = {name for demand in chain for name in demand.order}
        prefix = frame.sort_prefix or speller.entity_prefix(entity.name)
        sort = (KeyPart(site.sort[0], "S", speller.sort(prefix, in_sort, entity.attributes, ordered)),)
    sharded = any(len(part.template.slots) > len(part.template.names) for part in partition)
    return Key(partition, sort, question.when, question.shards if sharded else 1)
