import runpy
import shlex

import yaml

from tests.cli.running import singletable
from tests.docs.blocks import ROOT, blocks_of, follow, write_files
from tests.tables.shop import TTL, schema_in, stack, table
from tests.tables.sources import saved


def run_line(line):
    program, *arguments = shlex.split(line.partition(" > ")[0])
    assert program == "singletable"
    result = singletable(*arguments)
    assert result.status == 0, result.words


def test_the_drift_page(tmp_path):
    assert len(follow("docs/drift.md", tmp_path)) == 3


def test_the_commands_of_the_workflow_and_the_hooks(tmp_path, monkeypatch, dynamodb):
    monkeypatch.chdir(tmp_path)
    write_files(blocks_of("docs/pipelines.md"), tmp_path)
    schema_in(tmp_path, step=0)
    saved(tmp_path, stack(), "cdk.out/Shop.template.json")
    artifact = {"type": "aws:cloudformation:stack", "properties": {"templateFile": "Shop.template.json"}}
    saved(tmp_path, {"artifacts": {"Shop": artifact}}, "cdk.out/manifest.json")
    dynamodb.create_table(TableName="shop", BillingMode="PAY_PER_REQUEST", **table())
    dynamodb.meta.client.update_time_to_live(TableName="shop", TimeToLiveSpecification=TTL)

    jobs = yaml.safe_load((tmp_path / ".github/workflows/table.yml").read_text())["jobs"].values()
    lines = [step["run"] for job in jobs for step in job["steps"] if step.get("run", "").startswith("singletable")]
    lines.append(yaml.safe_load((tmp_path / ".pre-commit-config.yaml").read_text())["repos"][0]["hooks"][0]["entry"])
    check, drift = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    lines += [f"{check['entry']} shop.yaml", f"{drift['entry']} shop.yaml cdk.out/Shop.template.json"]
    assert len(lines) == 7
    for line in lines:
        run_line(line)


def test_the_cdk_pipeline_synthesizes_and_its_drift_step_passes(tmp_path, monkeypatch):
    import aws_cdk as cdk

    from constructs_singletable import SingleTable

    monkeypatch.chdir(tmp_path)
    write_files(blocks_of("docs/pipelines.md"), tmp_path)
    app = cdk.App(outdir=str(tmp_path / "cdk.out"))
    env = cdk.Environment(account="111111111111", region="eu-west-1")
    delivery, production = cdk.Stack(app, "Delivery", env=env), cdk.Stage(app, "Production", env=env)
    for stage in (cdk.Stage(app, "Staging", env=env), production):
        shop = SingleTable(cdk.Stack(stage, "Data"), "App", schema=str(schema_in(tmp_path)), table_name="shop")
    source = cdk.pipelines.CodePipelineSource.connection("shop/shop", "main", connection_arn="arn:aws:x:::connection")
    runpy.run_path("pipeline.py")["deliver"](delivery, source, production, shop)
    app.synth()

    pipeline, line = (tmp_path / "cdk.out/Delivery.template.json").read_text(), "singletable drift shop.yaml cdk.out"
    assert f"{line} --resource Production" in pipeline
    for command in ("preflight", "migrate run"):
        assert f"singletable {command} shop.yaml --table shop --region eu-west-1" in pipeline
    run_line(f"{line} --resource Production")
