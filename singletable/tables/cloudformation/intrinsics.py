"""Evaluates a template's parameters, conditions and functions, as far as they can be known before a deployment."""

import re
from collections.abc import Callable, Mapping

from singletable.base.errors import InputError
from singletable.tables.reading.cursor import Cursor, Evaluator, Located, Malformed, Unresolvable

MAX_STEPS = 50_000
MAX_DEPTH = 40
MAX_TEXT = 100_000

Parameters = Mapping[str, str | Cursor]
"""Values from the user, or from a parent stack's template."""


class TemplateEvaluator(Evaluator):
    """An evaluator for one template. A parameter that is not given has its default, which `assumed` records."""

    def __init__(self, template: Located, parameters: Parameters) -> None:
        self.template = self.cursor(template)
        self.parameters = parameters
        self.assumed: dict[str, str] = {}
        self._conditions: dict[str, bool | Unresolvable] = {}
        self._steps = self._depth = 0

    def expand(self, branch: Located) -> list[Located]:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise InputError(f"{branch.at}: the table takes more than {MAX_STEPS:,} steps to resolve")
        if self._depth == MAX_DEPTH:
            raise branch.malformed(f"refers to itself, or through more than {MAX_DEPTH} other values")
        self._depth += 1
        try:
            return self.evaluate(branch)
        finally:
            self._depth -= 1

    def evaluate(self, branch: Located) -> list[Located]:
        value = branch.value
        if isinstance(value, str) and "{{resolve:" in value:
            raise Unresolvable("it is a dynamic reference, which only a deployment resolves", branch.at)
        function = _function_in(value)
        if function is None:
            return super().expand(branch)
        if function not in _FUNCTIONS:
            raise Unresolvable(f"it comes from {function}, which only a deployment resolves", branch.at)
        return _FUNCTIONS[function](self, branch.child(function))

    def holds(self, condition: Cursor) -> bool:
        """Whether the condition with this name is true."""
        name = condition.required()
        if name not in self._conditions:
            self._conditions[name] = Malformed(f"the condition {name} depends on itself", condition.at)
            try:
                definition = self.template["Conditions"].branches[0]
                if not isinstance(definition.value, dict) or name not in definition.value:
                    raise Malformed(f"the condition {name} is not defined", condition.at)
                self._conditions[name] = self.cursor(_as_condition(definition.child(name))).flag()
            except Unresolvable as error:
                self._conditions[name] = error
        verdict = self._conditions[name]
        if isinstance(verdict, Unresolvable):
            raise verdict
        return verdict

    def reference(self, name: str, where: Located) -> list[Located]:
        if name == "AWS::NoValue":
            return computed(where, None)
        declared = self.template["Parameters"][name]
        if declared.absent and not name.startswith("AWS::"):
            raise Unresolvable(f"it refers to {name}, which only a deployment resolves", where.at)
        text = self._parameter(name, declared, where)
        is_list = "List" in declared["Type"].text()
        return computed(where, [entry.strip() for entry in text.split(",")] if is_list else text)

    def _parameter(self, name: str, declared: Cursor, where: Located) -> str:
        if name in self.parameters:
            given = self.parameters[name]
            return given if isinstance(given, str) else given.text()
        # The default of an SSM parameter is the name that its value is stored under.
        if declared["Default"].absent or declared["Type"].text().startswith("AWS::SSM::Parameter::Value"):
            raise Unresolvable(f"it depends on the parameter {name}", where.at, f"pass --parameter {name}=VALUE")
        self.assumed[name] = declared["Default"].text()
        return self.assumed[name]


def _function_in(value: object) -> str | None:
    if not isinstance(value, dict):
        return None
    if len(value) == 1 and next(iter(value)) in ("Ref", _CONDITION):
        return str(next(iter(value)))
    functions = [key for key in value if key.startswith("Fn::")]
    if len(value) > 1:
        # A macro or a loop among other keys can add to them, or replace them.
        return next((key for key in functions if key not in _FUNCTIONS), None)
    return functions[0] if functions else None


def computed(where: Located, value: object) -> list[Located]:
    """A computed value, in the place of the expression that made it."""
    if isinstance(value, str) and len(value) > MAX_TEXT:
        raise where.malformed(f"makes more than {MAX_TEXT:,} characters")
    return [where._replace(value=value)]


def _arguments(where: Located, *counts: int) -> list[Located]:
    if not isinstance(where.value, list) or len(where.value) not in counts:
        number = counts[0] if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
        raise where.malformed(f"takes a list of {number}")
    return [where.child(position) for position in range(len(where.value))]


def _as_condition(branch: Located) -> Located:
    """`Condition` is a function only inside conditions. Elsewhere it is an ordinary key."""
    if isinstance(branch.value, dict) and list(branch.value) == ["Condition"]:
        return branch._replace(value={_CONDITION: branch.child("Condition")})
    return branch


