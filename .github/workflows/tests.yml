name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    name: Python ${{ matrix.python }} on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      - name: Install PyTorch without CUDA, which saves several GB
        if: runner.os == 'Linux'
        run: pip install --no-deps -c constraints.txt torch --index-url https://download.pytorch.org/whl/cpu
      - name: Install the package
        run: |
          python .ci/check_platform.py
          pip install -c constraints.txt -e ".[dev]"
      - name: Install Chromium for the browser tests, which only the Linux image has
        if: runner.os == 'macOS'
        run: playwright install chromium
      - name: Train and evaluate, as the README does
        run: |
          echt-spitze train quick --out runs/quick
          echt-spitze eval runs/quick greedy
      - name: Lint, check the types and build the docs
        if: runner.os == 'Linux' && matrix.python == '3.11'
        run: |
          ruff check .
          ruff format --check .
          lint-imports --no-cache
          .ci/typecheck "$pythonLocation"
          mkdocs build --strict
      # Tests that send signals or set resource limits need a POSIX system, so Windows runs the
      # tests of the game, the evaluation and the stored formats.
      - name: Run the tests
        run: pytest -n auto ${{ runner.os == 'Windows' && 'tests/envs tests/evaluation/test_evaluation.py tests/test_releases.py' || '' }}
