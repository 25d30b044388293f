from singletable.base.findings import Findings
from singletable.base.shared_rules import AMBIGUOUS_KEY as RULE
from singletable.base.wording import listed
from singletable.model.access_pattern import TABLE
from singletable.model.layout import Key
from singletable.proof import Verdict, overlap
from singletable.rules.design.context import DESIGN, DesignContext, Role
from singletable.rules.design.counterexamples import fields_text, item_text
from singletable.rules.design.suggestions import separation
from singletable.rules.design.unproven import undecided


@DESIGN.register(RULE)
def check(context: DesignContext) -> Findings:
    for name, entity in context.layout.entities.items():
        key = entity.key
        if not key.names or (verdict := _self_overlap(key)).safe:
            continue
        role: Role = "sort" if key.sort and len(key.sort[0].template.slots) > 1 else "partition"
        at = [context.at_key(name, TABLE, role, "different values give one key")]
        message = f"one {name} can overwrite another"
        if not verdict.unsafe:
            yield undecided(message, verdict, at, [(name,)])
            continue
        yield RULE.finding(
            message,
            at=at,
            example=f"{item_text(name, verdict.left)} and {item_text(name, verdict.right)} "
            f"are both stored at {fields_text(key.parts, verdict.left)}",
            help=f"many times share the bucket of {listed(partial)}: put {{{partial[0]}}} in the key too, or make the "
            "attribute a `date` or a timestamp of a coarser `format`"
            if (partial := _only_bucketed(key, verdict))
            else separation(context, key, lambda new: _self_overlap(new).safe),
            parties=[(name,)],
        )


def _only_bucketed(key: Key, verdict: Verdict) -> list[str]:
    whole = {name for template in key.templates for name in template.whole_names}
    return [name for name in key.names if name not in whole and verdict.left[name] != verdict.right[name]]


def _self_overlap(key: Key) -> Verdict:
    return overlap(key.templates, key.templates, differ=key.names)
