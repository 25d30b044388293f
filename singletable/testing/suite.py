"""`pytest --singletable SCHEMA`: a watch around a whole suite, whose findings fail the test that caused them."""

from collections.abc import Generator
from typing import Any

import pytest

from singletable.base.errors import InputError
from singletable.base.findings import SchemaError
from singletable.testing.watching import watch


class SuiteWatch:
    """The pytest plugin. Under xdist each worker has one, and the controller's sums them up."""

    def __init__(self, config: pytest.Config) -> None:
        schema, table, lock = (config.getoption(f"singletable{end}") for end in ("", "_table", "_lock"))
        try:
            self._watch = watch(schema, table=table, lock=lock)
            self._watch.start()
        except (SchemaError, InputError) as error:
            raise pytest.UsageError(f"--singletable {schema}:\n{error}") from None
        except ModuleNotFoundError as error:
            raise pytest.UsageError(f"--singletable needs {error.name}: pip install 'singletable[aws]'") from None
        self._outside_tests: list[str] = []

    def pytest_collection_finish(self) -> None:
        self._take_outside_tests()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, None]:
        report = (yield).get_result()
        # What a fixture sent is reported with the test, which is still run.
        if (report.when == "setup" and report.passed) or not (findings := self._watch.take_findings()):
            return
        text = str(SchemaError(findings))
        if report.failed:
            report.sections.append(("singletable", text))
        else:
            report.outcome, report.longrepr = "failed", text
            vars(report).pop("wasxfail", None)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if output := getattr(node, "workeroutput", {}).get("singletable"):
            checker = self._watch.checker
            checker.queries.sent.update(output["sent"])
            checker.other_tables.skipped.update(output["skipped"])
            checker.count += output["count"]
            self._outside_tests += output["outside_tests"]

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._take_outside_tests()
        checker = self._watch.checker
        if (output := getattr(session.config, "workeroutput", None)) is not None:
            output["singletable"] = {
                "sent": [*checker.queries.sent],
                "skipped": [*checker.other_tables.skipped],
                "count": checker.count,
                "outside_tests": self._outside_tests,
            }
        elif self._outside_tests and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.section("singletable")
        for text in dict.fromkeys(self._outside_tests):
            terminalreporter.line(f"Outside any test:\n{text}\n", red=True)
        if count := self._watch.checker.count:
            terminalreporter.line(f"DynamoDB requests checked: {count:,}")
        else:
            terminalreporter.line("No request to the table went through botocore, so nothing was checked.", yellow=True)
        if skipped := self._watch.skipped:
            terminalreporter.line(skipped)
        if unsent := self._watch.unsent:
            terminalreporter.line("Patterns that no test sent:" + "".join(f"\n  {name}" for name in unsent))

    def pytest_unconfigure(self) -> None:
        self._watch.stop()

    def _take_outside_tests(self) -> None:
        self._outside_tests += map(str, self._watch.take_findings())
