PYTHON ?= python3
VENV ?= .venv
RUN := runs/quick-$(shell date +%Y%m%d-%H%M%S)
INSTALL = $(firstword $(wildcard $(VENV)/bin/python) $(PYTHON)) .ci/check_platform.py \
	&& { test -d $(VENV) || $(PYTHON) -m venv $(VENV); } \
	&& echo 'Installing the packages into $(VENV); the first time takes a few minutes.' \
	&& $(VENV)/bin/pip install --quiet -c constraints.txt -e

.PHONY: train install test test-gpu test-libraries lint docs speed

train: install  ## Train a policy by self-play, and measure it against `greedy`
	$(VENV)/bin/echt-spitze train quick --out $(RUN)
	$(VENV)/bin/echt-spitze eval $(RUN) greedy --games 4000

install: $(VENV)/.plain

test: $(VENV)/.dev
	$(VENV)/bin/pytest -n 2

test-gpu: $(VENV)/.dev $(VENV)/.gpu  ## The tests and timings that need a GPU
	$(VENV)/bin/python -c 'import torch; assert torch.cuda.is_available(), "PyTorch finds no GPU"'
	$(VENV)/bin/pytest -m gpu tests/gpu
	$(VENV)/bin/pip install --quiet -c constraints.txt 'jax[cuda13]'
	$(VENV)/bin/python benchmarks/gpu.py

# Tianshou needs an older filelock than the one that we pin, so these get a venv of their own.
test-libraries:  ## TorchRL, Tianshou, SuperSuit and Minari, with their examples at full length
	$(PYTHON) -m venv $(VENV)-libraries
	grep -v '^filelock=' constraints.txt > $(VENV)-libraries/constraints.txt
	$(VENV)-libraries/bin/pip install -c $(VENV)-libraries/constraints.txt -e '.[libraries]'
	$(VENV)-libraries/bin/pytest tests/libraries

lint: $(VENV)/.dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/lint-imports --no-cache
	.ci/typecheck $(abspath $(VENV))

docs: $(VENV)/.dev  ## Build the site, with the API reference, in site/
	$(VENV)/bin/python docs/site/settings.py
	$(VENV)/bin/mkdocs build --strict

speed: $(VENV)/.peers  ## Time this project beside its peers; run it on a quiet machine
	$(VENV)/bin/python benchmarks/speed.py
	$(VENV)/bin/python benchmarks/two_cores.py
	$(VENV)/bin/python benchmarks/threads.py

$(VENV)/.plain: pyproject.toml constraints.txt
	@$(INSTALL) .
	@touch $@

$(VENV)/.dev $(VENV)/.gpu $(VENV)/.peers: $(VENV)/.%: pyproject.toml constraints.txt
	@$(INSTALL) '.[$*]'
	@touch $@
