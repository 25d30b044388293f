"""The shop's table. `make synth` runs this app."""

from pathlib import Path

from aws_cdk import App, Stack, Validations
from cdk_nag import AwsSolutionsChecks

from constructs_singletable import SingleTable, SingleTableChecks

SCHEMA = Path(__file__).parents[1] / "shop" / "shop.yaml"

app = App()
SingleTable(Stack(app, "Shop"), "App", schema=SCHEMA)
Validations.of(app).add_plugins(AwsSolutionsChecks(app), SingleTableChecks(app))
app.synth()
