PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
INSTALL := $(BIN)/python $(PIP)
DENO := DENO_NO_UPDATE_CHECK=1 $(BIN)/deno
HTML := templates static

.PHONY: run run-cluster test test-cluster test-clis test-api lint format bench

run: $(VENV)/.run
	@$(BIN)/meetingroom serve $(ARGS)

# When either ends, so does the other. Ctrl-C reaches the worker by itself.
run-cluster: $(VENV)/.run
	@test -n "$$MEETINGROOM_REDIS_URL" || { echo "Set MEETINGROOM_REDIS_URL, as in redis://127.0.0.1:6379/0" >&2; exit 2; }
	@$(BIN)/meetingroom worker --beat & worker=$$!; $(BIN)/meetingroom serve $(ARGS) & web=$$!; \
	trap 'kill $$web; wait; exit' INT; trap 'kill $$web $$worker; wait; exit' TERM HUP; \
	while kill -0 $$web 2>/dev/null && kill -0 $$worker 2>/dev/null; do sleep 1; done; \
	kill $$web $$worker 2>/dev/null; wait; echo "The web node or the worker ended, so both were stopped." >&2; exit 1

test: $(VENV)/.test
	$(BIN)/pytest --numprocesses 3 --dist worksteal $(ARGS)

test-cluster: $(VENV)/.test
	TEST_MODE=cluster $(BIN)/pytest --numprocesses 3 --dist worksteal $(ARGS)

# Linux only. The network namespace has nothing but loopback, so no CLI can reach its maker.
CLIS := @openai/codex@0.177.3 opencode-ai@1.19.5 @anthropic-ai/claude-code@2.1.358
test-clis: $(VENV)/.test .clis/.ready
	unshare --map-root-user --net sh -c 'ip link set lo up && exec "$$@"' - $(BIN)/pytest tests/clis \
	  --clis "$(CURDIR)/.clis/node_modules/.bin:$$(dirname "$$(command -v node)"):/usr/bin:/bin" $(ARGS)

SCHEMATHESIS := schemathesis==4.32.5
test-api: $(VENV)/.test .venv-api/.ready
	$(BIN)/python -m tests.fuzzing.api "$(CURDIR)/.venv-api/bin/schemathesis" $(ARGS)

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry .
	$(BIN)/djangofmt --check $(HTML)
	$(BIN)/djangofmt check $(HTML)
	$(DENO) fmt --check
	$(DENO) lint
	$(BIN)/python -m tests.line_lengths

format: $(VENV)/.test
	$(BIN)/ruff check --select I --fix .
	$(BIN)/ruff format .
	$(BIN)/djangofmt $(HTML)
	$(DENO) fmt

bench: .venv-bench/.ready
	.venv-bench/bin/python -m tests.benchmarks $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Name one: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Meeting Room into $(VENV). This takes a minute or two, once."
	@$(INSTALL) --editable '.[local,postgres]'
	@touch $@

$(VENV)/.test: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Meeting Room and its test tools into $(VENV)."
	@$(INSTALL) --editable '.[local,postgres,dev]'
	@touch $@ $(VENV)/.run

.venv-bench/.ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-bench
	@.venv-bench/bin/python $(PIP) 'pip>=25.1'
	@.venv-bench/bin/python $(PIP) --editable '.[postgres,dev]' --group bench
	@touch $@

.venv-api/.ready: Makefile
	$(PYTHON) -m venv .venv-api
	@.venv-api/bin/python -m pip install --quiet --disable-pip-version-check $(SCHEMATHESIS)
	@touch $@

.clis/.ready: Makefile
	npm install --silent --no-package-lock --prefix .clis $(CLIS)
	@touch $@
