# shellcheck shell=bash
# Completion of cairn in bash. Bash starts a new word after a colon, so the files of PLUGIN:PATH come by default.
_cairn() {
    mapfile -t COMPREPLY < <("${1/#\~/$HOME}" completion --line "${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
    if [[ ${COMPREPLY[0]:-} == *: ]]; then compopt -o nospace; fi
}
complete -o default -F _cairn cairn
