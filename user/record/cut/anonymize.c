// SPDX-License-Identifier: GPL-2.0
/* A text or an array is kept only if it is known to be harmless. All others are replaced. */
#include "record/cut/anonymize.h"

#include <fnmatch.h>
#include <netinet/in.h>
#include <stdio.h>

#include "decode/decode.h"
#include "source/traced_host.h"
#include "util/append.h"
#include "util/intern.h"
#include "util/span.h"

/* Texts that the kernel takes from its own tables, as FIELD or EVENT:FIELD. */
#define KERNEL_WORDS                                                                             \
	"@(?(*:)@(progname|program|procname|procedure|proc|service|protocol|netid|q_name|queue|" \
	"action|function|op|ops|wait|port|dstport|rwbs|bdi)|nfsd_compound_status:name|"          \
	"xprt_wait_*:device|xprt_listed_port:*|writeback_*:name)"

#define HOST_FIELDS "@(*addr*|peer|server|servername|hostname|client)"
#define USER_FIELDS "@(*uid|gid|fsgid)"

/* Mount options whose values are words of the kernel's. */
#define WORD_OPTIONS "@(proto|mountproto|sec|xprtsec|local_lock|lookupcache|write|fatal_neterrors)"

static bool matches(const char *pattern, const char *name)
{
	return !fnmatch(pattern, name, FNM_EXTMATCH);
}

bool can_anonymize(const char *event_name)
{
	const struct decode_rule *rule;

	for (size_t i = 0; (rule = rule_at(i)); i++)
		if (!strcmp(rule->name, event_name))
			return true;
	return false;
}

/* In a line of text, a number such as "-2 (NOENT)" or "00:2a:17" is a string. */
static bool is_read_as_number(const struct event_type *type, const struct field *field)
{
	const struct decode_rule *rule;

	for (size_t i = 0; (rule = rule_at(i)); i++)
		for (const struct mapping *at = rule->mappings;
		     !strcmp(rule->name, type->name) && at < rule->mappings + RULE_MAX_MAPPINGS;
		     at++)
			if (at->field && at->conversion <= LAST_NUMBER_CONVERSION &&
			    !strcmp(at->field, field->name))
				return true;
	return false;
}

static enum treatment treatment_of_string(const struct event_type *type, const struct field *field)
{
	char full[256];

	snprintf(full, sizeof(full), "%s:%s", type->name, field->name);
	if (matches(HOST_FIELDS, field->name))
		return TREAT_HOST;
	if (matches("*comm", field->name))
		return TREAT_PROCESS;
	if (matches(KERNEL_WORDS, full) || (type->is_printed && is_read_as_number(type, field)))
		return TREAT_KEEP;
	return TREAT_PATH;
}

enum treatment treatment_of(const struct event_type *type, const struct field *field)
{
	if (field->kind == FIELD_STRING)
		return treatment_of_string(type, field);
	if (field->kind == FIELD_ARRAY)
		return matches(HOST_FIELDS, field->name) ? TREAT_ADDRESS_BYTES : TREAT_ERASE;
	if (field->is_pointer || matches("*_addr", field->name))
		return TREAT_POINTER;
	if (matches("?([sd])addr", field->name))
		return field->size == sizeof(struct in_addr) ? TREAT_ADDRESS_BYTES : TREAT_POINTER;
	return matches(USER_FIELDS, field->name) ? TREAT_USER : TREAT_NUMBER;
}

/* The upper half of the address space, but for small negative numbers. */
static bool is_kernel_address(u64 value)
{
	return value >> 56 == 0xff && value < -(1ULL << 28);
}

static void replace_number(struct pseudonyms *all, enum treatment treatment, char *value,
			   size_t len)
{
	u64 number = load_unsigned(value, len, false);

	if (len < sizeof(u32))
		return;
	if (treatment == TREAT_USER && (u32)number != UINT32_MAX)
		number = pseudonym_user(all, number);
	else if (treatment == TREAT_POINTER || is_kernel_address(number))
		number = pseudonym_pointer(all, number);
	memcpy(value, len == sizeof(u32) ? (void *)&(u32){ number } : &number, len);
}

