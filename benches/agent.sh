#!/bin/sh
# A scripted agent: no model is involved. A maker takes BENCH_SECONDS and writes one file; a reviewer passes it.
set -eu

if [ "$PLANR_ROLE" = reviewer ]; then
  echo '{"verdict": "complete", "findings": []}' >"$PLANR_RESULT"
else
  : >"$BENCH_STARTS/$PLANR_ITEM"
  sleep "$BENCH_SECONDS"
  echo "$PLANR_ITEM" >"$PLANR_ITEM.txt"
fi
