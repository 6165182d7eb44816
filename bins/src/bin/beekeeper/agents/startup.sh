# shellcheck shell=bash disable=SC1090,SC2195
# A start-up file for bash and zsh, written by `beekeeper install __AGENT__`. The shell reads it after
# the agent's permission check, and starts again under a cap if its line is a build.
__bee_line=${BASH_EXECUTION_STRING-${ZSH_EXECUTION_STRING-}}
__bee_next=${__BASH_ENV__-}
case __AGENT__:$__bee_line in codex:* | 'gemini:shopt -u promptvars '*)
    # The command sees the user's own values, and the shells that it starts do not come here.
    export BEEKEEPER_STARTUP=__FILE__
    if [ -n "$__bee_next" ]; then export BASH_ENV="$__bee_next"; else unset BASH_ENV; fi
    if [ "${ZDOTDIR-}" = __DIR__ ]; then
        if [ -n "${__ZDOTDIR__-}" ]; then export ZDOTDIR="${__ZDOTDIR__}"; else unset ZDOTDIR; fi
    fi

    if [ ! -x __PROGRAM__ ]; then
        echo beekeeper: __PROGRAM__ is gone, so builds are not capped. Install it again, \
            or delete the settings that name __DIR__ >&2
    elif [ -n "$__bee_line" ] && __PROGRAM__ __is-heavy __AGENT__ "$__bee_line"; then
        if [ -n "${ZSH_VERSION-}" ]; then
            __bee_shell=("$ZSH_NAME")
            case $ZSH_ARGZERO in */zsh) __bee_shell=("$ZSH_ARGZERO") ;; esac
            if [[ -o login ]]; then __bee_shell+=(-l); fi
        else
            __bee_shell=("$BASH" "-${-//c/}")
            if shopt -q login_shell; then __bee_shell+=(-l); fi
        fi
        if [[ -o pipefail ]]; then __bee_shell+=(-o pipefail); fi
        exec __PROGRAM__ __cap __AGENT__ "${__bee_shell[@]}" -c "$__bee_line" "${ZSH_ARGZERO-$0}" "$@"
    fi
    ;;
esac

if [ -n "${ZSH_VERSION-}" ]; then __bee_next=${ZDOTDIR-$HOME}/.zshenv; fi
if [ -r "$__bee_next" ] && [ "$__bee_next" != __FILE__ ]; then . "$__bee_next"; fi
unset __bee_line __bee_next
