// SPDX-License-Identifier: GPL-2.0
#include "output/style.h"

#include "util/units.h"

void style_set(const struct output_config *config, enum style style)
{
	static const char *const codes[] = {
		[STYLE_PLAIN] = "\033[0m",    [STYLE_BOLD] = "\033[1m",
		[STYLE_FAINT] = "\033[2m",    [STYLE_GOOD] = "\033[32m",
		[STYLE_WARNING] = "\033[33m", [STYLE_BAD] = "\033[1;31m",
		[STYLE_REMOTE] = "\033[36m",
	};

	if (config->colour)
		out_string(config->out, codes[style]);
}

enum style phase_style(enum phase phase)
{
	switch (phase) {
	case PHASE_RTT ... PHASE_SERVER:
	case PHASE_CONNECTED:
	case PHASE_RPC:
		return STYLE_REMOTE;
	case PHASE_SEND:
	case PHASE_REPLY:
	case PHASE_CLIENT:
		return STYLE_GOOD;
	case PHASE_UNKNOWN:
		return STYLE_FAINT;
	default:
		return STYLE_WARNING;
	}
}

void style_bar(const struct output_config *config, double share, int width, enum style style)
{
	static const char *const eighths[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
	int length = (int)(share * width * 8 + 0.5);

	if (length < (config->ascii ? 8 : 1))
		return;
	out_string(config->out, "  ");
	style_set(config, style);
	for (int i = 0; i < length / 8; i++)
		out_string(config->out, config->ascii ? "#" : "█");
	if (!config->ascii)
		out_string(config->out, eighths[length % 8]);
	style_set(config, STYLE_PLAIN);
}

void write_server_waits(struct out *out, const s64 *waits)
{
	const char *before = "";

	for (u32 left = BIT(NR_SERVER_WAITS) - 1; left; before = ", ") {
		int most = __builtin_ctz(left);

		for (int wait = 0; wait < NR_SERVER_WAITS; wait++)
			most = left & BIT(wait) && waits[wait] > waits[most] ? wait : most;
		if (!waits[most] && *before)
			return;
		out_printf(out, "%s%s %s", before, server_wait_name(most), DURATION(waits[most]));
		left &= ~BIT(most);
	}
}
