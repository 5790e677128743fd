#!/bin/sh
# A SCRIPTED agent, and with `check` a check, that take each of twelve issues to another state and hold it there.
set -eu

hold() {
  line=0
  while :; do
    echo "Thinking, part $((line += 1))"
    sleep 1
  done
}

if [ "${1:-}" = check ]; then
  if [ -e checking.txt ] || { [ -e queued.txt ] && [ -e "$HOME/hold-the-queue" ]; }; then hold; fi
  exit
fi

if [ "$PLANR_ROLE" = planner ]; then
  exec cp "$(dirname "$0")/every-state.json" "$PLANR_RESULT"
fi

result='{"verdict": "complete", "findings": [], "cost_usd": 0.21}'
case $PLANR_ROLE:$PLANR_ITEM in
maker:*german*) hold ;;
maker:*spanish*) echo Hola >checking.txt ;;
reviewer:*dutch*) hold ;;
maker:*polish*) if [ -e polish.txt ]; then hold; else echo Czesc >polish.txt; fi ;;
reviewer:*polish*) result='{"verdict": "not-complete", "findings": ["The accents are missing."]}' ;;
maker:keep-*) echo catalog >shared.txt ;;
maker:read-*) if [ -e shared.txt ]; then hold; else echo locale >shared.txt; fi ;;
maker:*swedish*) echo Hej >queued.txt ;;
maker:*arabic*) result='{"needs_you": "Should the name stand before or after the greeting?"}' ;;
maker:*welsh*) result='{"retry_after_seconds": 3000}' ;;
maker:*) printf 'Ciao\n' >"languages/$PLANR_ITEM.txt" && sed -i 's/English/English (the default)/' README.md ;;
esac
echo "$result" >"$PLANR_RESULT"
