// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The CRCs' published check values, directly and as hashes.
// expect: run => clean
// expect: run --param bug=1 => out-of-bounds
#include <crypto/hash.h>
#include <linux/crc32.h>
#include <linux/module.h>
#include <linux/slab.h>

static bool bug;
module_param(bug, bool, 0);

static u32 digest_of(const char *name, const u8 *digits, const u32 *key)
{
	struct crypto_shash *tfm = crypto_alloc_shash(name, 0, 0);
	SHASH_DESC_ON_STACK(desc, tfm);
	u32 digest;

	desc->tfm = tfm;
	WARN_ON(key && crypto_shash_setkey(tfm, (const u8 *)key, 4));
	crypto_shash_init(desc);
	crypto_shash_update(desc, digits, 4);
	crypto_shash_finup(desc, digits + 4, 5, (u8 *)&digest);
	crypto_free_shash(tfm);
	return digest;
}

/* As rxe's atomic requests do, it sums bytes that nothing has set. */
static void append_sum(void)
{
	u8 *packet = kmalloc(16, GFP_KERNEL);
	const u32 sum = crc32_le(0, packet, 10);

	memcpy(packet + 10, &sum, sizeof(sum));
	WARN_ON(crc32_le(0, packet, 10) != sum);
	kfree(packet);
}

static int __init start(void)
{
	u8 *digits = kmemdup("123456789", 9, GFP_KERNEL);
	const u32 ones = ~0;

	WARN_ON(~crc32_le(ones, digits, 9) != 0xcbf43926);
	WARN_ON(~crc32c(ones, digits, 9) != 0xe3069283);
	WARN_ON(crc32_le(7, NULL, 0) != 7);
	WARN_ON(digest_of("crc32", digits, NULL) != crc32_le(0, digits, 9));
	WARN_ON(~digest_of("crc32", digits, &ones) != 0xcbf43926);
	WARN_ON(digest_of("crc32c", digits, NULL) != 0xe3069283);
	WARN_ON(PTR_ERR(crypto_alloc_shash("sha256", 0, 0)) != -ENOENT);
	append_sum();
	if (bug)
		crc32_le(0, digits, 10);
	kfree(digits);
	return 0;
}

static void __exit stop(void)
{
}

module_init(start);
module_exit(stop);
MODULE_LICENSE("Dual BSD/GPL");
