# Completion of vecberg for fish. The command itself knows the candidates.

function __vecberg_wants_files
    set -l typed (commandline -opc | string replace -r '^~/' $HOME/)
    set -l current (commandline -ct | string unescape)
    set -g __vecberg_lines ($typed[1] completion fish -- $typed[2..] "$current" 2>/dev/null)
    string match -q 'files*' -- $__vecberg_lines[1]
end

complete -c vecberg -n __vecberg_wants_files --force-files
complete -c vecberg -n 'not __vecberg_wants_files' --no-files -a '$__vecberg_lines[2..]'
