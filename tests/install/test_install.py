"""Installs the package into clean environments outside the checkout, and runs the main job in each."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
UV = shutil.which("uv") or shutil.which("uv", path=ROOT / ".tools" / "bin")
pytestmark = pytest.mark.skipif(UV is None, reason="uv is not installed; `make setup` installs it")

CDK_APP = """
import json
from pathlib import Path
from aws_cdk import App, Stack, assertions, aws_lambda
from constructs_singletable import SingleTable

stack = Stack(App(outdir="out"), "Stack")
code, runtime = aws_lambda.Code.from_inline("pass"), aws_lambda.Runtime.PYTHON_3_12
function = aws_lambda.Function(stack, "Function", code=code, runtime=runtime, handler="index.handle")
SingleTable(stack, "App", schema="saas.yaml").connect(function, read=["User"])
(layer,) = Path("out").glob("asset.*/python")
layer.rename("layer")
(table,) = assertions.Template.from_stack(stack).find_resources("AWS::DynamoDB::GlobalTable").values()
print(json.dumps([index["IndexName"] for index in table["Properties"]["GlobalSecondaryIndexes"]]))
"""
PULUMI_PROGRAM = """
import json
import pulumi

class Echo(pulumi.runtime.Mocks):
    def new_resource(self, args):
        if args.typ == "aws:dynamodb/table:Table":
            print(json.dumps([index["name"] for index in args.inputs["globalSecondaryIndexes"]]))
        return args.name, args.inputs

    def call(self, args):
        return {}

@pulumi.runtime.test
def program():
    from pulumi_singletable import SingleTable
    return SingleTable("app", schema="saas.yaml").table.id

import asyncio
asyncio.set_event_loop(asyncio.new_event_loop())
pulumi.runtime.set_mocks(Echo())
program()
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(params=["wheel", "git"])
def install(request, tmp_path):
    if request.param == "git" and not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    url = request.getfixturevalue("wheel").as_uri() if request.param == "wheel" else f"git+{ROOT.as_uri()}"
    scripts = tmp_path / "venv" / "bin"
    shutil.copy(ROOT / "examples" / "saas" / "saas.yaml", tmp_path)

    def installed(extra="", *, node=False):
        subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, scripts.parent], check=True)
        # The locked versions, so that the test does not change with the day.
        pins = [line.rstrip(" \\") for line in (ROOT / "requirements.lock").read_text().splitlines() if "==" in line]
        (tmp_path / "pins.txt").write_text("\n".join(pins))
        command = [UV, "pip", "install", "--quiet", "--python", scripts / "python", "--constraints", "pins.txt"]
        subprocess.run([*command, f"singletable{extra} @ {url}"], check=True, cwd=tmp_path)
        path = [scripts, *([Path(shutil.which("node")).parent] if node else [])]
        environment = {**os.environ, "PATH": os.pathsep.join(map(str, path)), "CDK_VALIDATION": "false"}

        def run(program, *arguments, status=0):
            done = subprocess.run(
                [scripts / program, *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert done.returncode == status, done.stdout + done.stderr
            return done.stdout if status == 0 else done.stderr

        return run

    return installed


def test_the_wheel_has_its_licence_and_is_typed(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {f"{name}/py.typed" for name in ("singletable", "constructs_singletable", "pulumi_singletable")} <= {*names}
    assert any(name.endswith("licenses/LICENSE") for name in names)


def test_the_wheel_has_every_template_and_script(wheel):
    files = [file for package in ROOT.glob("*singletable") for file in package.rglob("*.*")]
    sources = {file.relative_to(ROOT).as_posix() for file in files if file.suffix not in ("", ".pyc")}
    assert "singletable/report/templates/page.js" in sources
    assert sources - {*zipfile.ZipFile(wheel).namelist()} == set()


def test_the_core_alone_plans_locks_and_reports_and_names_each_missing_extra(install):
    run = install()
    assert run("singletable", "--version").startswith("singletable 0.")
    plan = json.loads(run("singletable", "plan", "saas.yaml", "--format", "json"))
    assert len(plan["table"]["GlobalSecondaryIndexes"]) == 1
    run("singletable", "lock", "saas.yaml")
    run("singletable", "report", "saas.yaml", "-o", "design.html")
    run("python", "-c", "from singletable.keys import Keys; Keys.load('saas.lock.json').query('Tenant.list', {})")
    assert "singletable[aws]" in run("singletable", "drift", "saas.yaml", "--table", "saas", status=2)
    assert "singletable[cdk]" in run("python", "-c", "import constructs_singletable", status=1)
    assert "singletable[pulumi]" in run("python", "-c", "from pulumi_singletable import SingleTable", status=1)


def test_cdk_needs_no_pulumi(install):
    run = install("[cdk]", node=True)
    assert json.loads(run("python", "-c", CDK_APP)) == ["gsi1"]
    from_layer = (
        "import sys; sys.path[0] = 'layer'; from singletable import client, keys; keys.Keys.load('saas.lock.json')"
    )
    run("python", "-S", "-c", from_layer)
    assert "No module named 'pulumi'" in run("python", "-c", "import pulumi", status=1)


def test_pulumi_needs_no_node(install):
    run = install("[pulumi]")
    assert json.loads(run("python", "-c", PULUMI_PROGRAM)) == ["gsi1"]
    assert "singletable[policy]" in run("python", "-c", "import pulumi_singletable.policy", status=1)
