#!/bin/bash -p
# Claude Code's shell prefix, written by `beekeeper install claude`. It is called with each shell
# line after the permission check, and with the command of each hook and MCP server.
# bash, since dash drops variables with unusual names; -p, so that it reads no start-up file.
beekeeper=__PROGRAM__
if [ -x "$beekeeper" ]; then
    exec "$beekeeper" __prefix "$1"
fi

shell=/bin/sh
case $1 in *' && pwd -P >| '*)
    echo "beekeeper: $beekeeper is gone, so builds are not capped. Install it again, or delete" \
        "CLAUDE_CODE_SHELL_PREFIX and its hook from Claude Code's settings.json." >&2
    shell=bash
    case $1 in 'source '*/snapshot-zsh-*) shell=zsh ;; esac
    ;;
esac
# shellcheck disable=SC2086 # a prefix may have arguments
exec ${BEEKEEPER_CLAUDE_SHELL_PREFIX:-$shell -c} "$1"
