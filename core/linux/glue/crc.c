// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* CRCs are the simulated kernel's, since instrumenting each byte of each packet would show nothing. */
#include <crypto/hash.h>
#include <linux/crc32.h>
#include <linux/slab.h>

#include "glue.h"

SIMULATED(u32, crc32_le, u32, const void *, size_t);
SIMULATED(u32, crc32c, u32, const void *, size_t);

FORWARD(__crc32c_le, crc32c);

/* Appends @size zeroes, which is how two sums are joined. */
u32 __crc32c_le_shift(u32 crc, size_t size)
{
	static const u8 zeroes[256];

	for (; size; size -= min(size, sizeof(zeroes)))
		crc = sim_crc32c(crc, zeroes, min(size, sizeof(zeroes)));
	return crc;
}

struct crc_hash {
	struct shash_alg algorithm;
	u32 (*sum)(u32 crc, const void *bytes, size_t size);
	/* What a sum starts from, and is inverted with at its end. */
	u32 mask;
};

static const struct crc_hash *hash_of(struct shash_desc *desc)
{
	return container_of(crypto_shash_alg(desc->tfm), struct crc_hash,
			    algorithm);
}

static int start_sum(struct shash_desc *desc)
{
	*(u32 *)shash_desc_ctx(desc) = hash_of(desc)->mask;
	return 0;
}

#define CRC_HASH(name, sum, mask)            \
	{                                    \
		{ .init = start_sum,         \
		  .descsize = sizeof(u32),   \
		  .digestsize = sizeof(u32), \
		  .base.cra_name = name },   \
			sum, mask            \
	}

static struct crc_hash hashes[] = { CRC_HASH("crc32", sim_crc32_le, 0),
				    CRC_HASH("crc32c", sim_crc32c, ~0U) };

struct crypto_shash *crypto_alloc_shash(const char *name, u32 type, u32 mask)
{
	for (struct crc_hash *hash = hashes; hash < hashes + ARRAY_SIZE(hashes);
	     hash++) {
		struct crypto_shash *tfm;

		if (strcmp(name, hash->algorithm.base.cra_name))
			continue;
		tfm = kzalloc(sizeof(*tfm), GFP_KERNEL);
		if (!tfm)
			return ERR_PTR(-ENOMEM);
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 16, 0)
		tfm->descsize = sizeof(u32);
#endif
		tfm->base.__crt_alg = &hash->algorithm.base;
		return tfm;
	}
	return ERR_PTR(-ENOENT);
}

void crypto_destroy_tfm(void *memory, struct crypto_tfm *tfm)
{
	if (!IS_ERR(memory))
		kfree(memory);
}

static __used int add_to_sum(struct shash_desc *desc, const u8 *bytes,
			     unsigned int size)
{
	u32 *crc = shash_desc_ctx(desc);

	*crc = hash_of(desc)->sum(*crc, bytes, size);
	return 0;
}
ALIAS(crypto_shash_update, add_to_sum);

static __used int end_sum(struct shash_desc *desc, u8 *digest)
{
	u32 crc = *(u32 *)shash_desc_ctx(desc) ^ hash_of(desc)->mask;

	memcpy(digest, &crc, sizeof(crc));
	return 0;
}
ALIAS(crypto_shash_final, end_sum);

int crypto_shash_digest(struct shash_desc *desc, const u8 *bytes,
			unsigned int size, u8 *digest)
{
	return start_sum(desc)			     ?:
		       add_to_sum(desc, bytes, size) ?:
						       end_sum(desc, digest);
}
