/* SPDX-License-Identifier: GPL-2.0 */
/* cmocka, after the headers that it needs. */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

/* clang-format off */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
/* clang-format on */

#include "util/base.h"

#define TEST(name) static void name(void **state UNUSED)

#endif
