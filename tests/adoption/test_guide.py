import runpy
import subprocess
import sys
from pathlib import Path

import yaml

from tests.cli.running import singletable
from tests.docs.blocks import blocks_of, run_commands, write_files


def test_the_guide_takes_a_boto3_application_to_a_green_pipeline(tmp_path, dynamodb):
    blocks = blocks_of("docs/adoption.md")
    blocks = blocks[: next(number for number, block in enumerate(blocks) if block.language == "text")]
    write_files(blocks, tmp_path)
    table = dynamodb.create_table(**yaml.safe_load(blocks[1].text)["Resources"]["Kennel"]["Properties"])
    kennel = runpy.run_path(str(tmp_path / "kennel.py"))
    for n in range(30):
        kennel["add_owner"](table, f"o{n}", f"Owner {n}")
        kennel["book_stay"](table, f"o{n}", f"s{n}", n % 9, f"2025-03-{n + 1:02}")
    commands = [command.split()[1] for command, _ in run_commands(blocks, tmp_path)]
    assert commands[:4] == ["init", "audit", "lock", "drift"]
    shown = yaml.safe_load(next(block.text for block in blocks if "# explains" in block.text))
    assert yaml.safe_load(Path(tmp_path, "kennel.yaml").read_text())["entities"]["Stay"] == shown["Stay"]
    done = subprocess.run(
        [sys.executable, "-m", *blocks[-1].text.split()], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, "requests checked: 1" in done.stdout) == (0, True), done.stdout + done.stderr
    model = "from datetime import date\nfrom typing import TypedDict\n"
    model += "Stay = TypedDict('Stay', {'owner_id': str, 'stay_id': str, 'room': int, 'day': date})"
    Path(tmp_path, "models.py").write_text(model)
    schema = yaml.safe_load(Path(tmp_path, "kennel.yaml").read_text())
    schema["entities"]["Stay"] |= yaml.safe_load(next(one.text for one in blocks if "model:" in one.text))["Stay"]
    Path(tmp_path, "kennel.yaml").write_text(yaml.safe_dump(schema))
    assert singletable("check", str(tmp_path / "kennel.yaml")).status == 0
