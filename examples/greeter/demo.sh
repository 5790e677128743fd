#!/bin/sh
# Takes a small repository from a brief to landed, tested commits, and shows that the brief is true.
# Usage: demo.sh [NEW-FOLDER]
#
# In git-planr's source tree it builds that source; elsewhere it uses the git-planr on PATH. GIT_PLANR names another.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
source=$here/../..
if [ -z "${GIT_PLANR:-}" ] && [ -f "$source/src/main.rs" ] && command -v cargo >/dev/null; then
  (cd "$source" && cargo build --locked)
  GIT_PLANR=$(cd "$source" && cd "${CARGO_TARGET_DIR:-target}" && pwd)/debug/git-planr
fi
if [ -n "${GIT_PLANR:-}" ]; then
  PATH=$(cd "$(dirname "$GIT_PLANR")" && pwd):$PATH
fi
if ! command -v git-planr >/dev/null; then
  echo "git-planr is not on PATH; install it with: cargo install --locked --path ." >&2
  exit 1
fi

agent=$(git config planr.agent || true)
if [ $# -gt 0 ]; then
  mkdir -- "$1"
  cd -- "$1"
else
  cd "$(mktemp -d "${TMPDIR:-/tmp}/greeter.XXXXXX")"
fi
cp -R "$here/project/." .
git init --quiet --initial-branch=main
if ! git var GIT_AUTHOR_IDENT >/dev/null 2>&1; then
  git config user.name "Greeter example"
  git config user.email greeter@example.invalid
fi
git add --all --force
git commit --quiet --message "Greet in English and French"

if [ -n "$agent" ]; then
  echo "Using your agent: $agent"
else
  echo "No planr.agent is set, so a SCRIPTED agent stands in for a model. Everything else is real."
  cp "$here/scripted-agent.sh" .git/scripted-agent
  agent="'$(printf %s "$PWD" | sed "s/'/'\\\\''/g")/.git/scripted-agent'"
fi
git config planr.agent "$agent"
git planr init --local >/dev/null

git planr go --yes "The greeter should speak Italian (--lang it) and Portuguese (--lang pt). \
Both need a test, and a line in the README. --list should print the codes of all languages."

echo
git --no-pager log --oneline
echo
./test
./greet --lang it Ada
./greet --lang pt Ada
./greet --list
echo
echo "The repository is in $PWD"
