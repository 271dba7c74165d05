# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Bash completion for verbsim. It asks the program for every name, so it cannot go stale.

# _verbsim_listed PROGRAM HEADING prints the names under that heading of `verbsim list`.
_verbsim_listed() {
    "$1" list 2>/dev/null | awk -v heading="$2" '/^[A-Z]/ { on = $1 == heading } on && /^  [^ ]/ { print $1 }'
}

_verbsim() {
    local program=$1 word=$2 previous=$3 names='' help command='' index
    help=$("$program" --help 2>/dev/null)
    local commands
    commands=$(awk '/^Commands:/ { on = 1; next } /^$/ { on = 0 } on && /^  [a-z]/ { print $1 }' <<<"$help")
    for ((index = 1; index < COMP_CWORD; ++index)); do
        if [[ ${COMP_WORDS[index]} == -- ]]; then
            # The rest is the command that exec runs.
            ((index + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
            return
        elif [[ -z $command ]] && grep -qxF -- "${COMP_WORDS[index]}" <<<"$commands"; then
            command=${COMP_WORDS[index]}
        fi
    done
    case $previous in
    --device) names=$(_verbsim_listed "$program" Devices) ;;
    --fix) names="all $(_verbsim_listed "$program" Fixes)" ;;
    --check | --engine | --format | --iwpmd | --strategy)
        # The refusal of an empty word lists the others.
        names=$("$program" list "$previous" '' 2>&1 | sed -n "s/.* takes \(.*\), not '.*/\1/p" | tr -d ,)
        ;;
    *)
        if [[ $word == -* ]]; then
            names=$(grep -oE -- '^ +(-h,)?--[a-z-]+' <<<"$help" | sed 's/.*--/--/')
        elif grep -qE -- "^ +$previous [A-Z]" <<<"$help" && [[ $previous == -* ]]; then
            return
        elif [[ -z $command ]]; then
            names=$commands
        elif [[ $command == @(run|explore|repro) ]]; then
            names=$(_verbsim_listed "$program" Scenarios)
        elif [[ $command == @(conform|bench) ]]; then
            names=$(_verbsim_listed "$program" Devices)
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$names" -- "$word")
}

complete -o default -F _verbsim verbsim
