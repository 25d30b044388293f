"""A library is one entry in the table and one folder, and no other code tests for it by name."""

import ast
from pathlib import Path

import pytest

import singletable
from singletable.cli.commands.import_ import COMMANDS
from singletable.importers.importer import Importer, importer_for
from singletable.model.libraries import LIBRARIES
from singletable.schema.models import Source

ROOT = Path(singletable.__file__).parent


@pytest.mark.parametrize("library", LIBRARIES)
def test_each_library_has_an_importer_and_an_extractor(library):
    assert isinstance(importer_for(library), Importer)
    assert (ROOT / "importers" / library / "extract.mjs").is_file()


def test_the_table_the_folders_the_commands_and_the_schema_agree():
    folders = {path.parent.name for path in ROOT.glob("importers/*/__init__.py")}
    assert set(LIBRARIES) == folders == set(COMMANDS) == set(Source.model_fields)


def test_only_the_table_and_a_librarys_own_folder_name_it():
    named = {
        path.relative_to(ROOT).as_posix()
        for path in ROOT.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant) and node.value in LIBRARIES and node.value != path.parent.name
    }
    assert named == {"model/libraries.py"}
