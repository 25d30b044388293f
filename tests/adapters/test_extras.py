"""Each adapter needs its own extra and no other, and says which."""

import os
import subprocess
import sys

import pytest

CDK = ("aws_cdk", "cdk_nag", "constructs", "jsii")


def without(modules, statement, path=""):
    """As if the modules were not installed, and by default with no Node on the path."""
    program = f"import sys; sys.modules.update(dict.fromkeys({modules!r})); {statement}"
    environment = os.environ | {"PATH": path}
    return subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("missing", "statement", "extra"),
    [
        (CDK, "import constructs_singletable", "cdk"),
        (("pulumi",), "import pulumi_singletable", "pulumi"),
        (("pulumi_aws",), "from pulumi_singletable import SingleTable", "pulumi"),
        (("pulumi_policy",), "import pulumi_singletable.policy", "policy"),
        (("pulumi", "pulumi_policy"), "import pulumi_singletable.policy", "policy"),
    ],
)
def test_a_missing_extra_is_named(missing, statement, extra):
    assert f"'singletable[{extra}]'" in without(missing, statement).stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("missing", "statement"),
    [
        ("pulumi_policy", "from pulumi_singletable import SingleTable, enforce_schema"),
        ("pulumi_aws", "from pulumi_singletable.policy import policies; policies()"),
    ],
)
def test_an_extra_is_enough(missing, statement):
    done = without((missing, "boto3", *CDK), statement)
    assert done.returncode == 0, done.stderr


def test_only_the_nag_pack_needs_cdk_nag():
    statement = "from constructs_singletable import *; print(SingleTable.__name__); from constructs_singletable import "
    done = without(("cdk_nag",), statement + "SingleTableChecks", path=os.environ["PATH"])
    assert done.stdout.strip() == "SingleTable"
    assert "'singletable[nag]'" in done.stderr.splitlines()[-1]
