// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A driver adds a method to uverbs with `driver_def`, and a simulated process calls it.
//
// with a tree: run => clean
// with a tree: run --param bug=1 => contract; uninitialised bytes
#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

#define UVERBS_MODULE_NAME own
#include <rdma/uverbs_named_ioctl.h>

#pragma GCC diagnostic ignored "-Wunused-function"
#include "../../../sim/workloads/fuzz/module/calls.h"
#include "cases.h"

enum { DRIVERS_OWN = 1 << UVERBS_ID_NS_SHIFT };
enum { OBJECT_SQUARES = DRIVERS_OWN };
enum { METHOD_SQUARE = DRIVERS_OWN };
enum { ATTR_NUMBER = DRIVERS_OWN, ATTR_ANSWER };

struct answer {
	u64 square;
	u64 reserved;
};

static int UVERBS_HANDLER(METHOD_SQUARE)(struct uverbs_attr_bundle *attrs)
{
	struct answer *answer = (bug ? kmalloc(sizeof(*answer), GFP_KERNEL) :
				       kzalloc(sizeof(*answer), GFP_KERNEL));
	u64 number;
	int error = uverbs_copy_from(&number, attrs, ATTR_NUMBER);

	if (!error) {
		answer->square = number * number;
		error = uverbs_copy_to(attrs, ATTR_ANSWER, answer,
				       sizeof(*answer));
	}
	kfree(answer);
	return error;
}

DECLARE_UVERBS_NAMED_METHOD(
	METHOD_SQUARE,
	UVERBS_ATTR_PTR_IN(ATTR_NUMBER, UVERBS_ATTR_TYPE(u64), UA_MANDATORY),
	UVERBS_ATTR_PTR_OUT(ATTR_ANSWER, UVERBS_ATTR_TYPE(struct answer),
			    UA_MANDATORY));
DECLARE_UVERBS_GLOBAL_METHODS(OBJECT_SQUARES, &UVERBS_METHOD(METHOD_SQUARE));

static const struct uapi_definition definitions[] = {
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(OBJECT_SQUARES), {}
};

struct own_context {
	struct ib_ucontext base;
};

struct own_device {
	struct ib_device base;
};

static int query_port(struct ib_device *device, u32 port,
		      struct ib_port_attr *attr)
{
	return 0;
}

static int get_port_immutable(struct ib_device *device, u32 port,
			      struct ib_port_immutable *immutable)
{
	return 0;
}

static int query_device(struct ib_device *device, struct ib_device_attr *attr,
			struct ib_udata *udata)
{
	return 0;
}

static int alloc_ucontext(struct ib_ucontext *context, struct ib_udata *udata)
{
	return 0;
}

static void dealloc_ucontext(struct ib_ucontext *context)
{
}

static const struct ib_device_ops ops = {
	.owner = THIS_MODULE,
	.alloc_ucontext = alloc_ucontext,
	.dealloc_ucontext = dealloc_ucontext,
	.get_port_immutable = get_port_immutable,
	.query_device = query_device,
	.query_port = query_port,
	INIT_RDMA_OBJ_SIZE(ib_ucontext, own_context, base),
};

static void square_twelve(void)
{
	int file = open_file("/dev/infiniband/uverbs0", O_RDWR);
	const unsigned long out = scratch();
	struct answer answer;
	const struct {
		struct ib_uverbs_ioctl_hdr header;
		struct ib_uverbs_attr attrs[2];
	} call = {
		{ .length = sizeof(call),
		  .object_id = OBJECT_SQUARES,
		  .method_id = METHOD_SQUARE,
		  .num_attrs = 2 },
		{ { .attr_id = ATTR_NUMBER, .len = sizeof(u64), .data = 12 },
		  { .attr_id = ATTR_ANSWER,
		    .len = sizeof(answer),
		    .data = out } },
	};

	EXPECT(!syscall(__NR_ioctl, file - 1L, (long)RDMA_VERBS_IOCTL,
			lend(&call, sizeof(call))));
	load(&answer, out, sizeof(answer));
	EXPECT(answer.square == 144);
	close_file(&file);
	syscall(__NR_exit_group, 0L);
}

static void serves_its_method(void)
{
	struct own_device *device = ib_alloc_device(own_device, base);

	device->base.node_type = RDMA_NODE_UNSPECIFIED;
	device->base.phys_port_cnt = 1;
	device->base.driver_def = definitions;
	ib_set_device_ops(&device->base, &ops);
	if (!EXPECT(!ib_register_device(&device->base, "own%d", NULL))) {
		square_twelve();
		ib_unregister_device(&device->base);
	}
	ib_dealloc_device(&device->base);
}

MODULE_OF_CASES(CASE(serves_its_method));
