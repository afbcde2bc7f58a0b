# A pre-merge gate for a DPC++ checkout: copy it to .github/workflows/fwdcheck.yml.
#
# It expects two things:
#   - the repository variables FWDCHECK_GIT and FWDCHECK_REV, which say where to get fwdcheck;
#   - a baseline, written once with `fwdcheck run --toolchain T --write-baseline FILE`.
name: fwdcheck

on:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  BASELINE: devops/fwdcheck-baseline.jsonl

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      # Put your own build here, on a runner that is large enough for it.
      - name: Build the compiler
        run: |
          python3 buildbot/configure.py --obj-dir build
          python3 buildbot/compile.py --obj-dir build
      - name: Build fwdcheck
        env:
          GIT: ${{ vars.FWDCHECK_GIT }}
          REV: ${{ vars.FWDCHECK_REV }}
        run: cargo install --locked --git "$GIT" --rev "$REV" --root tool fwdcheck
      # An artifact keeps neither symbolic links nor permissions; an archive does.
      - name: Pack both
        run: |
          tar -czf compiler.tar.gz -C build install
          tar -czf fwdcheck.tar.gz -C tool/bin fwdcheck
      - uses: actions/upload-artifact@v4
        with:
          name: tools-compiler
          path: compiler.tar.gz
          retention-days: 1
      - uses: actions/upload-artifact@v4
        with:
          name: tools-fwdcheck
          path: fwdcheck.tar.gz
          retention-days: 1

  shard:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
        with:
          sparse-checkout: devops
      - uses: actions/download-artifact@v4
        with:
          pattern: tools-*
          merge-multiple: true
      # Status 1 is a result, which the next job judges. Any other failure is this job's.
      - name: Run one shard
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        run: |
          tar -xzf compiler.tar.gz
          tar -xzf fwdcheck.tar.gz
          ./fwdcheck run --toolchain install/bin/clang++ --baseline "$BASELINE" \
            --shard "$SHARD/$SHARDS" --format json > "results-$SHARD.jsonl" || [ $? -eq 1 ]
      - uses: actions/upload-artifact@v4
        with:
          name: results-${{ matrix.shard }}
          path: results-*.jsonl

  # The check to require. It runs even if an earlier job failed, since a skipped check counts as passed.
  gate:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: tools-fwdcheck
      - uses: actions/download-artifact@v4
        with:
          pattern: results-*
          merge-multiple: true
      - name: Merge the shards
        run: |
          tar -xzf fwdcheck.tar.gz
          ./fwdcheck merge results-*.jsonl --github --html report/index.html --junit report/junit.xml
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: fwdcheck-report
          path: report
