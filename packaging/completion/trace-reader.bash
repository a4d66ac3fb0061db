# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# bash completion for trace-reader(1)

# _trace_reader_words WORD...
_trace_reader_words() {
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$*" -- "$cur")
}

# _trace_reader_list WORD...: the last item of a list with commas.
_trace_reader_list() {
	local word head=${cur%"${cur##*,}"}

	for word; do
		[[ ,$head == *,"$word",* ]] || _trace_reader_words "$head$word"
	done
	compopt -o nospace
}

# _trace_reader_takes_value WORD: whether it is an option whose value follows.
_trace_reader_takes_value() {
	case $1 in
	--force | --verbose | --histogram | --errors | --help | --version | --*=*) false ;;
	--?*) true ;;
	*) [[ $1 =~ ^-[hvV]*[defgiop]$ ]] ;;
	esac
}

# _trace_reader_options COMMAND
_trace_reader_options() {
	local common=(--group --source --duration --buffer-size --output --force
		--comm --since --until)
	local reading=("${common[@]}" --formats --format)
	local requests=(--slower-than --errors --xid --proc --peer --file)
	local recording=(--event --pid --log --ring --trigger --count --max-disk)

	case $1 in
	enable | disable | doctor) ;;
	list) _trace_reader_words --group --event ;;
	record) _trace_reader_words "${common[@]}" "${requests[@]}" "${recording[@]}" ;;
	events) _trace_reader_words "${reading[@]}" --event ;;
	stats) _trace_reader_words "${reading[@]}" "${requests[@]}" --by --interval --histogram ;;
	*) _trace_reader_words "${reading[@]}" "${requests[@]}" --verbose ;;
	esac
	_trace_reader_words --help --version
}

# _trace_reader_value COMMAND OPTION
_trace_reader_value() {
	case $2 in
	-g | --group) _trace_reader_list op conn rpc rdma nfs server ;;
	--by) _trace_reader_list proc xprt peer comm file status ;;
	--trigger) _trace_reader_list slow= stall= disconnect error ;;
	-p | --pid) _pids ;;
	--source) _trace_reader_words ftrace perf bpf ;;
	-o | --output | --formats | --file | --log) _filedir ;;
	-f | --format)
		case $1 in
		events | explain) _trace_reader_words text json ;;
		stats) _trace_reader_words text json csv prometheus ;;
		*) _trace_reader_words text json csv perfetto html ;;
		esac
		;;
	esac
}

# What follows "--". COMP_WORDS has more words than "words": it is split at each "=".
_trace_reader_command() {
	local i=1

	while [[ ${COMP_WORDS[i]} != -- ]]; do
		((i++))
	done
	_command_offset $((i + 1))
}

_trace_reader() {
	local cur prev words cword split i first=''

	_init_completion -s || return

	# Options may come before the command.
	for ((i = 1; i < cword; i++)); do
		if [[ $first == record && ${words[i]} == -- ]]; then
			_trace_reader_command
			return
		elif _trace_reader_takes_value "${words[i]}"; then
			((i++))
		elif [[ ${words[i]} != -?* ]]; then
			first=${first:-${words[i]}}
		fi
	done

	if [[ $split == true ]] || ((i > cword)); then
		_trace_reader_value "$first" "$prev"
	elif [[ $cur == -* ]]; then
		_trace_reader_options "$first"
	else
		case $first in
		'')
			_trace_reader_words events stats explain record list enable disable doctor
			_filedir
			;;
		enable | disable) _trace_reader_words xprt_op xprt_conn sunrpc rpcrdma ;;
		record | list | doctor) ;;
		*) _filedir ;;
		esac
	fi
}

complete -F _trace_reader trace-reader
