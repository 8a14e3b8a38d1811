#compdef cairn
_cairn() {
    local -a found=(${(f)"$(${~words[1]} completion --line "${words[1,CURRENT]}" 2>/dev/null)"})
    if [[ $found[1] == *: ]]; then
        compadd -S '' -a found
    elif (($#found)); then
        compadd -a found
    else
        compset -P 1 '*:'
        _files
    fi
}
# This file is either the function's own, on fpath, or sourced.
if [[ $funcstack[1] == _cairn ]]; then _cairn "$@"; else compdef _cairn cairn; fi
