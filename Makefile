# Needs Python 3.11+, Node and make. Everything else is installed inside the checkout, from the lock files.
PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/bin/uv)
BIN := .venv/bin

export PATH := $(CURDIR)/$(BIN):$(CURDIR)/node_modules/.bin:$(PATH)
export AWS_EC2_METADATA_DISABLED := true
export CDK_DISABLE_CLI_TELEMETRY := true
export CDK_DISABLE_VERSION_CHECK := true
export JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION := 20

.PHONY: synth test test-lowest test-oldest-cdk test-terraform lint bench setup relock

synth: setup
	node_modules/.bin/cdk synth --no-notices --quiet
	@$(BIN)/singletable plan examples/shop/shop.yaml
	@echo
	@echo "The CloudFormation template is cdk.out/Shop.template.json."

# The tests start many processes, and each would compile the source again where Python writes no bytecode.
test: lint .venv-ministack/installed
	$(BIN)/python -m compileall -q singletable constructs_singletable pulumi_singletable
	$(BIN)/pytest -n auto --dist loadfile

# The same tests on the lowest version of each dependency that pyproject.toml allows with every extra.
test-lowest: test-oldest-cdk .venv-ministack/installed
	$(UV) venv --quiet --clear --python $(PYTHON) .venv-lowest
	$(UV) pip compile --quiet --resolution lowest-direct --all-extras --no-annotate pyproject.toml > .venv-lowest/all.txt
	grep -E '^(aws-cdk-lib|boto3|cdk-nag|constructs|jinja2|pulumi|pydantic=|pyyaml|rich|typer)' .venv-lowest/all.txt \
		> .venv-lowest/direct.txt
	$(UV) pip install --quiet --python .venv-lowest --requirements .venv-lowest/direct.txt --group dev --editable .
	PATH="$(CURDIR)/.venv-lowest/bin:$$PATH" .venv-lowest/bin/pytest -n auto --dist loadfile --ignore tests/install

# The constructs on the lowest CDK of the `cdk` extra alone. The nag pack needs a much newer one.
test-oldest-cdk: setup
	$(UV) venv --quiet --clear --python $(PYTHON) .venv-lowest
	$(UV) pip compile --quiet --resolution lowest-direct --extra cdk --no-annotate pyproject.toml > .venv-lowest/all.txt
	grep -E '^(aws-cdk-lib|constructs)=' .venv-lowest/all.txt > .venv-lowest/direct.txt
	$(UV) pip install --quiet --python .venv-lowest --requirements .venv-lowest/direct.txt --group dev --editable .
	.venv-lowest/bin/pytest -n auto --dist loadfile \
		$(patsubst %,tests/adapters/test_%.py,cdk_access cdk_drift cdk_guard cdk_tables pipeline_steps)

# The Pulumi component's inputs on the real Terraform provider, which pulumi-aws wraps. Needs micromamba.
test-terraform: setup .terraform-env/installed
	$(BIN)/pytest tests/deploy/terraform_migration.py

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
	$(UV) pip compile --quiet --universal --generate-hashes --no-header --no-annotate --python-version 3.11 \
		tests/deploy/ministack.in --output-file tests/deploy/ministack.lock

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv

.venv/installed: requirements.lock pyproject.toml | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) .venv
	$(UV) pip install --quiet --python .venv --compile-bytecode --require-hashes --requirements requirements.lock
	$(UV) pip install --quiet --python .venv --no-deps --editable .
	touch $@

# The emulator pins botocore, so it has an environment of its own. The tests start it.
.venv-ministack/installed: tests/deploy/ministack.lock | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) .venv-ministack
	$(UV) pip install --quiet --python .venv-ministack --compile-bytecode --require-hashes --requirements $<
	touch $@

.terraform-env/installed:
	micromamba create --yes --quiet --prefix $(CURDIR)/.terraform-env --channel conda-forge \
		terraform terraform-provider-aws=6.46
	touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --silent
