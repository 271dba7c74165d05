// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// expect: run => clean
// expect: run --engine threaded => clean
// expect: run --param bug=stack-padding => contract
// expect: run --param bug=stack-padding --engine threaded => contract
// expect: run --param bug=stack-field => contract
// expect: run --param bug=stack-scalar => contract
// expect: run --param bug=heap-byte => contract
// expect: run --param bug=last-byte => contract
// expect: run --param bug=only-bits => contract
// expect: run --param bug=copied => contract
// expect: run --param bug=assigned => contract
// expect: run --param bug=short-tail => contract
// expect: run --param bug=string-tail => contract
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/uaccess.h>

static char *bug = "";
module_param(bug, charp, 0);
#define BUG_IS(name) (!strcmp(bug, name))

struct padded {
	u32 number;
	u8 port;
	u32 flags;
};

struct answer {
	u16 size;
	u8 state;
	u8 reserved;
	u32 key;
};

static void __user *user;

static void hand_over(const void *bytes, size_t count)
{
	WARN_ON(copy_to_user(user, bytes, count));
}

static void from_the_stack(void)
{
	struct padded padded;
	struct answer answer;
	u16 triple[3];
	char name[8];
	u8 bytes[5];
	int value;
	u64 mask;

	if (!BUG_IS("stack-padding"))
		memset(&padded, 0, sizeof(padded));
	padded.number = 1;
	padded.port = 1;
	padded.flags = 0;
	hand_over(&padded, sizeof(padded));

	answer.size = 1;
	answer.state = 2;
	answer.reserved = 0;
	if (!BUG_IS("stack-field"))
		answer.key = 3;
	hand_over(&answer, sizeof(answer));

	if (!BUG_IS("stack-scalar"))
		value = 1;
	hand_over(&value, sizeof(value));

	triple[0] = triple[1] = 1;
	if (!BUG_IS("short-tail"))
		triple[2] = 1;
	hand_over(triple, sizeof(triple));

	if (!BUG_IS("only-bits"))
		mask = 0;
	mask |= 1;
	mask |= 4;
	hand_over(&mask, sizeof(mask));

	memset(bytes, 1, BUG_IS("last-byte") ? 4 : 5);
	hand_over(bytes, sizeof(bytes));

	strscpy(name, "acme0", sizeof(name));
	hand_over(name, BUG_IS("string-tail") ? sizeof(name) : 6);
}

static void from_the_heap(void)
{
	struct answer *answer = kmalloc(sizeof(*answer), GFP_KERNEL);
	struct answer *ring = kcalloc(2, sizeof(*ring), GFP_KERNEL);
	struct answer local;

	answer->size = 1;
	answer->state = 2;
	answer->key = 3;
	if (!BUG_IS("heap-byte") && !BUG_IS("copied"))
		answer->reserved = 0;
	memcpy(&ring[1], answer, sizeof(*answer));
	hand_over(BUG_IS("heap-byte") ? answer : &ring[1], sizeof(*answer));

	local.size = local.state = local.reserved = 0;
	if (!BUG_IS("assigned"))
		local.key = 3;
	ring[0] = local;
	hand_over(ring, sizeof(*ring));
	kfree(ring);
	kfree(answer);
}

/* No value that was really stored passes for an uninitialised one. */
static void every_value(void)
{
	for (int value = 0; value < 256; value++) {
		u8 *bytes = kmalloc(12, GFP_KERNEL);
		u8 single = value;
		u32 word;

		hand_over(&single, 1);
		word |= value;
		word &= 0xff;
		hand_over(&word, sizeof(word));
		for (int at = 0; at < 4; at++) {
			bytes[at] = value;
			hand_over(bytes, at + 1);
		}
		bytes[4] = 0;
		*(u32 *)(bytes + 4) = value * 0x01010101U;
		bytes[8] = 0;
		memset(bytes + 8, value, 4);
		hand_over(bytes, 12);
		kfree(bytes);
	}
}

static int __init test_init(void)
{
	user = (void __user *)verbsim_user_map(PAGE_SIZE, true);
	from_the_stack();
	from_the_heap();
	every_value();
	verbsim_user_unmap((unsigned long)user);
	return 0;
}
module_init(test_init);
MODULE_LICENSE("GPL");
