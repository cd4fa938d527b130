name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the version comes from the tags
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26.x"
      - name: Prepare Linux
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends bash-completion fish lintian zsh
          # Ubuntu otherwise keeps Chromium from starting its sandbox.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: make lint
      - run: make test
      - run: make test-install
      - run: make dist
      - if: runner.os == 'Linux'
        run: lintian --fail-on error,warning dist/*.deb
      - uses: actions/upload-artifact@v4
        with:
          name: hone-${{ runner.os }}
          path: dist/

  image:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: docker build -t hone .
      - run: docker run --rm hone demo
      - name: Serve with the defaults
        run: |
          docker run -d --name hone -p 127.0.0.1:4663:4663 -v hone:/data hone
          curl -fsS --retry 10 --retry-all-errors --retry-delay 1 http://localhost:4663/api/v1/health
          test "$(curl -s -o /dev/null -w '%{http_code}' http://localhost:4663/api/v1/skills)" = 401
          token=$(docker exec hone sed -n 's/^web_token: *//p' /data/secrets.yaml)
          curl -fsS -H "Authorization: Bearer $token" http://localhost:4663/api/v1/skills
