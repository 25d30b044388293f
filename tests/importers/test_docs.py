import subprocess

from tests.docs.blocks import blocks_of, follow, run_commands, write_files
from tests.importers.support import NODE_MODULES


def test_the_adoption_guide_ends_in_a_green_pipeline(project):
    blocks = blocks_of("docs/adoption.md")
    blocks = blocks[next(number for number, block in enumerate(blocks) if block.language == "ts") :]
    write_files(blocks, project)
    *_, (command, result) = run_commands(blocks, project)
    assert (command.split()[1], result.status) == ("drift", 0)
    assert "rule: blank-key" in (project / "desk.yaml").read_text()


def test_the_reference_runs_and_its_typescript_compiles(project):
    follow("docs/electrodb.md", project)
    options = ["--strict", "--noEmit", "--skipLibCheck", "--module", "nodenext"]
    done = subprocess.run([NODE_MODULES / ".bin/tsc", *options, "app.ts"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
