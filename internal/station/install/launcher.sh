#!/bin/sh
# `huddle init` wrote this file, and `huddle uninit` removes it.
# It runs Huddle wherever an upgrade has put it, so the client's settings never have to change.
huddle=
{ IFS= read -r huddle <PROGRAM_FILE; } 2>/dev/null
[ -x "$huddle" ] || huddle=$(command -v huddle)
case $huddle in /*) exec "$huddle" "$@" ;; esac

echo "huddle was not found. Put it on PATH, or run it once from its new folder." >&2
[ "$1" != mcp ] || exit 1
# A hook takes its event and succeeds, so that the agent's work goes on.
cat >/dev/null
echo '{}'
