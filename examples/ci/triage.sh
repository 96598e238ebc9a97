#!/usr/bin/env bash
# Usage: triage.sh LOG
# Has clai look into a failed build, and writes its findings as Markdown. Needs clai and jq.
set -o errexit -o nounset -o pipefail

log=${1:?usage: triage.sh LOG}
schema=$(dirname "$0")/triage.schema.json

# There is one result object even when clai fails, so keep it and look at the status afterwards.
status=0
result=$(clai --task --json --no-history --max-turns 15 --timeout 300 --json-schema "$schema" \
  -- "The build failed, and its log is in $log. Find the cause. Change nothing." </dev/null) || status=$?

if ((status != 0)); then
  jq --raw-output '"No triage: \(.error.message // .status)"' <<<"$result" >&2
  exit "$status"
fi

jq --raw-output '.output | "## Why the build failed", "", .cause, "", (.files[] | "- \(.)"), "", "Suggested fix: \(.fix)"' <<<"$result"
