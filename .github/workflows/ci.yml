name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        debian: [12, 13]
    container:
      image: debian:${{ matrix.debian }}
      # Real programs run with address randomisation off, which the default filter forbids.
      options: --security-opt seccomp=unconfined
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: build/emulators
          key: emulators-debian-${{ matrix.debian }}-${{ hashFiles('sim/shims/qemu/**') }}
          restore-keys: emulators-debian-${{ matrix.debian }}-
      - run: .ci/run

  # The action, as another project would use it.
  action:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    container:
      image: debian:13
      options: --security-opt seccomp=unconfined
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/setup
      - run: apt-get install -y --no-install-recommends linux-perf
      - run: topasim exec -- perf record -e intel_pt//u -- ls
