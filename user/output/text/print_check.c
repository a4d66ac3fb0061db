// SPDX-License-Identifier: GPL-2.0
#include "output/text/print_check.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRIAL_CPU_US 500000
#define MAX_COUNT 4096
#define MAX_ARGS 512

bool survives_trial(void (*trial)(void *context), void *context)
{
	pid_t child = fork();
	int status;

	if (!child) {
		prctl(PR_SET_DUMPABLE, 0);
		closefrom(0);
		signal(SIGPROF, SIG_DFL);
		setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = TRIAL_CPU_US },
			  NULL);
		trial(context);
		_exit(0);
	}
	return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && !status;
}

static bool is_constant(const struct tep_print_arg *arg, long long min, long long max)
{
	long long value;

	if (!arg || arg->type != TEP_PRINT_ATOM)
		return false;
	value = strtoll(arg->atom.atom, NULL, 0);
	return value >= min && value <= max;
}

static bool is_small_count(const struct tep_print_arg *arg)
{
	return is_constant(arg, 0, MAX_COUNT) || (arg && arg->type == TEP_PRINT_DYNAMIC_ARRAY_LEN);
}

static bool operator_is_bounded(const struct tep_print_arg_op *op)
{
	if (!strcmp(op->op, "/") || !strcmp(op->op, "%"))
		return is_constant(op->right, 1, INT64_MAX);
	return strcmp(op->op, "[") != 0 || is_constant(op->right, 0, MAX_COUNT);
}

/* Checks @arg itself, and names the arguments within it. */
static bool arg_is_bounded(const struct tep_print_arg *arg, const struct tep_print_arg *within[2])
{
	switch (arg->type) {
	case TEP_PRINT_OP:
		within[0] = arg->op.left;
		within[1] = arg->op.right;
		return operator_is_bounded(&arg->op);
	case TEP_PRINT_TYPE:
		within[0] = arg->typecast.item;
		return true;
	case TEP_PRINT_FLAGS:
		within[0] = arg->flags.field;
		return true;
	case TEP_PRINT_SYMBOL:
		within[0] = arg->symbol.field;
		return true;
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		return is_small_count(arg->hex.size);
	case TEP_PRINT_INT_ARRAY:
		return is_constant(arg->int_array.count, 0, MAX_COUNT) &&
		       is_constant(arg->int_array.el_size, 1, 8);
	default:
		return arg->type != TEP_PRINT_FUNC;
	}
}

bool print_is_bounded(const struct tep_event *event)
{
	const struct tep_print_arg *todo[MAX_ARGS + 3] = { event->print_fmt.args };
	const char *format = event->print_fmt.format;
	size_t count = 1;

	if (format && (strstr(format, "%*") || strstr(format, ".*") || strstr(format, "-*")))
		return false;
	while (count) {
		const struct tep_print_arg *arg = todo[--count];

		if (!arg)
			continue;
		todo[count] = arg->next;
		todo[count + 1] = todo[count + 2] = NULL;
		if (count >= MAX_ARGS || !arg_is_bounded(arg, &todo[count + 1]))
			return false;
		count += 3;
	}
	return true;
}
