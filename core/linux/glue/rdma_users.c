// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a user's module registers with ib_core. A run has no verdict on a client or a link type that met no device. */
#include <rdma/ib_verbs.h>
#include <rdma/rdma_netlink.h>

#include "../../abi/registrations.h"
#include "glue.h"

/* A client's add function is not told its client, so each that is registered needs a stand-in of its own. */
static struct watched_client {
	struct ib_client *client;
	int (*add)(struct ib_device *device);
} watched[16];

static int note_and_add(const struct watched_client *one,
			struct ib_device *device)
{
	verbsim_note_probe(one->client, device->name, 0);
	return one->add ? one->add(device) : 0;
}

#define EACH_NUMBER(X) \
	X(0)           \
	X(1)           \
	X(2)           \
	X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define DEFINE_STAND_IN(number)                                  \
	static int add_client_##number(struct ib_device *device) \
	{                                                        \
		return note_and_add(&watched[number], device);   \
	}
#define NAME_STAND_IN(number) add_client_##number,

EACH_NUMBER(DEFINE_STAND_IN)
static int (*const stand_ins[])(struct ib_device *) = {
	EACH_NUMBER(NAME_STAND_IN)
};
static_assert(ARRAY_SIZE(stand_ins) == ARRAY_SIZE(watched));

static void watch(struct ib_client *client)
{
	for (int i = 0; i < ARRAY_SIZE(watched); i++) {
		if (__sync_bool_compare_and_swap(&watched[i].client, NULL,
						 client)) {
			verbsim_expect_device(
				client, "RDMA client", client->name,
				"Add one that it can use with --device, such as --device rxe.");
			watched[i].add = client->add;
			client->add = stand_ins[i];
			return;
		}
	}
}

static void unwatch(struct ib_client *client)
{
	verbsim_deactivate(&client->uses);
	for (int i = 0; i < ARRAY_SIZE(watched); i++) {
		if (client->add == stand_ins[i]) {
			client->add = watched[i].add;
			__atomic_store_n(&watched[i].client, NULL,
					 __ATOMIC_RELEASE);
		}
	}
}

WRAPPER(int, ib_register_client, struct ib_client *client)
{
	int error;

	verbsim_activate(&client->uses, "a registered RDMA client",
			 client->add);
	watch(client);
	error = __real_ib_register_client(client);
	if (error)
		unwatch(client);
	return error;
}

WRAPPER(void, ib_unregister_client, struct ib_client *client)
{
	__real_ib_unregister_client(client);
	unwatch(client);
}

WRAPPER(void, rdma_link_register, struct rdma_link_ops *ops)
{
	verbsim_expect_device(
		ops, "link type", ops->type,
		"Name its driver with --device, which adds a link.");
	__real_rdma_link_register(ops);
}

WRAPPER(int, ib_register_device, struct ib_device *device, const char *name,
	struct device *dma_device)
{
	verbsim_note_own_device();
	return __real_ib_register_device(device, name, dma_device);
}
