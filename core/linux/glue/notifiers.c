// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A notifier may not be freed or unloaded while it is on a chain, so the glue stands before each kind of chain. */
#include <linux/notifier.h>

#include "../../abi/registrations.h"

/* register_on_@kind_chain() and its opposite are Linux's own, which Kbuild.mk renames. */
#define DEFINE_CHAIN(kind)                                                     \
	typeof(kind##_notifier_chain_register) register_on_##kind##_chain,     \
		unregister_on_##kind##_chain;                                  \
                                                                               \
	int kind##_notifier_chain_register(struct kind##_notifier_head *chain, \
					   struct notifier_block *block)       \
	{                                                                      \
		verbsim_activate(block, "a registered notifier",               \
				 block->notifier_call);                        \
		return register_on_##kind##_chain(chain, block);               \
	}                                                                      \
                                                                               \
	int kind##_notifier_chain_unregister(                                  \
		struct kind##_notifier_head *chain,                            \
		struct notifier_block *block)                                  \
	{                                                                      \
		int error = unregister_on_##kind##_chain(chain, block);        \
                                                                               \
		verbsim_deactivate(block);                                     \
		return error;                                                  \
	}

DEFINE_CHAIN(atomic)
DEFINE_CHAIN(blocking)
DEFINE_CHAIN(raw)
DEFINE_CHAIN(srcu)
