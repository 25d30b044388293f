"""The function's inline code. It is no asset, so a stack that needed no bootstrap still needs none."""

from functools import cache
from pathlib import Path

import singletable
from constructs_singletable.guard.properties import compress

_INDEX = """\
# singletable's guard: {names}.
# They are compressed to keep the template under the 51,200 bytes that need no bucket.
import base64, json, pathlib, sys, tempfile, zlib

FILES = "{files}"
folder = tempfile.mkdtemp()
for name, text in json.loads(zlib.decompress(base64.b64decode(FILES))).items():
    path = pathlib.Path(folder, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
sys.path.insert(0, folder)

from constructs_singletable.guard.handler import handle
"""
_CORE = ("singletable/guard/*.py", "singletable/model/revision.py")
_OWN = ("constructs_singletable/guard/handler.py", "constructs_singletable/guard/properties.py")


@cache
def inline_code() -> str:
    files: dict[str, str] = {}
    for root, patterns in ((Path(singletable.__file__).parents[1], _CORE), (Path(__file__).parents[2], _OWN)):
        for path in sorted(path for pattern in patterns for path in root.glob(pattern)):
            name = path.relative_to(root)
            files |= {(package / "__init__.py").as_posix(): "" for package in name.parents[:-1]}
            files[name.as_posix()] = path.read_text(encoding="utf-8")
    return _INDEX.format(names=", ".join(_CORE + _OWN), files=compress(files))
