#!/bin/sh
# A scripted agent: no model is involved. Its item's description gives the seconds that a maker and a reviewer take,
# and how often the reviewer sends the change back. Each turn reports one token, by which turns are counted.
set -eu

read -r making reviewing rejections <<END
$(sed -n 's/.*"description": "Stages: \([0-9. ]*\)".*/\1/p' "$PLANR_TASK" | head -n 1)
END

if [ "$PLANR_ROLE" = maker ]; then
  sleep "$making"
  echo turn >>"$PLANR_ITEM.txt"
  echo '{"tokens": 1}' >"$PLANR_RESULT"
else
  sleep "$reviewing"
  if [ "$(wc -l <"$PLANR_ITEM.txt")" -gt "$rejections" ]; then verdict=complete; else verdict=not-complete; fi
  echo "{\"verdict\": \"$verdict\", \"findings\": [\"Once more.\"], \"tokens\": 1}" >"$PLANR_RESULT"
fi
