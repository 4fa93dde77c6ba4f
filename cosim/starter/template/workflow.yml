name: cosim

on: [push, pull_request]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - name: Install cosim
        # cosim is not on PyPI. Set the repository variable COSIM_SOURCE to where you have it from:
        # git+https://HOST/PATH/cosim.git@COMMIT, or the path of a wheel in this repository.
        env:
          COSIM_SOURCE: ${{ vars.COSIM_SOURCE }}
        run: python -m pip install "${COSIM_SOURCE:?set this repository variable to the git URL or wheel of cosim}"
      - name: Check the scenarios
        run: cosim check scenarios
      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('results/check.md') }}
        run: cat results/check.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: results
          path: results
