"""The libraries whose entities a schema can import, with all that the core has to know of each.

Everything else about a library is in the folder of its name under `importers/`.
"""

from collections.abc import Mapping
from typing import NamedTuple


class Library(NamedTuple):
    """A library that writes a table's items itself.

    With `filters_rows`, it drops each row that it has read unless the row has the entity's identifiers.
    `keep_case` is the advice for a key that folds case.
    """

    title: str
    filters_rows: bool = False
    keep_case: str = "remove `case` from the key"


LIBRARIES: Mapping[str, Library] = {
    "electrodb": Library(
        "ElectroDB", filters_rows=True, keep_case='give the index\'s `pk` and `sk` `casing: "none"` in the model'
    ),
    "onetable": Library("OneTable"),
}


def library_named(name: str | None) -> Library:
    """None, as in `Settings.library`, stands for singletable's own key builder."""
    return LIBRARIES[name] if name else Library("singletable")
