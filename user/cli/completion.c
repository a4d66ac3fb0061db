// SPDX-License-Identifier: GPL-2.0
/* Writes the completion scripts for bash and zsh, from the tables of commands and options. */
#include <stdio.h>
#include <string.h>

#include "cli/option_table.h"

static bool takes_value(const struct option_row *row, const char *value_name)
{
	return row->value_name && !strcmp(row->value_name, value_name);
}

static bool takes_file(const struct option_row *row)
{
	return takes_value(row, "FILE") || takes_value(row, "PATH");
}

static void print_choices(const struct command *command, const struct option_row *row)
{
	for (size_t i = 0; row->choice(i); i++)
		if (option_offers(row, command, i))
			printf(" %s%s", row->choice(i), takes_value(row, "NAME=GLOB") ? "=" : "");
}

/* The words that @command takes as arguments, if they are not files. */
static const char *argument_words(const struct command *command)
{
	if (command == &completion_command)
		return "bash zsh";
	return strstr(command->args, "GLOB") ? "xprt_op xprt_conn sunrpc rpcrdma" : "";
}

/* Options may come before the command. This loop finds it, and skips the options' values. */
static void print_search(int first_word, const char *current_word)
{
	printf("for ((i = %d; i < %s; i++)); do\n\tcase ${words[i]} in\n\t", first_word,
	       current_word);
	for (const struct option_row *row = option_rows; row->name; row++) {
		if (row->value_name && row->letter)
			printf("-%c|-v%c|", row->letter, row->letter);
		if (row->value_name)
			printf("--%s|", row->name);
	}
	puts("--) [[ $first${words[i]} == record-- ]] && job=$i && break; ((i++)) ;;\n"
	     "\t-?*) ;;\n"
	     "\t*) first=${first:-${words[i]}} ;;\n"
	     "\tesac\n"
	     "done");
}

/* Timelines have no name, and so come last in a shell's "case". */
static void print_cases(void (*print_case)(const struct command *command))
{
	puts("case $first in");
	for (size_t i = 1; commands[i]; i++) {
		printf("%s)\n", commands[i]->name);
		print_case(commands[i]);
	}
	puts("*)");
	print_case(&timelines_command);
	puts("esac");
}

static void print_bash_value(const struct command *command, const struct option_row *row)
{
	if (row->letter)
		printf("\t-%c|--%s) ", row->letter, row->name);
	else
		printf("\t--%s) ", row->name);
	if (row->choice) {
		printf("%s_trace_reader_%s",
		       takes_value(row, "NAME=GLOB") ? "compopt -o nospace; " : "",
		       takes_value(row, "LIST") ? "list" : "words");
		print_choices(command, row);
	}
	printf("%s ;;\n", takes_file(row) ? "_filedir" : takes_value(row, "PID") ? "_pids" : "");
}

static void print_bash_case(const struct command *command)
{
	printf("\tcase $wanted in\n\toption) _trace_reader_words --help --version --check-options");
	for (const struct option_row *row = option_rows; row->name; row++)
		if (row->set & command->takes)
			printf(" --%s", row->name);
	printf(" ;;\n\targument) _trace_reader_words %s%s ;;\n", argument_words(command),
	       command->takes & TAKES_FILES ? "; _filedir" : "");
	for (const struct option_row *row = option_rows; row->name; row++)
		if (row->set & command->takes && row->value_name)
			print_bash_value(command, row);
	puts("\tesac ;;");
}

