import subprocess
import sys

from tests.docs.blocks import blocks_of, write_files

SUITE = """
import boto3, pytest

table = boto3.resource("dynamodb").Table("shop")

@pytest.fixture
def stray():
    table.put_item(Item={"pk": "X", "sk": "X"})

@pytest.fixture
def untidy():
    yield
    table.delete_item(Key={"pk": "X", "sk": "X"})

def test_good():
    table.query(IndexName="open", KeyConditionExpression="opk = :k", ExpressionAttributeValues={":k": "OPEN#1"})

def test_setup(stray): ...

def test_teardown(untidy): ...

@pytest.mark.xfail
def test_expected_failure():
    assert table.get_item(Key={"pk": "Y", "sk": "Y"})["Item"]
"""


def run(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_an_unchanged_suite_under_xdist(schema, table):
    (schema.parent / "test_app.py").write_text(SUITE)
    done = run(schema.parent, "--singletable", "shop.yaml", "-n", "1")
    outcomes = {tuple(line.split()[:2]) for line in done.stdout.splitlines() if line.startswith(("FAILED", "ERROR"))}
    assert outcomes == {
        ("FAILED", "test_app.py::test_setup"),
        ("ERROR", "test_app.py::test_teardown"),
        ("FAILED", "test_app.py::test_expected_failure"),
    }, done.stdout
    assert "test_app.py:8" in done.stdout
    assert "checked: 4\nPatterns that no test sent:\n  Order.of_customer\n  Order.of_store\n" in done.stdout


def test_the_page_and_a_request_outside_any_test(tmp_path, dynamodb):
    write_files(blocks_of("docs/testing.md"), tmp_path)
    (tmp_path / "test_import.py").write_text(
        "import boto3, contextlib\n"
        "with contextlib.suppress(Exception): boto3.resource('dynamodb').Table('shop').put_item(Item={'pk': 'X'})"
    )
    done = run(tmp_path, "--singletable", "shop.yaml")
    assert (done.returncode, "1 passed" in done.stdout) == (1, True), done.stdout
    assert "Outside any test:\nerror[unplanned-write]" in done.stdout


def test_without_its_option_it_loads_nothing():
    code = "import sys; old = set(sys.modules); import singletable.pytest_plugin; print(sorted(set(sys.modules) - old))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "['singletable', 'singletable.pytest_plugin']\n"
