#!/bin/sh
# Imports a task list in one clone. Four workers on two clones then finish it, with only a git remote between them.
# Usage: demo.sh [NEW-FOLDER]
#
# It uses the git-planr on PATH, or else builds this source tree. The workers are shell loops that write no code.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
if ! command -v git-planr >/dev/null; then
  PATH=$(cd "$here/../.." && cargo build --locked && cd "${CARGO_TARGET_DIR:-target}/debug" && pwd):$PATH
fi
if [ $# -gt 0 ]; then
  mkdir -- "$1"
  cd -- "$1"
else
  cd "$(mktemp -d "${TMPDIR:-/tmp}/two-clones.XXXXXX")"
fi
export GIT_AUTHOR_NAME=Example GIT_AUTHOR_EMAIL=example@example.invalid
export GIT_COMMITTER_NAME=$GIT_AUTHOR_NAME GIT_COMMITTER_EMAIL=$GIT_AUTHOR_EMAIL

# Shows a command, and runs it in a clone.
on() {
  clone=$1
  shift
  printf '\n%s$ %s\n' "$clone" "$*"
  (cd "$clone" && "$@")
}

# Picks and finishes items until all are settled.
work() {
  cd "$1"
  export PLANR_WORKER_ID="$1-$2"
  tries=0
  while [ ! -e ../failed ]; do
    tries=$((tries + 1))
    if [ "$tries" -gt 200 ]; then
      echo "$PLANR_WORKER_ID gave up waiting for the others." >&2
      exit 1
    fi
    packet=$(git planr pick --json)
    case $packet in
      *'"reason":"all_settled"'*) return ;;
      *'"reason":"nothing_ready"'*) sleep 0.3 ;;
      *)
        title=${packet#*'"title":"'}
        sleep 0.3
        git planr "done" --summary "Finished by $PLANR_WORKER_ID" >/dev/null
        printf '  %-10s finished %s\n' "$PLANR_WORKER_ID" "${title%%'"'*}"
        ;;
    esac
  done
}

git init --quiet --bare --initial-branch=main remote.git
git init --quiet --initial-branch=main laptop
git -C laptop remote add origin "$PWD/remote.git"
cp "$here/tasks.md" laptop
git -C laptop add tasks.md
git -C laptop commit --quiet --no-gpg-sign --message "List the tasks"

on laptop git planr init shortener
on laptop git planr import tasks.md --confirm
on laptop git push --quiet origin main
git clone --quiet remote.git server
on server git planr map show

printf '\nTwo workers on each clone now loop over: git planr pick, git planr done\n'
for clone in laptop server; do
  for number in 1 2; do
    (
      trap '[ $? -eq 0 ] || touch ../failed' EXIT
      work "$clone" "$number"
    ) &
  done
done
wait
[ ! -e failed ]

for clone in laptop server laptop; do
  git -C "$clone" planr sync >/dev/null
done
on laptop git planr map status
if [ "$(git -C laptop planr map show --json)" != "$(git -C server planr map show --json)" ]; then
  echo "The clones show different maps." >&2
  exit 1
fi
printf '\nBoth clones show the same map. They are in %s\n' "$PWD"
