/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* The checks of CONFIG_DEBUG_LIST. After false, the list is left alone. */

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

bool __list_add_valid_or_report(struct list_head *entry, struct list_head *prev,
				struct list_head *next);
bool __list_del_entry_valid_or_report(struct list_head *entry);

#ifdef __cplusplus
}
#endif
