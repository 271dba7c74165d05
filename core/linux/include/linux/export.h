/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include_next <linux/export.h>

/* The loader finds these by their names. */
#undef __EXPORT_SYMBOL
#define __EXPORT_SYMBOL(symbol, ...)                                \
	extern typeof(symbol) symbol;                               \
	static const volatile void *const __verbsim_export_##symbol \
		__attribute__((used)) = &symbol
