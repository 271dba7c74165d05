/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include "../../abi/module.h"

/* Every file defines it, and the linker keeps one. */
struct module __this_module __attribute__((weak, visibility("hidden"),
					   section(".data.this_module"))) = {
	.name = KBUILD_MODNAME,
};

#define THIS_MODULE (&__this_module)

/* The loader finds these by their names. */
#define EXPORT_SYMBOL(symbol)                                       \
	static const volatile void *const __verbsim_export_##symbol \
		__attribute__((used)) = &symbol
#define EXPORT_SYMBOL_GPL(symbol) EXPORT_SYMBOL(symbol)
#define EXPORT_SYMBOL_NS(symbol, namespace) EXPORT_SYMBOL(symbol)
#define EXPORT_SYMBOL_NS_GPL(symbol, namespace) EXPORT_SYMBOL(symbol)
