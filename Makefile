PYTHON ?= python3
BIN := .venv/bin
RUN := $(BIN)/beamscout run
STUDIES := quickstart reference munich coherent hardware mobility block-length feedback blockage \
	munich-walk site site-training large-arrays multi-user nr-fr2 wigig bm-case1 bm-case2 leaderboard

DEMO_AGENTS := agents=[exhaustive, {agent: mlp, label: mlp-trained, trained: true}]

.PHONY: demo test lint docs results list-results bench reference

demo: .venv/installed  ## The learners against exhaustive search, on the reference link and in Munich, and one that is trained.
	$(RUN) reference --out results/demo/reference --set link.snr_db=0
	$(RUN) munich --out results/demo/munich --set budget.overhead=0.1 --set trials=50
	$(RUN) site --out results/demo/site --set budget.slots=10 --set trials=1000 --set '$(DEMO_AGENTS)'

test: .venv/installed
	$(BIN)/pytest -n 2 --dist worksteal

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=src $(BIN)/lint-imports

docs: .venv/installed  ## The manual as a site, in site/. A broken link or anchor fails it.
	$(BIN)/mkdocs build

results: .venv/installed  ## Everything in results/.
	for study in $(STUDIES); do $(RUN) $$study || exit; done
	$(BIN)/beamscout paper prasanna --out results/prasanna
	$(BIN)/beamscout paper ktari --out results/ktari
	$(BIN)/python benchmarks/readme_figure.py
	$(MAKE) list-results

list-results:  ## Lets another clone recognise the committed results as beamscout's own.
	for list in $$(git ls-files 'results/*.committed-files'); do \
		own=$$(dirname $$list)/.beamscout-files; \
		if test -f $$own; then sort -u $$own $$list -o $$list; fi; \
	done

bench: .venv-bench/installed  ## Rewrites the tables in docs/results/speed.md.
	.venv-bench/bin/python benchmarks/run.py

reference: .venv/installed
	$(BIN)/beamscout schema --markdown > docs/reference.md

.venv/installed: pyproject.toml constraints.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@

.venv-bench/installed: pyproject.toml constraints.txt benchmarks/requirements.txt
	test -d .venv-bench || $(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet -c constraints.txt -e . -r benchmarks/requirements.txt
	touch $@
