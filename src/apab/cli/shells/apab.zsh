#compdef apab

_apab() {
    local kind value hint line="${words[1,CURRENT-1]} $PREFIX"
    local -a values fields
    compset -P '*='
    while IFS=$'\t' read -r kind value hint; do
        case $kind:$value in
            plain:*=) fields+=("$value${hint:+:$hint}") ;;
            plain:*) values+=("$value${hint:+:$hint}") ;;
            dir:*) _files -/ ;;
            file:*) _files ;;
        esac
    done < <(env _APAB_COMPLETE=line_complete COMP_LINE="$line" $words[1] 2>/dev/null)
    _describe -V value values -- fields -S ''
}

if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
    _apab "$@"
else
    compdef _apab apab
fi