/* A bare address, or a struct sockaddr, of which only family, port and address stay. */
static void replace_address_bytes(struct pseudonyms *all, u8 *bytes, size_t len)
{
	/* The family is in the traced machine's byte order. */
	int family = len > 1 && !(bytes[0] && bytes[1]) ? bytes[0] | bytes[1] : 0;
	size_t start = 0, end = 0;

	if (len == sizeof(struct in_addr) ||
	    (len == sizeof(struct in6_addr) && family != AF_INET)) {
		pseudonym_address(all, bytes, len);
		return;
	}
	if (family == AF_INET || family == AF_INET6) {
		start = family == AF_INET ? offsetof(struct sockaddr_in, sin_addr) :
					    offsetof(struct sockaddr_in6, sin6_addr);
		end = start +
		      (family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr));
	}
	if (end > len || !end) {
		memset(bytes + MIN(len, sizeof(sa_family_t)), 0,
		       len - MIN(len, sizeof(sa_family_t)));
		return;
	}
	pseudonym_address(all, bytes + start, end - start);
	memset(bytes + offsetof(struct sockaddr_in, sin_addr), 0,
	       start - offsetof(struct sockaddr_in, sin_addr));
	memset(bytes + end, 0, len - end);
}

static size_t replace_text(struct pseudonyms *all, enum treatment treatment, char *value,
			   size_t len, size_t size)
{
	struct span old = { value, len };
	char text[1024] = "";

	if (treatment == TREAT_HOST)
		pseudonym_host(all, old, text, sizeof(text));
	else if (treatment == TREAT_PROCESS)
		pseudonym_process(all, old, text, sizeof(text));
	else
		pseudonym_path(all, old, text, sizeof(text));
	span_copy(value, size, span_of(text));
	return strlen(value);
}

size_t anonymize(struct pseudonyms *all, enum treatment treatment, char *value, size_t len,
		 size_t size)
{
	if (treatment == TREAT_KEEP || !len)
		return len;
	if (treatment == TREAT_ERASE)
		memset(value, 0, len);
	else if (treatment == TREAT_ADDRESS_BYTES)
		replace_address_bytes(all, (u8 *)value, len);
	else if (treatment >= TREAT_HOST)
		return replace_text(all, treatment, value, len, size);
	else
		replace_number(all, treatment, value, len);
	return len;
}

static void append_option(struct pseudonyms *all, struct span option, char *to, size_t size)
{
	struct span value = option;
	char name[32];

	span_copy(name, sizeof(name), span_take(&value, '='));
	if (matches("*addr", name)) {
		append_text(to, size, "%s=", name);
		pseudonym_host(all, value, to, size);
	} else if (matches(WORD_OPTIONS, name) || strspn(value.ptr, "0123456789.") >= value.len) {
		append_text(to, size, "%.*s", (int)option.len, option.ptr);
	} else {
		append_text(to, size, "%s", name);
	}
}

static const char *anonymize_mount(struct pseudonyms *all, const char *mount)
{
	struct mount_parts parts = mount_parts_of(mount);
	struct span path = span_after(parts.export, ":/");
	char text[2048] = "";

	parts.export.len -= path.ptr ? path.len + strlen(":/") : 0;
	pseudonym_host(all, parts.export, text, sizeof(text));
	APPEND_TEXT(text, ":/");
	pseudonym_path(all, path, text, sizeof(text));
	APPEND_TEXT(text, " on ");
	pseudonym_path(all, parts.dir, text, sizeof(text));
	APPEND_TEXT(text, " (");
	while (parts.options.len) {
		append_option(all, span_take(&parts.options, ','), text, sizeof(text));
		APPEND_TEXT(text, "%s", parts.options.len ? "," : "");
	}
	APPEND_TEXT(text, ")");
	return intern_long(span_of(text)) ?: "";
}

void anonymize_info(struct pseudonyms *all, struct trace_info *info)
{
	anonymize(all, TREAT_HOST, info->host, strlen(info->host), sizeof(info->host));
	for (size_t i = 0; i < info->nr_mounts; i++)
		info->mounts[i] = anonymize_mount(all, info->mounts[i]);
}
