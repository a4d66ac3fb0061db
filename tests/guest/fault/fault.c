// SPDX-License-Identifier: GPL-2.0
/* Commit a fault on loading, to show that each kind fails a guest's run. */

#include <linux/bug.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>

static char *kind = "warning";
module_param(kind, charp, 0);
MODULE_PARM_DESC(kind, "Which fault; only a debug kernel notices the later ones");

/* Keeps the compiler from seeing a fault, or from removing it. */
static unsigned long opaque(unsigned long value)
{
	OPTIMIZER_HIDE_VAR(value);
	return value;
}

static void warn(void)
{
	WARN(1, "fault: as requested\n");
}

static void oops(void)
{
	WRITE_ONCE(*(int *)opaque(0), 0);
}

static void use_after_free(void)
{
	char *object = kmalloc(32, GFP_KERNEL);
	unsigned long address = opaque((unsigned long)object);

	kfree(object);
	pr_info("fault: read %d\n", *(char *)address);
}

static void shift(void)
{
	pr_info("fault: shifted to %u\n", 1U << opaque(40));
}

static void lock_both(struct mutex *outer, struct mutex *inner)
{
	mutex_lock(outer);
	mutex_lock(inner);
	mutex_unlock(inner);
	mutex_unlock(outer);
}

static void lock_order(void)
{
	static DEFINE_MUTEX(one);
	static DEFINE_MUTEX(other);

	lock_both(&one, &other);
	lock_both(&other, &one);
}

static void atomic_sleep(void)
{
	preempt_disable();
	might_sleep();
	preempt_enable();
}

/* Several, since a stale pointer on a stack can hide one. */
static void leak(void)
{
	int i;

	for (i = 0; i < 4; i++)
		pr_info("fault: lost %p\n", kzalloc(32, GFP_KERNEL));
}

static const struct {
	const char *name;
	void (*commit)(void);
} faults[] = {
	{ "warning", warn },
	{ "oops", oops },
	{ "use-after-free", use_after_free },
	{ "shift", shift },
	{ "lock-order", lock_order },
	{ "atomic-sleep", atomic_sleep },
	{ "leak", leak },
};

static int __init fault_init(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(faults); i++) {
		if (!strcmp(kind, faults[i].name)) {
			faults[i].commit();
			return 0;
		}
	}
	return -EINVAL;
}
module_init(fault_init);

static void __exit fault_exit(void)
{
}
module_exit(fault_exit);

MODULE_DESCRIPTION("Kernel faults for testing scripts/guest");
MODULE_LICENSE("GPL");
