# Runs git-planr on a schedule. Copy this file to .github/workflows/planr.yml, then set, under
# Settings > Secrets and variables > Actions:
#
#   PLANR_SOURCE       variable  A git URL of git-planr's source.
#   PLANR_REVISION     variable  The commit or tag to build. Change it to upgrade.
#   PLANR_TOKEN        secret    A classic token with the scopes repo and workflow. A fine-grained one cannot read
#                                the check runs of a private repository.
#   ANTHROPIC_API_KEY  secret    The agent's key. For another agent, change the three lines marked "agent".
#
# Without PLANR_TOKEN the workflow's own token is used. A push or a pull request made with that token starts no
# workflows, so required checks would never report: land = "pull-request" needs PLANR_TOKEN.
#
# `--any` takes every assigned item, so whoever can push to this repository can spend the agent's budget.
name: planr

on:
  schedule:
    - cron: "7,37 * * * *"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write
  actions: read
  checks: read
  deployments: read
  statuses: read

# This only saves minutes. Runners share nothing but the remote, so any number may work at once.
concurrency: planr

jobs:
  run:
    runs-on: ubuntu-latest
    # The next run takes over whatever this one leaves unfinished.
    timeout-minutes: 180
    env:
      PLANR_SOURCE: ${{ vars.PLANR_SOURCE }}
      PLANR_REVISION: ${{ vars.PLANR_REVISION }}
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.sha }}
          token: ${{ secrets.PLANR_TOKEN || github.token }}

      - id: cache
        uses: actions/cache@v6
        with:
          path: ~/.cargo/bin/git-planr
          key: git-planr-${{ runner.os }}-${{ runner.arch }}-${{ vars.PLANR_REVISION }}

      - uses: dtolnay/rust-toolchain@master
        if: steps.cache.outputs.cache-hit != 'true'
        with:
          toolchain: "1.100"

      - id: install
        name: Build git-planr
        if: steps.cache.outputs.cache-hit != 'true'
        run: cargo install --locked --git "${PLANR_SOURCE:?}" --rev "${PLANR_REVISION:?}" git-planr

      - uses: actions/setup-node@v7
        with:
          node-version: 26

      # Also install here whatever the project's own checks need.
      - id: agent
        name: Install the agent
        run: npm install --global @anthropic-ai/claude-code # agent

      - id: run
        name: Work until nothing can move
        env:
          PLANR_AGENT: claude # agent
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }} # agent
          GH_TOKEN: ${{ secrets.PLANR_TOKEN || github.token }}
          PLANR_FORGE: github
          # Hosted machines can share a name, which would make two runs one worker.
          PLANR_WORKER_ID: actions-${{ github.run_id }}-${{ github.run_attempt }}
        run: |
          git config user.name git-planr
          git config user.email git-planr@noreply.invalid
          git config planr.agent "$PLANR_AGENT"
          git config planr.forge "$PLANR_FORGE"
          git planr init
          exec git planr run --until-idle --any
