"""pytest's entry point. Every run of pytest loads it, so it imports nothing until its option is given."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    import pytest


def pytest_addoption(parser: "pytest.Parser") -> None:
    group = parser.getgroup("singletable")
    group.addoption("--singletable", metavar="SCHEMA", help="fail tests whose DynamoDB requests break this schema")
    group.addoption("--singletable-table", metavar="NAME", help="watch only this table; * stands for any text")
    group.addoption("--singletable-lock", metavar="PATH", help="the lock file, where it is not beside the schema")


def pytest_configure(config: "pytest.Config") -> None:
    if config.getoption("singletable"):
        from singletable.testing.suite import SuiteWatch

        config.pluginmanager.register(SuiteWatch(config))
