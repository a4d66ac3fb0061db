/* SPDX-License-Identifier: GPL-2.0 */
/* The values behind the names that events print. */
#ifndef DECODE_TEXT_SYMBOLS_H
#define DECODE_TEXT_SYMBOLS_H

#include "source/text/pattern.h"

extern const struct text_symbols text_symbols[];

#endif
