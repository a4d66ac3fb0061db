// SPDX-License-Identifier: GPL-2.0
/* Warn or oops on loading, to show that either fails a guest's run. */

#include <linux/bug.h>
#include <linux/module.h>

static bool oops;
module_param(oops, bool, 0);
MODULE_PARM_DESC(oops, "Oops rather than warn");

static int __init fault_init(void)
{
	if (oops)
		asm volatile("ud2");
	WARN(1, "fault: as requested\n");
	return 0;
}
module_init(fault_init);

MODULE_DESCRIPTION("Kernel faults for testing scripts/guest");
MODULE_LICENSE("GPL");
