/* SPDX-License-Identifier: GPL-2.0 */
/* Writes the members of JSON objects. @key is a literal, and a comma goes before it. */
#ifndef OUTPUT_JSON_WRITER_H
#define OUTPUT_JSON_WRITER_H

#include "output/escape.h"

#define JSON_KEY(key) ",\"" key "\":", sizeof(",\"" key "\":") - 1

static inline char *json_put_key(struct out *out, const char *key, size_t len)
{
	return put_bytes(out_reserve(out, len + OUT_NUMBER_SIZE), key, len);
}

static inline void json_put_number(struct out *out, const char *key, size_t len, s64 value)
{
	char *to = json_put_key(out, key, len);

	out->pos = value == NONE ? put_literal(to, "null") : put_signed(to, value);
}

#define json_literal(out, text) ((out)->pos = json_put_key(out, "" text, sizeof(text) - 1))
#define json_open(out, type) json_literal(out, "{\"type\":\"" type "\"")
#define json_close(out) json_literal(out, "}\n")
#define json_key(out, key) ((out)->pos = json_put_key(out, JSON_KEY(key)))

/* NONE and NULL become null. */
#define json_number(out, key, value) json_put_number(out, JSON_KEY(key), value)
#define json_string(out, key, text) (json_key(out, key), out_json_string(out, text))
#define json_bool(out, key, value) (json_key(out, key), out_string(out, (value) ? "true" : "false"))

/* NAN becomes null. */
#define json_real(out, key, value) (json_key(out, key), out_real(out, value, "null"))

/* The member "waits", from an array by enum server_wait, or NULL. */
void json_server_waits(struct out *out, const s64 *waits);

struct summary;

/* The summary record, left open for members of a command's own. */
void json_open_summary(struct out *out, const struct summary *summary);

#endif
