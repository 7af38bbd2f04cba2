# shellcheck shell=bash
# Completion for orbis. `make` appends `orbis help completion`, which fills these.
declare -gA _orbis_usage    # by command
declare -gA _orbis_operands # by command: how many files it takes, or many, or topic
declare -gA _orbis_values   # by key: its choices, or / for a path

# _orbis_keys TYPED SUFFIX: the sections, or once one is typed, its keys.
_orbis_keys() {
    local key name=
    [[ $1 == *.*.* ]] && name=${1#*.}
    for key in "${!_orbis_values[@]}"; do
        if [[ $1 != *.* ]]; then
            echo "${key%%.*}."
        elif [[ $key != *.NAME.* || $name ]]; then
            echo "${key/NAME/"${name%.*}"}$2"
        fi
    done
}

# _orbis_offer TYPED WORDS
_orbis_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$2" -- "$1" | sort -u)
    if [[ ${COMPREPLY[0]-} == *[.=] ]]; then
        compopt -o nospace
    fi
}

# _orbis_wants_file COMMAND WORD...: whether the command takes more files than the words name.
_orbis_wants_file() {
    local left=${_orbis_operands[$1]} word
    [[ $left == many ]] && return
    for word in "${@:2}"; do
        case $word in
        -o | --output | --repeat) left=$((left + 1)) ;;
        -* | *=*) ;;
        *) left=$((left - 1)) ;;
        esac
    done
    ((left > 0))
}

# Leaving COMPREPLY empty lets bash complete a file's name.
_orbis() {
    local words
    # Not COMP_WORDS, which is also split at each "=". The added letter keeps an empty last word.
    # shellcheck disable=SC2162 # a backslash joins words
    read -a words <<<"${COMP_LINE:0:COMP_POINT}x"
    local typed=${words[-1]%x} before=${words[-2]} command=${words[1]} key
    local usage=${_orbis_usage[$command]-}
    COMPREPLY=()
    if ((${#words[@]} == 2)); then
        _orbis_offer "$typed" "${!_orbis_usage[*]} --help --version"
    elif [[ ! $usage || $before == -o || $before == --output || $typed == -*=* ]]; then
        return
    elif [[ $typed == -* ]]; then
        _orbis_offer "$typed" "--help $(grep -oE -- '\B--?[a-z-]+' <<<"$usage")"
    elif [[ ${_orbis_operands[$command]} == topic ]]; then
        _orbis_offer "$typed" "${!_orbis_usage[*]} $(grep -oE '[a-z]+' <<<"$usage") $(_orbis_keys "$typed" '')"
        COMPREPLY=("${COMPREPLY[@]%.}")
    elif [[ $typed == ?*=* ]]; then
        key=${typed%%=*}
        [[ $key == *.*.* ]] && key=${key%%.*}.NAME.${key##*.}
        [[ ${_orbis_values[$key]-/} == / ]] && return
        _orbis_offer "${typed#*=}" "${_orbis_values[$key]}"
        [[ $2 == *=* ]] && COMPREPLY=("${COMPREPLY[@]/#/${typed%%=*}=}") # if COMP_WORDBREAKS lacks "="
    elif _orbis_wants_file "${words[@]:1:${#words[@]}-2}" &&
        [[ $typed == */* || $(compgen -f -- "$typed") ]]; then
        return
    elif [[ $before != --repeat ]]; then
        _orbis_offer "$typed" "$(_orbis_keys "$typed" =)"
    fi
    compopt +o default
}

complete -o default -F _orbis orbis
