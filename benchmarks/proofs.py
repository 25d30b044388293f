"""How the proofs' time grows with the number of entities, for families of keys that share a part."""

import time

from singletable.model.attribute import ValueType
from singletable.model.template import Template, parse_template
from singletable.proof import KeyTrie, misorder, overlap

DOMAINS = {
    "tenant": ValueType("id"),
    "org": ValueType("string"),
    "id": ValueType("ulid"),
    "at": ValueType("timestamp"),
    "name": ValueType("string"),
}
SORTS = ("{id}", "{at}#{id}", "{name:escaped}#{id}", "{at}#{name}")
FAMILIES = {
    "own prefix": ("KEY#{tenant}", "KEY#SORT"),
    "all start with an id": ("{tenant}#KEY", "KEY#SORT"),
    "all start with a string": ("{org}#KEY", "KEY#SORT"),
    "shared partition": ("TENANT#{tenant}", "KEY#SORT"),
    "shared sort key": ("KEY#{tenant}", "SORT"),
}


def check(keys: list[list[Template]]) -> float:
    """Seconds of CPU to prove collisions, ambiguity, leaks and order for every key."""
    started = time.process_time()
    trie: KeyTrie[list[Template]] = KeyTrie()
    for key in keys:
        trie.add(key, key)
    for key in keys:
        partition, sort = key
        condition = [partition, sort.up_to(())]
        verdicts = [overlap(key, other) for other in trie.candidates(key) if other is not key]
        others = [other for other in trie.candidates(condition, prefix=True) if other is not key]
        verdicts += [overlap(condition, other, prefix=True) for other in others]
        verdicts.append(overlap(key, key, differ=partition.names + sort.names))
        verdicts.append(overlap(condition, key, prefix=True, differ=partition.names))
        verdicts.append(misorder(sort, (), sort.names[:1]))
        if not all(verdict.safe for verdict in verdicts):
            raise SystemExit(f"{partition.text} / {sort.text} should be safe")
    return time.process_time() - started


def family(texts: tuple[str, str], entities: int) -> list[list[Template]]:
    return [
        [
            parse_template(
                text.replace("KEY", f"E{entities}X{entity}K{number}").replace("SORT", sort), DOMAINS.__getitem__
            )
            for text in texts
        ]
        for entity in range(entities)
        for number, sort in enumerate(SORTS)
    ]


def main() -> None:
    print("Entities have four keys each.")
    for name, texts in FAMILIES.items():
        _, small, large = (check(family(texts, entities)) for entities in (1, 100, 1000))
        print(f"{name:24} 100: {small:.3f} s   1,000: {large:.3f} s   ratio {large / small:.1f}")
