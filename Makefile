# Needs Python 3.11+, Node and make. Everything else is installed inside the checkout, from the lock files.
PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/bin/uv)
BIN := .venv/bin

export PATH := $(CURDIR)/$(BIN):$(CURDIR)/node_modules/.bin:$(PATH)
export AWS_EC2_METADATA_DISABLED := true
export CDK_DISABLE_CLI_TELEMETRY := true
export CDK_DISABLE_VERSION_CHECK := true
export JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION := 20

.PHONY: synth test test-lowest lint bench setup relock

synth: setup
	$(BIN)/singletable plan examples/saas/saas.yaml
	node_modules/.bin/cdk synth --no-notices

test: lint
	$(BIN)/pytest -n auto --dist loadfile

# The same tests on the lowest version of each dependency that pyproject.toml allows.
test-lowest: setup
	$(UV) venv --quiet --clear --python $(PYTHON) .venv-lowest
	$(UV) pip compile --quiet --resolution lowest-direct --all-extras --no-annotate pyproject.toml > .venv-lowest/all.txt
	grep -E '^(aws-cdk-lib|boto3|cdk-nag|constructs|jinja2|pulumi|pydantic=|pyyaml|rich|typer)' .venv-lowest/all.txt \
		> .venv-lowest/direct.txt
	$(UV) pip install --quiet --python .venv-lowest --requirements .venv-lowest/direct.txt --group dev --editable .
	PATH="$(CURDIR)/.venv-lowest/bin:$$PATH" .venv-lowest/bin/pytest -n auto --dist loadfile --ignore tests/install

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python -m benchmarks

setup: .venv/installed node_modules/.package-lock.json

relock: | $(UV)
	$(UV) pip compile --quiet --universal --generate-hashes --no-header --no-annotate --python-version 3.11 \
		--all-extras --group dev pyproject.toml --output-file requirements.lock

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv

.venv/installed: requirements.lock | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) .venv
	$(UV) pip install --quiet --python .venv --compile-bytecode --require-hashes --requirements requirements.lock
	$(UV) pip install --quiet --python .venv --no-deps --editable .
	touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --silent
