function __apab_complete
    set -l word (commandline --current-token --cut-at-cursor)
    set -l field (string match --regex '.*=' -- $word)
    set -l typed (string replace --regex '.*=' '' -- $word)
    set -l line (commandline --current-process --cut-at-cursor)
    for answer in (env _APAB_COMPLETE=line_complete COMP_LINE="$line" apab 2>/dev/null)
        set -l parts (string split \t -- $answer)
        switch $parts[1]
            case plain
                printf '%s\t%s\n' "$field$parts[2]" $parts[3]
            case dir
                printf '%s\n' "$field"(__fish_complete_directories "$typed")
            case file
                printf '%s\n' "$field"(__fish_complete_path "$typed")
        end
    end
end

complete --command apab --no-files --keep-order --arguments '(__apab_complete)'
