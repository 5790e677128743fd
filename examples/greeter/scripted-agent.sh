#!/bin/sh
# A SCRIPTED agent: no model is involved, and it knows only the brief in demo.sh.
# It keeps the agent contract, so the worktrees, checks, reviews and landings around it are real.
set -eu

# Time to watch the live view.
sleep "${GREETER_PAUSE:-1}"

plan() {
  cat >"$PLANR_RESULT" <<'JSON'
{"issues": [
  {"title": "Greet in Italian", "body": "Add Italian, as French is done.", "labels": ["language"],
   "done": ["`./greet --lang it Ada` prints `Ciao, Ada!`", "A test covers it"],
   "files": ["languages/it.txt", "tests/it.sh"]},
  {"title": "Greet in Portuguese", "body": "Add Portuguese, as French is done.", "labels": ["language"],
   "done": ["`./greet --lang pt Ada` prints `Olá, Ada!`", "A test covers it"],
   "files": ["languages/pt.txt", "tests/pt.sh"]},
  {"title": "Document the new languages", "body": "Add both to the table in the README.", "labels": ["docs"],
   "done": ["The README lists `it` and `pt`"], "files": ["README.md"], "depends_on": [1, 2]}
]}
JSON
}

# Usage: add_language CODE GREETING
add_language() {
  echo "$2" >"languages/$1.txt"
  cat >"tests/$1.sh" <<TEST
#!/bin/sh
[ "\$(./greet --lang $1 Ada)" = "$2, Ada!" ]
TEST
  echo "{\"summary\": \"Adds --lang $1, with a test.\"}" >"$PLANR_RESULT"
}

document() {
  cat >>README.md <<'TABLE'
| `it` | Italian |
| `pt` | Portuguese |
TABLE
  echo '{"summary": "Lists Italian and Portuguese in the README."}' >"$PLANR_RESULT"
}

# Usage: review COMMAND...
review() {
  if "$@"; then
    echo '{"verdict": "complete", "findings": []}'
  else
    echo '{"verdict": "not-complete", "findings": ["The definition of done is not met."]}'
  fi >"$PLANR_RESULT"
}

case $PLANR_ROLE:$PLANR_ITEM in
planner:*) plan ;;
maker:*italian*) add_language it Ciao ;;
maker:*portuguese*) add_language pt Olá ;;
maker:document*) document ;;
reviewer:*italian*) review sh tests/it.sh ;;
reviewer:*portuguese*) review sh tests/pt.sh ;;
reviewer:document*) review grep -q Portuguese README.md ;;
*) echo '{"needs_you": "The scripted agent knows only the greeter example."}' >"$PLANR_RESULT" ;;
esac
