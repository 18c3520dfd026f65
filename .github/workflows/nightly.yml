name: Nightly regression

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  regress:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container: debian:13
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4, 5, 6, 7, 8]
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
      - name: Run this shard of a million seeds that no earlier night has run
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: |
          first=$((GITHUB_RUN_NUMBER * 1000000))
          make regress QEMU=no WITH=spins,rewrites SEEDS="$first..$((first + 999999))" SHARD="$SHARD"
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: failures-${{ matrix.shard }}
          path: build/regress

  # What takes too long for `make test`.
  hardware:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        target: [formal, axi, synth, test-lockstep]
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
      - env:
          TARGET: ${{ matrix.target }}
        run: make "$TARGET" QEMU=no LOCKSTEP_SEEDS=1..10000
