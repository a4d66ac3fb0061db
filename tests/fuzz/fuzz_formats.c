// SPDX-License-Identifier: GPL-2.0
/* What --formats reads, and the field layouts in it. */
#include "decode/decode.h"
#include "harness.h"
#include "source/format_files.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct decoder decoder = { .groups = GROUP_ALL, .notes = true };
	struct format_table table = { .binder = decoder_binder(&decoder), .long_size = 8 };
	struct error err = { 0 };

	format_table_load(&table, input_file(data, size), &err);
	for (u32 id = 0; id < table.nr_ids; id++)
		format_table_get(&table, id);
	format_table_clear(&table);
	decoder_clear(&decoder);
	return 0;
}
