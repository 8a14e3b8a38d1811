# Completion of cairn in fish.
function __cairn_candidates
    cairn completion --line (commandline --current-process --cut-at-cursor | string collect) 2>/dev/null | string match '*'
end
complete --command cairn --condition '__cairn_candidates >/dev/null' --no-files --arguments '(__cairn_candidates)'
