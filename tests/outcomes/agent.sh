#!/bin/sh
# A SCRIPTED agent for tests. A test's own script may redefine `planner`, `maker`, `reviewer` and `check`, or add `verifier`.
# With the argument `check` it is the repository's required check.
# `name` is an item's title. For a check it can also be `queue`, or `target` on a commit of the test's own.
# shellcheck disable=SC2034,SC2119,SC2120,SC2317,SC2329 # A test's script uses what this one does not.

result() { printf '%s' "$1" >"$PLANR_RESULT"; }
approve() { result '{"verdict": "complete"}'; }
write() { echo "${1:-$name}" >"$name.txt"; }

# Tells the test that this point is reached, and waits until the test lets it pass or has ended.
gate() {
  touch "$WORLD/at-$1"
  while [ -d "$WORLD" ] && [ ! -e "$WORLD/go-$1" ]; do sleep 0.05; done
}

planner() { cp "$WORLD/plan.json" "$PLANR_RESULT"; }
maker() { write; }
reviewer() { approve; }
check() { true; }

role=${1:-$PLANR_ROLE}
case $role in
check)
  # The first folder of the PATH may hold a git that counts the runner's calls.
  said=$(PATH=${PATH#*:} git log -1 --format='%s %(trailers:key=Planr-Change,separator=)')
  case $said in
  Write\ *) name=target ;;
  *\ Planr-Change*) name=queue ;;
  *) name=${said% } ;;
  esac
  reason=
  ;;
planner | verifier) name=plan reason= ;;
*)
  name=${PLANR_ITEM%-*}
  reason=$(sed -n 's/^  "reason": "\(.*\)",$/\1/p' "$PLANR_TASK")
  ;;
esac
echo $$ >>"$WORLD/pids"
echo "$role $name $reason" >>"$WORLD/turns"
turn=$(grep -c "^$role $name " "$WORLD/turns")
[ "$role" = check ] || cp "$PLANR_TASK" "$WORLD/task-$role-$name-$turn.json"

# shellcheck source=/dev/null
. "$WORLD/script.sh"
"$role"
