/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* CRCs, directly and as hashes of the crypto API. */

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Neither inverts @crc, before or after. */
u32 crc32_le(u32 crc, const void *bytes, size_t length);
u32 crc32c(u32 crc, const void *bytes, size_t length);

struct crypto_shash;

/* The state of a sum follows it: for a CRC, one 32-bit word. */
struct shash_desc {
	struct crypto_shash *tfm;
};

/* Knows "crc32" and "crc32c". */
struct crypto_shash *crypto_alloc_shash(const char *name, u32 type, u32 mask);
void crypto_free_shash(struct crypto_shash *tfm);
unsigned int crypto_shash_descsize(struct crypto_shash *tfm);
unsigned int crypto_shash_digestsize(struct crypto_shash *tfm);
int crypto_shash_setkey(struct crypto_shash *tfm, const u8 *key,
			unsigned int length);
int crypto_shash_init(struct shash_desc *desc);
int crypto_shash_update(struct shash_desc *desc, const u8 *bytes,
			unsigned int length);
int crypto_shash_final(struct shash_desc *desc, u8 *digest);

#ifdef __cplusplus
}
#endif
