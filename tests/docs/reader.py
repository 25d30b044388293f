"""Stands in for the programs other than singletable that a page has its reader run, with moto for AWS."""

import json
import os
import subprocess
import sys
from pathlib import Path


class Reader:
    """A reader with one stack, which has one table and one function. `deploy` applies the real template to moto."""

    def __init__(self, client):
        self.client, self.table, self.function = client, None, None

    def __call__(self, words):
        """The command's output."""
        match words:
            case ["npx", _, "deploy", *_]:
                return self.deploy()
            case ["aws", "lambda", "invoke", *options]:
                return self.invoke(json.loads(options[options.index("--payload") + 1]))
            case ["pytest", *options]:
                return python("-m", "pytest", "-p", "no:cacheprovider", *options)
            case ["python", *arguments]:
                return python(*arguments)
        raise AssertionError(f"no stand-in for {words}")

    def deploy(self):
        # In one process the CDK would keep an asset's first contents.
        python("app.py", env={**os.environ, "CDK_OUTDIR": "cdk.out", "CDK_VALIDATION": "false"})
        resources = json.loads(Path("cdk.out/Shop.template.json").read_text(encoding="utf-8"))["Resources"].values()
        (table,) = [one["Properties"] for one in resources if one["Type"] == "AWS::DynamoDB::GlobalTable"]
        (self.function,) = [one["Properties"] for one in resources if "Layers" in one.get("Properties", {})]
        self.code = Path("cdk.out", "asset." + self.function["Code"]["S3Key"].removesuffix(".zip")).resolve()
        self._apply(table)
        return ""

    def invoke(self, event):
        module, name = self.function["Handler"].split(".")
        variables = dict.fromkeys(self.function["Environment"]["Variables"], self.table["TableName"])
        program = f"import json, {module}; print(json.dumps({module}.{name}({event!r}, None)))"
        return python("-c", program, cwd=self.code, env={**os.environ, **variables})

    def _apply(self, properties):
        common = {key: properties[key] for key in ("AttributeDefinitions", "BillingMode")}
        common["TableName"] = properties.get("TableName", "unnamed")
        indexes = properties["GlobalSecondaryIndexes"]
        if self.table is None:
            answer = self.client.create_table(
                **common, KeySchema=properties["KeySchema"], GlobalSecondaryIndexes=indexes
            )
            self.table = answer["TableDescription"]
        for index in indexes[len(self.table["GlobalSecondaryIndexes"]) :]:
            answer = self.client.update_table(**common, GlobalSecondaryIndexUpdates=[{"Create": index}])
            self.table = answer["TableDescription"]
        self.client.tag_resource(ResourceArn=self.table["TableArn"], Tags=properties["Replicas"][0]["Tags"])


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
