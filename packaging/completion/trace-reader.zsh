#compdef trace-reader
# SPDX-License-Identifier: GPL-2.0
#
# zsh completion for trace-reader(1)

local curcontext=$curcontext state state_descr line first i ret=1
local -a actions formats group event common reading requests specs
local -A opt_args

# Options may come before the command.
for ((i = 2; i < CURRENT; i++)); do
	case $words[i] in
	--(force|verbose|histogram|errors|help|version|*=*)) ;;
	--?* | -[hvV]#[defgiop]) ((i++)) ;;
	-?*) ;;
	*) first=$words[i]; break ;;
	esac
done

actions=(
	'events:every event, decoded, in time order'
	'stats:counts and percentiles for each phase'
	'explain:what went wrong, with the evidence'
	'record:write a capture, or snapshots when something goes wrong'
	'list:the events that live tracing would enable'
	"enable:switch events on in tracefs's top level"
	'disable:switch them off'
	'doctor:check that this machine can be traced'
)

case $first in
events | explain) formats=(text json) ;;
stats) formats=(text json csv prometheus) ;;
*) formats=(text json csv perfetto html) ;;
esac

group=(
	'(-g --group)'{-g+,--group=}'[groups of events]:group:_sequence compadd - op conn rpc rdma nfs server'
)
event=(
	'(-e --event)'{-e+,--event=}'[events by name]:name, system or glob: '
)
common=(
	$group
	'--source=[where live events come from]:source:(ftrace perf bpf)'
	'(-d --duration)'{-d+,--duration=}'[how long to trace]:duration, such as 10s: '
	"--buffer-size=[the kernel's buffer for each CPU]:size, such as 16M: "
	'(-o --output)'{-o+,--output=}'[write to this file]:file:_files'
	'--force[let the output overwrite a capture]'
	'--comm=[only these tasks]:names or globs: '
	'--since=[nothing before this time]:seconds: '
	'--until=[nothing after this time]:seconds: '
)
reading=(
	$common
	'--formats=[event formats, for a capture that has lost its own]:path:_files'
	'(-f --format)'{-f+,--format=}"[output format]:format:($formats)"
	'*:capture:_files'
)
requests=(
	'--slower-than=[only requests that took longer]:duration, such as 5ms: '
	'--errors[only requests that failed]'
	'--xid=[only this XID]:hexadecimal XID: '
	'--proc=[only these procedures]:procedures, such as READ,WRITE: '
	'--peer=[only these peers]:addresses: '
	'--file=[only requests for this file]:file id or path:_files'
)

case $first in
enable | disable) specs=('*:event or glob:(xprt_op xprt_conn sunrpc rpcrdma)') ;;
doctor) ;;
list) specs=($group $event) ;;
events) specs=($reading $event) ;;
record)
	i=$words[(i)--]
	if ((i < CURRENT)); then
		shift $i words
		((CURRENT -= i))
		_normal
		return
	fi
	specs=($common $requests $event
		'(-p --pid)'{-p+,--pid=}'[record until this process ends]:process:_pids'
		'*--log=[append operations and findings as JSON lines]:file:_files'
		'--ring=[keep only the newest events, until a trigger]:size, such as 64M: '
		'*--trigger=[when to take a snapshot]:trigger:->trigger'
		'--count=[end after this many snapshots]:number: '
		'--max-disk=[end before writing more]:size, such as 1G: ')
	;;
stats)
	specs=($reading $requests
		'--by=[the keys of a row]:key:_sequence compadd - proc xprt peer comm file status'
		'(-i --interval)'{-i+,--interval=}'[a table for each interval]:duration, such as 1s: '
		'--histogram[a histogram under every row]')
	;;
*)
	specs=($reading $requests '(-v --verbose)'{-v,--verbose}'[every phase and every event]')
	;;
esac

_arguments -C -s -S $specs '1: :->first' \
	'(- *)'{-h,--help}'[list the options]' \
	'(- *)'{-V,--version}'[print the version]' && ret=0

case $state in
first)
	_describe -t commands command actions && ret=0
	_files && ret=0
	;;
trigger)
	_values -s , trigger 'slow[a request took this long]:duration: ' \
		'stall[a request is still open after this long]:duration: ' \
		'disconnect[a connection is lost]' 'error[a request fails]' && ret=0
	;;
esac
return ret
