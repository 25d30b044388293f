"""A stack's one layer with the part of singletable that runs in a function."""

import shutil
from pathlib import Path
from typing import cast

from aws_cdk import Stack, Stage
from aws_cdk import aws_lambda as lambda_

from singletable.runtime_layer import DESCRIPTION, layer_files

_ID = "SingleTableRuntime"


def layer_of(stack: Stack) -> lambda_.LayerVersion:
    """Never another stack's: a new version has a new ARN, and CloudFormation cannot change an export that is in use."""
    if found := stack.node.try_find_child(_ID):
        return cast(lambda_.LayerVersion, found)
    # In the assembly, since `cdk synth --no-staging` leaves an asset where it is.
    folder = Path(cast(Stage, Stage.of(stack)).asset_outdir, "singletable-runtime").resolve()
    if folder.exists():
        shutil.rmtree(folder)
    for name, text in layer_files().items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        path.chmod(0o644)  # Lambda reads it as another user, whatever the umask here.
    return lambda_.LayerVersion(stack, _ID, code=lambda_.Code.from_asset(str(folder)), description=DESCRIPTION)
