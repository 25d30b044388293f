"""A `cdk.out` folder. Only what its manifests name is read: CDK leaves the templates of removed stacks behind."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from singletable.base.errors import InputError
from singletable.tables.cloudformation.template import Stack, check_parameters
from singletable.tables.observed import ObservedTable
from singletable.tables.reading.cursor import Cursor, Evaluator, known
from singletable.tables.reading.parsing import read_document

MANIFEST = "manifest.json"


def from_assembly(folder: Path, parameters: Mapping[str, str]) -> list[ObservedTable]:
    """Each table is labelled with its construct's path."""
    tables: list[ObservedTable] = []
    roots: list[Stack] = []
    for assembly, artifacts in _assemblies(folder):
        find = partial(_nested_template, _template_assets(assembly, artifacts))
        for id, artifact in _of_type(artifacts, "aws:cloudformation:stack"):
            template = read_document(assembly / artifact["properties"]["templateFile"].required())
            roots.append(Stack(template, parameters))
            paths = _construct_paths(assembly, artifact)
            name = artifact["displayName"].text() or id
            tables += [
                _named(table, _path_of(paths, name, table.label.split("/")))
                for stack in roots[-1].with_nested(find)
                for table in stack.own_tables()
            ]
    check_parameters(roots, parameters)
    return tables


def _assemblies(folder: Path) -> Iterator[tuple[Path, dict[str, Cursor]]]:
    """The folder's own, and those of its Stages."""
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} is a folder without a {MANIFEST}; give a file, or the cdk.out of `cdk synth`")
    folders = [folder]
    for assembly in folders:
        artifacts = Evaluator().cursor(read_document(assembly / MANIFEST))["artifacts"].members()
        yield assembly, artifacts
        for _, artifact in _of_type(artifacts, "cdk:cloud-assembly"):
            nested = assembly / artifact["properties"]["directoryName"].required()
            if nested.resolve() not in map(Path.resolve, folders):
                folders.append(nested)


def _of_type(artifacts: dict[str, Cursor], type: str) -> list[tuple[str, Cursor]]:
    return [(id, artifact) for id, artifact in artifacts.items() if artifact["type"].text() == type]


def _template_assets(assembly: Path, artifacts: dict[str, Cursor]) -> dict[str, Path]:
    """The files that may be nested stacks' templates, by the object keys that they are published under."""
    found = {}
    for _, artifact in _of_type(artifacts, "cdk:asset-manifest"):
        manifest = Evaluator().cursor(read_document(assembly / artifact["properties"]["file"].required()))
        for asset in manifest["files"].members().values():
            for destination in asset["destinations"].members().values():
                found[destination["objectKey"].required()] = assembly / asset["source"]["path"].text()
    return found


def _nested_template(assets: dict[str, Path], stack: Stack, resource: Cursor) -> Path | None:
    """The URL is put together at deployment, but the object key stands in it as it is."""
    url = known(lambda: repr(resource["Properties"].branches[0].value)) or ""
    return next((path for key, path in assets.items() if key in url), None)


def _construct_paths(assembly: Path, artifact: Cursor) -> dict[str, list[str]]:
    """For each logical id, the resources that have it: one stack and its nested stacks may all use it."""
    metadata = artifact["metadata"].members()
    if more := artifact["additionalMetadataFile"].text():
        metadata |= Evaluator().cursor(read_document(assembly / more)).members()
    paths: dict[str, list[str]] = {}
    for path, entries in metadata.items():
        for entry in entries.items():
            if entry["type"].text() == "aws:cdk:logicalId":
                paths.setdefault(entry["data"].text(), []).append(path.strip("/"))
    return paths


def _path_of(paths: dict[str, list[str]], stack: str, logical_ids: list[str]) -> str:
    """Follows nested stacks' logical ids down to a resource. Without metadata, the ids are the path."""
    nested = [
        path.rpartition(".NestedStack/")[0] for same in paths.values() for path in same if ".NestedStack/" in path
    ]
    path = stack
    for logical_id in logical_ids:
        scope = path.rpartition(".NestedStack/")[0] or path
        deeper = tuple(f"{other}/" for other in nested if other.startswith(f"{scope}/"))
        own = (one for one in paths.get(logical_id, ()) if one.startswith(f"{scope}/") and not one.startswith(deeper))
        path = next(own, f"{scope}/{logical_id}")
    return path


def _named(table: ObservedTable, path: str) -> ObservedTable:
    construct = path.removesuffix("/Resource").removesuffix("/Default")
    return replace(table, label=construct, names=(*table.names, path))
