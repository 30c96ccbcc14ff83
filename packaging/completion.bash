# Bash's completion for sealevel. The build fills in the commands and their options.
_sealevel() {
    local words='' valued='' runs='' word=${COMP_WORDS[COMP_CWORD]} i
    case ${COMP_WORDS[1]} in
    # @CASES@
    esac
    ((COMP_CWORD > 1)) || words='@COMMANDS@' runs=''

    # From the program's name on, the words are the program's to complete.
    for ((i = 2; i <= COMP_CWORD && ${#runs}; i++)); do
        if [[ " $valued " == *" ${COMP_WORDS[i]} "* ]]; then
            [[ ${COMP_WORDS[i + 1]} != = ]] || ((i++))
            ((i++))
        elif [[ ${COMP_WORDS[i]} != -* ]]; then
            ! declare -F _command_offset >/dev/null || _command_offset "$i"
            return
        fi
    done
    [[ $COMP_CWORD != 1 && $word != -* ]] || mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _sealevel sealevel
