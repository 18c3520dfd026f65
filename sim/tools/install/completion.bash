# Bash completion for topasim. It asks the program for its commands, options and settings.

_topasim_offer() {
	mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

# The first word of each entry that `topasim ARGUMENT...` lists.
_topasim_names() {
	"$@" 2>/dev/null | awk '/^  [a-z0-9]/ { print $1 }'
}

_topasim_choices() {
	"$1" list settings 2>/dev/null | awk -v key="$2" '
		found { if (sub(/^[^;]*; /, "") && !/[0-9] to |any number/) print; exit }
		$1 == key { found = 1 }' | tr ',' '\n' | awk 'NF == 1'
}

_topasim_options() {
	"$1" "$2" --help 2>/dev/null | sed -nE 's/^ +(-[a-zA-Z], )?(--[a-z-]+).*/\2/p'
	echo --help
}

# Bash makes three words of KEY=VALUE. With no offer, it completes file names.
_topasim() {
	local program=${1/#\~/$HOME} word=$2 previous=$3 command=${COMP_WORDS[1]-} i

	COMPREPLY=()
	for ((i = 2; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- && $command != run && $command != sweep ]] || continue
		((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return 0
	done
	if ((COMP_CWORD == 1)); then
		_topasim_offer "$(_topasim_names "$program" --help) --help --version" "$word"
	elif [[ $previous == --set || $previous == --vary ]]; then
		_topasim_offer "$(_topasim_names "$program" list settings | sed 's/$/=/')" "$word"
		compopt -o nospace 2>/dev/null
	elif [[ ${COMP_WORDS[COMP_CWORD]} == = ]]; then
		_topasim_offer "$(_topasim_choices "$program" "$previous")" ""
	elif [[ $previous == = ]]; then
		_topasim_offer "$(_topasim_choices "$program" "${COMP_WORDS[COMP_CWORD - 2]}")" "$word"
	elif [[ $word == -* ]]; then
		_topasim_offer "$(_topasim_options "$program" "$command")" "$word"
	elif [[ $command == list ]]; then
		_topasim_offer "$("$program" list --help | sed 's/.*\[\(.*\)\].*/\1/; s/|/ /g; q')" "$word"
	elif [[ ($command == run || $command == sweep) && $previous != --?* && $word != */* ]]; then
		_topasim_offer "$(_topasim_names "$program" list scenarios)" "$word"
		mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -X '!*.scn' -- "$word")
	fi
	return 0
}

complete -o default -F _topasim topasim
