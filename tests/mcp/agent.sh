#!/bin/sh
# A scripted agent, with no model: it plans three greetings and writes a file for each.
set -eu

issue() {
    printf '{"title": "Greet in %s", "body": "Add it.", "done": "It is there.", "files": ["%s.txt"], "depends_on": [%s]}' "$1" "$1" "$2"
}

case $PLANR_ROLE in
planner) echo "{\"issues\": [$(issue italian ''), $(issue latin ''), $(issue portuguese 1)]}" ;;
maker)
    echo "A greeting" >"$(grep -o '[a-z]*\.txt' "$PLANR_TASK" | head -n 1)"
    echo '{"summary": "Added it", "cost_usd": 0.25}'
    ;;
reviewer) echo '{"verdict": "complete"}' ;;
esac >"$PLANR_RESULT"
