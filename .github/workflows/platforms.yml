# cosim on the real systems. Everything else that a change has to pass is in .ci/run.
name: platforms

on: [push, pull_request]

permissions:
  contents: read

jobs:
  try:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest, macos-15-intel, ubuntu-latest, ubuntu-24.04-arm]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - name: Install cosim
        run: python -m pip install -e .
      - name: The cold start
        run: cosim run scenarios/cold_start_-20.yaml
      - name: The shipped scenarios against their baselines from Linux
        run: cosim check scenarios
      - name: Install what the tests need
        run: python -m pip install -e ".[cluster,cross]" hypothesis psutil pytest pytest-xdist
      - name: The tests of workers, failures, files and FMU loading
        run: >-
          python -m pytest -q -n auto tests/workers tests/fmi tests/cli tests/execution
          tests/report/test_files.py tests/report/test_ownership.py
          --deselect tests/report/test_ownership.py::test_training_refuses_before_it_starts
      - uses: actions/upload-artifact@v7
        if: ${{ failure() }}
        with:
          name: results-${{ matrix.system }}
          path: results
