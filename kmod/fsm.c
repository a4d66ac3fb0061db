// SPDX-License-Identifier: GPL-2.0
#include "shared/fsm.c"
