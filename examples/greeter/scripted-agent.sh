#!/bin/sh
# A SCRIPTED agent: no model is involved, and it knows only the brief in demo.sh.
# It keeps the agent contract, so the worktrees, checks, reviews and landings around it are real.
# Its first plan overlooks `--list` on purpose, so that the verifier has something to find.
set -eu

# Time to watch the live view.
sleep "${GREETER_PAUSE:-1}"

wants_a_list() { grep -q '"brief":.*--list' "$PLANR_TASK"; }

plan() {
  list=
  if wants_a_list; then list=', "./greet --list prints the code of every language"'; fi
  {
    echo '{"acceptance": ["The greeter greets in Italian and in Portuguese", "The README lists every language"'"$list],"
    cat <<'JSON'
"issues": [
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
  } >"$PLANR_RESULT"
}

plan_again() {
  if wants_a_list && ! ./greet --list | grep -qx en; then
    cat <<'JSON'
{"issues": [{"title": "List the languages", "body": "`./greet --list` greets someone called --list.",
  "done": ["`./greet --list` prints one code on each line"], "files": ["greet"]}]}
JSON
  else
    echo '{"error": "The scripted agent knows only the greeter example."}'
  fi >"$PLANR_RESULT"
}

# Usage: criterion STATEMENT COMMAND
criterion() {
  if sh -c "$2" >/dev/null 2>&1; then met=true; else met=false; fi
  printf '{"statement": "%s", "met": %s, "run": "%s"}' "$1" "$met" "$2"
}

verify() {
  echo '{"criteria": ['
  criterion "The greeter greets in Italian and in Portuguese" \
    "./greet --lang it Ada | grep Ciao && ./greet --lang pt Ada | grep Olá"
  echo ,
  criterion "The README lists every language" "grep Italian README.md && grep Portuguese README.md"
  if wants_a_list; then
    echo ,
    criterion "./greet --list prints the code of every language" "./greet --list | xargs | grep -x 'en fr it pt'"
  fi
  echo ']}'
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

add_list() {
  script=$(awk '/^language=en/ {
    print "if [ \"${1:-}\" = --list ]; then"
    print "  for file in \"$(dirname \"$0\")\"/languages/*.txt; do basename \"$file\" .txt; done"
    print "  exit"
    print "fi"
  } /^# Usage/ { $0 = $0 ", or greet --list" } { print }' greet)
  printf '%s\n' "$script" >greet
  echo '{"summary": "Adds --list."}' >"$PLANR_RESULT"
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
planner:*) if grep -q '^  "issues":' "$PLANR_TASK"; then plan_again; else plan; fi ;;
verifier:*) verify >"$PLANR_RESULT" ;;
maker:*italian*) add_language it Ciao ;;
maker:*portuguese*) add_language pt Olá ;;
maker:document*) document ;;
maker:list*) add_list ;;
reviewer:*italian*) review sh tests/it.sh ;;
reviewer:*portuguese*) review sh tests/pt.sh ;;
reviewer:document*) review grep -q Portuguese README.md ;;
reviewer:list*) review grep -q -e --list greet ;;
*) echo '{"needs_you": "The scripted agent knows only the greeter example."}' >"$PLANR_RESULT" ;;
esac
