"""Stand-ins for the environment variables and SST bindings that a module needs in order to load."""

import json
import re
from collections.abc import Callable, Iterable, Sequence

_SST_RESOURCE = "SST_RESOURCE_"
_SST_PROPERTIES = ("name", "stage", "value", "arn", "url", "id")
# What SST says about a missing binding, and the variables that supply it: version 3, and then version 2.
_SST_ERRORS = {
    r"SST links are active": [_SST_RESOURCE + "App"],
    r'"(\w+)" is not linked': [_SST_RESOURCE + r"\1"],
    r"Cannot access bound resources": ["SST_APP", "SST_STAGE"],
    r"Cannot use Table\.(\w+)": [r"SST_Table_tableName_\1"],
    r"Cannot use Bucket\.(\w+)": [r"SST_Bucket_bucketName_\1"],
    r"Cannot use Queue\.(\w+)": [r"SST_Queue_queueUrl_\1"],
    r"Cannot use Config\.(\w+)": [r"SST_Parameter_value_\1"],
}


def needed(said: str, unset: Sequence[str], unset_anywhere: Sequence[str]) -> list[str]:
    """The variables that a failure names, or else the last that the project's own code found unset.

    No other gets a placeholder: it might have a default, or switch something on.
    """
    for pattern, names in _SST_ERRORS.items():
        if match := re.search(pattern, said):
            return [match.expand(name) for name in names]
    return sorted(set(re.findall(r"\w+", said)) & {name for name in unset_anywhere if name.isupper()}) or [*unset[-1:]]


def placeholder(name: str) -> str:
    return f"unset-{name}"


def other_placeholder(name: str) -> str:
    """Differs from `placeholder` however it is cut, folded or parsed."""
    return "7"


def variables(names: Iterable[str], text: Callable[[str], str]) -> dict[str, str]:
    return {
        name: json.dumps(dict.fromkeys(_SST_PROPERTIES, text(name))) if name.startswith(_SST_RESOURCE) else text(name)
        for name in names
    }
