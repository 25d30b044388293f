"""Finds commands by their files, and imports only the one that is asked for."""

import importlib
import inspect
import io
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, get_args

import typer
from typer.core import TyperCommand

from singletable.cli import commands
from singletable.cli.options import OptionGroup
from singletable.cli.outcome import Outcome, attempt, emit, unusable

# The class of every mistake on a command line. typer does not export it, and its home differs between releases.
_UsageError: Any = typer.BadParameter.__base__


def run(arguments: Sequence[str]) -> int:
    """Runs one command line, and returns its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    app = _group(commands, arguments)
    app.callback()(_root)
    try:
        typer.main.get_command(app).main(list(arguments), prog_name="singletable")
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0


def _group(package: ModuleType, arguments: Sequence[str]) -> typer.Typer:
    """A folder is a group. All its files are imported only for help, or to suggest one. `COMMANDS` adds more."""
    app = typer.Typer(help=package.__doc__, no_args_is_help=True, add_completion=False, rich_markup_mode=None)
    stems = sorted(path.stem for path in Path(package.__path__[0]).glob("[a-z]*"))
    # `create_table.py` is `create-table`, and `import_` is `import`.
    modules = {stem.rstrip("_").replace("_", "-"): stem for stem in stems}
    for name, command in getattr(package, "COMMANDS", {}).items():
        _add(app, name, command)
    asked = [name for name in arguments[:1] if name in modules]
    for name in asked or ([] if "--version" in arguments[:1] else modules):
        module = importlib.import_module(f"{package.__name__}.{modules[name]}")
        if hasattr(module, "__path__"):
            app.add_typer(_group(module, arguments[1:]), name=name, short_help=module.__doc__)
        else:
            _add(app, name, module.run)
    return app


def _add(app: typer.Typer, name: str, command: Callable[..., Outcome]) -> None:
    def reported(**options: Any) -> None:
        outcome = attempt(lambda: _call(command, options))
        raise typer.Exit(emit(outcome, options.get("format"), options.get("schema")))

    # typer reads the options from the signature.
    vars(reported)["__signature__"] = inspect.Signature(list(_options(command)))
    # Left to itself, the list of commands cuts each description short.
    summary = str(command.__doc__).partition(". ")[0].rstrip(".") + "."
    app.command(name, cls=_Command, help=inspect.getdoc(command), short_help=summary)(reported)


def _options(function: Callable[..., object]) -> Iterator[inspect.Parameter]:
    """Its parameters, with the options of each group in the group's place."""
    for parameter, group in _parameters(function):
        yield from _options(group.build) if group else [parameter.replace(kind=parameter.KEYWORD_ONLY)]


def _call(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    arguments = {
        parameter.name: _call(group.build, options) if group else options[parameter.name]
        for parameter, group in _parameters(function)
    }
    return function(**arguments)


def _parameters(function: Callable[..., object]) -> Iterator[tuple[inspect.Parameter, OptionGroup | None]]:
    for parameter in inspect.signature(function).parameters.values():
        yield parameter, next((mark for mark in get_args(parameter.annotation) if isinstance(mark, OptionGroup)), None)


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """A pipeline that asked for JSON gets it, even where an argument is missing or wrong."""
        asked = re.search(r"(?:^| )--format[ =](json|sarif|github)(?: |$)", " ".join(args))
        try:
            return super().parse_args(ctx, args)
        except _UsageError as error:
            if asked is None:
                raise
            raise typer.Exit(emit(unusable(error.format_message()), asked[1])) from None


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"singletable {version('singletable')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass
