PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install -qq --disable-pip-version-check -c constraints.txt
PACKAGES := benchmarks client dialogue importer models reading service simulator training

.PHONY: run test test-llm test-speech lint reference bundle

# Flags go in ARGS, as in: make run ARGS="--port 9000"
run: $(VENV)/.serving
	@$(BIN)/nextact reader fetch || echo "The bundled reader will do without the encoder."
	$(BIN)/nextact serve $(ARGS)

test: $(VENV)/.everything
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

# Against a real language model, which `make test` leaves out. It downloads 0.7 GB once.
LLAMA_SERVER ?= $(shell command -v llama-server || echo build/llama/bin/llama-server)
test-llm: build/small-model.gguf $(LLAMA_SERVER)
	NEXTACT_TESTS_LLAMA_SERVER=$(LLAMA_SERVER) NEXTACT_TESTS_GGUF=$< \
		$(BIN)/pytest tests/service/test_real_language_model.py $(ARGS)

build/llama/bin/llama-server:
	micromamba create --yes --quiet --prefix "$(CURDIR)/build/llama" --channel conda-forge 'llama.cpp=*=cpu*'

build/small-model.gguf: | $(VENV)/.everything
	$(INSTALL) gguf huggingface_hub
	mkdir -p $(@D) && $(BIN)/python -m tests.support.small_model $@.part && mv $@.part $@

# With Piper and Whisper, which `make test` leaves out. It downloads 0.3 GB once.
test-speech: $(VENV)/.everything
	$(INSTALL) --editable '.[speech]'
	NEXTACT_TESTS_SPEECH=1 $(BIN)/pytest tests/benchmarks/test_speech_models.py $(ARGS)

# mypy and import-linter do not read the mapping of folders in pyproject.toml, so they get a copy.
lint: $(VENV)/.everything
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typing && mkdir -p build/typing/nextact
	tar -c --exclude '*.onnx' --exclude '*.safetensors' $(PACKAGES) -C nextact . \
		| tar -x -C build/typing/nextact
	cd build/typing && "$(abspath $(BIN))/lint-imports" ../../pyproject.toml --no-cache --no-logo
	cd build/typing && "$(abspath $(BIN))/mypy" --config-file ../../pyproject.toml \
		--cache-dir ../../.mypy_cache --package nextact

# Writes docs/reference from the descriptions in the code.
reference: $(VENV)/.everything
	$(BIN)/python docs/reference/generate.py

# Remakes the bundled checkpoints. For one alone: make bundle-comnet
bundle: bundle-comnet bundle-embedding bundle-embedding-text

bundle-embedding-text: build/tracker/manifest.json

build/tracker/manifest.json: models/bundled/tracker.toml | $(VENV)/.everything
	$(BIN)/nextact train tracker --config $< --out $(@D) --overwrite

# It also needs the public corpora that docs/credits.md names.
CORPORA ?= ../shared
bundle-reader: $(VENV)/.everything
	$(BIN)/nextact reader fetch
	$(BIN)/nextact reader train --corpora $(CORPORA) --out build/reader
	cp build/reader/* models/reader/bundled

bundle-%: $(VENV)/.everything
	$(BIN)/nextact train $(firstword $(subst -, ,$*)) --config models/bundled/$*.toml \
		--out build/$* --overwrite
	rm -rf models/bundled/$* && cp -r build/$* models/bundled/$*
	cd models/bundled/$* && rm -r curve.* tensorboard

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: set PYTHON.")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.serving: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing what serving needs into $(VENV)"
	$(INSTALL) --editable .
	touch $@

$(VENV)/.everything: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing what training and the checks need into $(VENV)"
	$(INSTALL) --editable '.[train,ray,pipecat,dev]'
	touch $@ $(VENV)/.serving
