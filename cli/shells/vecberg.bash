# Completion of vecberg for bash. The command itself knows the candidates.

_vecberg() {
    # Bash has also split at = and :, so pieces with no space between them are joined again.
    local rest=${COMP_LINE:0:COMP_POINT} words=('') piece
    for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
        [[ $rest == [[:space:]]* ]] && words+=('')
        rest=${rest#"${rest%%[![:space:]]*}"}
        piece=${rest:0:${#piece}}
        rest=${rest:${#piece}}
        words[-1]+=${piece//[\"\'\\]/}
    done
    words=("${words[@]/#\~\//"$HOME"/}")

    local kind candidate ending
    COMPREPLY=()
    {
        read -r kind _
        while IFS=$'\t' read -r candidate _; do
            ending=${candidate:${#words[-1]}}
            COMPREPLY+=("$2${ending:+$(printf %q "$ending")}")
        done
    } < <("${words[0]}" completion bash -- "${words[@]:1}" 2>/dev/null)
    [[ $kind != files ]] || compopt -o default
}

complete -F _vecberg vecberg
