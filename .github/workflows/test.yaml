name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: "20.19"
      - uses: mamba-org/setup-micromamba@v2
      - name: Lint the workflows
        run: |
          micromamba create --yes --prefix "$RUNNER_TEMP/actionlint" --channel conda-forge actionlint
          "$RUNNER_TEMP/actionlint/bin/actionlint"
      - name: Lint and test, on the embedded cluster
        run: sudo env "PATH=$PATH" .ci/run