static void print_bash(void)
{
	puts("# bash completion for trace-reader(1), written by \"trace-reader completion bash\"\n"
	     "_trace_reader_words() {\n"
	     "\tmapfile -t -O \"${#COMPREPLY[@]}\" COMPREPLY < <(compgen -W \"$*\" -- \"$cur\")\n"
	     "}\n"
	     "_trace_reader_list() {\n"
	     "\tlocal word head=${cur%\"${cur##*,}\"}\n"
	     "\tfor word; do [[ ,$head == *,\"$word\",* ]] || _trace_reader_words \"$head$word\"; done\n"
	     "\tcompopt -o nospace\n"
	     "}\n"
	     "_trace_reader() {\n"
	     "local cur prev words cword split i first='' job='' wanted=argument\n"
	     "_init_completion -s || return");
	print_search(1, "cword");
	/* COMP_WORDS has more words than "words", because it is split at each "=". */
	printf("if [[ $job ]]; then\n"
	       "\tfor ((i = 1; ; i++)); do [[ ${COMP_WORDS[i]} == -- ]] && break; done\n"
	       "\t_command_offset $((i + 1))\n"
	       "\treturn\n"
	       "elif [[ $split == true ]] || ((i > cword)); then wanted=$prev\n"
	       "elif [[ $cur == -* ]]; then wanted=option\n"
	       "elif [[ ! $first ]]; then _trace_reader_words");
	for (size_t i = 1; commands[i]; i++)
		printf(" %s", commands[i]->name);
	puts("\nfi");
	print_cases(print_bash_case);
	puts("}\ncomplete -F _trace_reader trace-reader");
}

/* Descriptions are in double quotes, since some have a single one. */
static void print_zsh_option(const struct command *command, const struct option_row *row)
{
	bool has_value = row->value_name;

	if (row->letter)
		printf("\t'*'{-%c%s,--%s%s}", row->letter, has_value ? "+" : "", row->name,
		       has_value ? "=" : "");
	else
		printf("\t'*'--%s%s", row->name, has_value ? "=" : "");
	printf("\"[%s]", row->help);
	if (has_value)
		printf(":%s:", row->value_name);
	if (row->choice) {
		printf("%s -", takes_value(row, "LIST")	     ? "_sequence compadd" :
			       takes_value(row, "NAME=GLOB") ? "compadd -S ''" :
							       "compadd");
		print_choices(command, row);
	} else if (has_value) {
		fputs(takes_file(row) ? "_files" : takes_value(row, "PID") ? "_pids" : " ", stdout);
	}
	puts("\"");
}

static void print_zsh_case(const struct command *command)
{
	puts("\tspecs=(");
	for (const struct option_row *row = option_rows; row->name; row++)
		if (row->set & command->takes)
			print_zsh_option(command, row);
	if (command->takes & TAKES_FILES)
		puts("\t'*:capture:_files'");
	else if (*argument_words(command))
		printf("\t'*:argument:(%s)'\n", argument_words(command));
	puts("\t) ;;");
}

static void print_zsh(void)
{
	puts("#compdef trace-reader\n"
	     "# zsh completion for trace-reader(1), written by \"trace-reader completion zsh\"\n"
	     "local curcontext=$curcontext state state_descr line first job i ret=1\n"
	     "local -A opt_args\n"
	     "local -a specs actions\n"
	     "actions=(");
	for (size_t i = 1; commands[i]; i++)
		printf("\t\"%s:%s\"\n", commands[i]->name, commands[i]->purpose);
	puts(")");
	print_search(2, "CURRENT");
	puts("if [[ -n $job ]]; then shift $job words; ((CURRENT -= job)); _normal; return; fi");
	print_cases(print_zsh_case);
	puts("_arguments -C -s -S $specs '1: :->first' '--check-options[only check the options]' \\\n"
	     "\t'(- *)'{-h,--help}'[list the options]' \\\n"
	     "\t'(- *)'{-V,--version}'[print the version]' && ret=0\n"
	     "if [[ $state == first ]]; then\n"
	     "\t_describe -t commands command actions && ret=0\n"
	     "\t_files && ret=0\n"
	     "fi\n"
	     "return ret");
}

static int run(const struct options *options)
{
	const char *shell = options->nr_args == 1 ? options->args[0] : "";

	if (!strcmp(shell, "bash"))
		print_bash();
	else if (!strcmp(shell, "zsh"))
		print_zsh();
	else
		return usage_error("completion needs the name of a shell: bash or zsh");
	return fflush(stdout) || ferror(stdout) ? STATUS_FAILED : STATUS_DONE;
}

const struct command completion_command = {
	.name = "completion",
	.args = "bash|zsh",
	.purpose = "print the completion script for a shell",
	.run = run,
};
