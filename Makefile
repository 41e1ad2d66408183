PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder

BOOK := .venv/installed
TOOLS := .venv/installed-tools
MLAGENTS := .mlagents/installed
RUNTIME := .runtime/editor.js
PEERS := .venv/peers/installed
VISION := .venv/vision/installed
CONDA ?= $(firstword $(foreach name,micromamba mamba conda,$(shell command -v $(name))))

.PHONY: book lab test-unit test test-full lint mlagents peers benchmarks

book: $(BOOK) $(RUNTIME)
	$(BIN)/xaibook build

lab: $(BOOK) $(RUNTIME)
	$(BIN)/jupyter lab notebooks

# Merely collecting these loads TensorFlow into each worker, so no marker can spare it.
KERAS_TESTS := tests/trees/conversion tests/trees/test_gradcam.py tests/cli/test_convert.py

test-unit: $(TOOLS)
	$(PYTEST) -m "not slow and not full" $(addprefix --ignore ,$(KERAS_TESTS))

test: $(TOOLS)
	rm -rf _build/tested
	$(PYTEST) -m "not full"

test-full: $(RUNTIME) test $(VISION) $(PEERS)
	$(PYTEST) -m full

lint: $(TOOLS) $(RUNTIME)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	PATH="$(CURDIR)/$(BIN):$$PATH" npm run --silent lint

benchmarks: $(TOOLS) $(MLAGENTS) $(RUNTIME) $(PEERS)
	$(BIN)/python benchmarks/everything.py

mlagents: $(MLAGENTS)

peers: $(PEERS)

$(MLAGENTS): environments/mlagents.yml
	@test -n "$(CONDA)" || { echo "This needs micromamba, mamba or conda on the path." >&2; exit 2; }
	rm -rf .mlagents
	"$(CONDA)" env create --quiet --yes --prefix "$(CURDIR)/.mlagents" --file $<
	touch $@

# Kept off the path: beside another build of torch, torchvision stops transformers from loading.
$(VISION): environments/vision.txt | $(BIN)/python
	$(PIP) --no-deps --upgrade --target $(@D) -r $<
	touch $@

# Kept off the path: pysubgroup asks for numpy 1.
$(PEERS): benchmarks/peers.txt | $(BIN)/python
	$(PIP) --no-deps --upgrade --target $(@D) -r $<
	touch $@

# Python, numpy and the editor for the browser. This also installs the JavaScript's linters.
$(RUNTIME): package-lock.json $(wildcard environments/browser/*.*) | $(BOOK)
	$(BIN)/python environments/browser/install.py

$(BIN)/python:
	@$(PYTHON) environments/check_platform.py
	$(PYTHON) -m venv .venv

$(BOOK): pyproject.toml requirements.txt | $(BIN)/python
	$(PIP) -r requirements.txt
	touch $@

$(TOOLS): $(BOOK)
	$(PIP) --editable ".[dev]"
	touch $@
