"""The SaaS table. `make synth` runs this app."""

from pathlib import Path

from aws_cdk import Acknowledgment, App, Stack, Validations
from cdk_nag import AwsSolutionsChecks

from constructs_singletable import SingleTable, SingleTableChecks

SCHEMA = Path(__file__).parents[1] / "saas" / "saas.yaml"

app = App()
table = SingleTable(Stack(app, "Saas"), "App", schema=SCHEMA)

Validations.of(table).acknowledge(
    Acknowledgment(id="SingleTable-hot-partition", reason="A few tenants sign up each day."),
    Acknowledgment(id="SingleTable-unsafe-delimiter", reason="Tenant.list is read whole, never by a name."),
)
Validations.of(app).add_plugins(AwsSolutionsChecks(app), SingleTableChecks(app))
app.synth()
