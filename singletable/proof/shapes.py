"""Templates with their attribute names taken out, so that one verdict serves every key of the same shape."""

from singletable.model.template import Slot, Template


class Aliases:
    """Names attributes by the order in which they are met."""

    def __init__(self) -> None:
        self._aliases: dict[str, str] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._aliases

    def of(self, name: str) -> str:
        return self._aliases.setdefault(name, str(len(self._aliases)))

    def shape(self, template: Template) -> Template:
        parts = [
            p if isinstance(p, str) else Slot(self.of(p.name), p.value_type, p.escaped, p.pad) for p in template.parts
        ]
        return Template(tuple(parts), template.case, template.delimiter)

    @property
    def names(self) -> dict[str, str]:
        return {alias: name for name, alias in self._aliases.items()}
