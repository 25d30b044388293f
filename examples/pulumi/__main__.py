"""The SaaS table. In this folder, run `pulumi preview --policy-pack ../pulumi-policy`."""

from pathlib import Path

import pulumi

from pulumi_singletable import SingleTable

SCHEMA = Path(__file__).resolve().parents[1] / "saas" / "saas.yaml"

table = SingleTable("app", schema=SCHEMA)

pulumi.export("table_name", table.name)
