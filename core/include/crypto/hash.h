/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/err.h>
#include <linux/string.h>
#include "../../abi/crc.h"

#define SHASH_DESC_ON_STACK(name, tfm)  \
	struct {                        \
		struct shash_desc desc; \
		u64 state;              \
	} __##name##_storage;           \
	struct shash_desc *name = &__##name##_storage.desc

static __always_inline void *shash_desc_ctx(struct shash_desc *desc)
{
	return desc + 1;
}

static __always_inline int crypto_shash_finup(struct shash_desc *desc,
					      const u8 *bytes,
					      unsigned int length, u8 *digest)
{
	return crypto_shash_update(desc, bytes, length) ?:
		       crypto_shash_final(desc, digest);
}

static __always_inline int crypto_shash_digest(struct shash_desc *desc,
					       const u8 *bytes,
					       unsigned int length, u8 *digest)
{
	return crypto_shash_init(desc) ?:
		       crypto_shash_finup(desc, bytes, length, digest);
}