def _if(evaluator: TemplateEvaluator, where: Located) -> list[Located]:
    condition, then, otherwise = _arguments(where, 3)
    try:
        holds = evaluator.holds(evaluator.cursor(condition))
    except Malformed:
        raise
    except Unresolvable as error:
        undecided = Unresolvable(error.reason, where.at, error.help)
        return [found for arm in (then, otherwise) for found in evaluator.expand(arm._replace(undecided=undecided))]
    return evaluator.expand(then if holds else otherwise)


def _junction(decisive: bool) -> Callable[[TemplateEvaluator, Located], list[Located]]:
    """One decisive operand settles it, even beside unknown ones."""

    def evaluate(evaluator: TemplateEvaluator, where: Located) -> list[Located]:
        unknown: Unresolvable | None = None
        for operand in _arguments(where, *range(1, 11)):
            try:
                if evaluator.cursor(_as_condition(operand)).flag() == decisive:
                    return computed(where, decisive)
            except Unresolvable as error:
                unknown = unknown or error
        if unknown:
            raise unknown
        return computed(where, not decisive)

    return evaluate


def _not(evaluator: TemplateEvaluator, where: Located) -> list[Located]:
    (operand,) = _arguments(where, 1)
    return computed(where, not evaluator.cursor(_as_condition(operand)).flag())


def _equals(evaluator: TemplateEvaluator, where: Located) -> list[Located]:
    left, right = (evaluator.cursor(operand).text() for operand in _arguments(where, 2))
    return computed(where, left == right)


def _join(evaluator: TemplateEvaluator, where: Located) -> list[Located]:
    separator, pieces = map(evaluator.cursor, _arguments(where, 2))
    return computed(where, separator.text().join(piece.text() for piece in pieces.items()))


def _split(evaluator: TemplateEvaluator, where: Located) -> list[Located]:
    separator, text = map(evaluator.cursor, _arguments(where, 2))
    return computed(where, text.text().split(separator.required()))


def _select(evaluator: TemplateEvaluator, where: Located) -> list[Located]:
    position, choices = map(evaluator.cursor, _arguments(where, 2))
    number = int(position.text()) if re.fullmatch(r"[0-9]{1,9}", position.text()) else -1
    if not all(isinstance(one.value, list) and 0 <= number < len(one.value) for one in choices.branches):
        raise where.malformed(f"has no entry {position.text()}")
    return evaluator.cursor(*(one.child(number) for one in choices.branches)).branches


def _sub(evaluator: TemplateEvaluator, where: Located) -> list[Located]:
    listed = _arguments(where, 1, 2) if isinstance(where.value, list) else [where]
    variables = evaluator.cursor(listed[1]).members() if len(listed) > 1 else {}

    def substitute(found: re.Match[str]) -> str:
        name = found[1].strip()
        if name.startswith("!"):
            return "${" + found[1][1:] + "}"
        return (variables[name] if name in variables else evaluator.cursor(*evaluator.reference(name, where))).text()

    return computed(where, re.sub(r"\$\{([^${}]*)\}", substitute, evaluator.cursor(listed[0]).text()))


def _find_in_map(evaluator: TemplateEvaluator, where: Located) -> list[Located]:
    name, top, second, *options = map(evaluator.cursor, _arguments(where, 3, 4))
    mapping = evaluator.template["Mappings"][name.required()]
    try:
        rows, undecided = [mapping[top.required()]], where.undecided
    except Unresolvable as error:
        # Whichever row is meant, they may all agree.
        rows, undecided = list(mapping.members().values()), error
        if not rows or options or isinstance(error, Malformed):
            raise
    found = [row[second.required()] for row in rows]
    if any(value.absent for value in found):
        if not options:
            raise undecided or where.malformed(f"finds nothing in {name.text()}")
        found = [options[0]["DefaultValue"]]
    return [branch._replace(undecided=undecided or branch.undecided) for value in found for branch in value.branches]


_CONDITION = "!Condition"
_FUNCTIONS: dict[str, Callable[[TemplateEvaluator, Located], list[Located]]] = {
    _CONDITION: lambda evaluator, where: computed(where, evaluator.holds(evaluator.cursor(where))),
    "Ref": lambda evaluator, where: evaluator.reference(evaluator.cursor(where).required(), where),
    "Fn::And": _junction(False),
    "Fn::Equals": _equals,
    "Fn::FindInMap": _find_in_map,
    "Fn::If": _if,
    "Fn::Join": _join,
    "Fn::Not": _not,
    "Fn::Or": _junction(True),
    "Fn::Select": _select,
    "Fn::Split": _split,
    "Fn::Sub": _sub,
}
