"""What to give instead of a file that only leads to a table's definition."""

from pathlib import Path
from zipfile import is_zipfile

_SHOW = "give what `terraform show -json` prints for the state, or for a plan saved with `terraform plan -out`"
_PREVIEW = "`pulumi preview --json --show-sames` or `pulumi stack export`"
_TERRAFORM = (".tf", ".tf.json", ".tofu", ".tofu.json", ".tfvars", ".hcl")
_PROGRAMS = (".ts", ".tsx", ".mts", ".cts", ".js", ".mjs", ".cjs", ".py", ".go", ".java", ".kt", ".cs", ".rb")


def advice_for(source: Path) -> str | None:
    """For a source in which no table could be read. It reads after the source's name."""
    name = source.name.lower()
    if source.is_dir():
        if any(source.glob("*.tf")):
            return f"holds Terraform configuration, which is not evaluated; {_SHOW}"
        return f"is a Pulumi project; give the output of {_PREVIEW}" if (source / "Pulumi.yaml").exists() else None
    if not source.is_file():
        return None
    if name.endswith(_TERRAFORM):
        return f"is Terraform configuration, which is not evaluated; {_SHOW}"
    if name.endswith(_PROGRAMS) and name.startswith("serverless."):
        return "is a program, which is not run; give the output of `serverless print`"
    if name.endswith(_PROGRAMS) or name == "cdk.json":
        return (
            f"is part of a program, which is not run; give the cdk.out of `cdk synth`, the output of {_PREVIEW}, "
            "the table's CreateTable input as JSON, or --table NAME"
        )
    if name.startswith("pulumi.") and name.endswith((".yaml", ".yml")):
        return f"is a Pulumi project's settings; give the output of {_PREVIEW}"
    if is_zipfile(source) or name.endswith(("tfplan", ".plan")):
        return f"is an archive or a saved Terraform plan; for a plan, give what `terraform show -json {source}` prints"
    with source.open("rb") as file:
        start = file.read(65536).replace(b"\0", b"")
    if b'"@module":"terraform.ui"' in start or b"Terraform will perform" in start:
        return f"is the log of `terraform plan`; {_SHOW}"
    return None
