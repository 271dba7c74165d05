// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A program for the host. It compiles against verbsim's headers for providers,
 * and against those of rdma-core 44, from which the numbers were measured. It then
 * checks where the installed libibverbs finds the operations that it publishes.
 */
#include <infiniband/driver.h>
#include <stdio.h>

#define SIZE(type, bytes) static_assert(sizeof(struct type) == (bytes), #type)
#define PLACE(type, member, offset) \
	static_assert(offsetof(struct type, member) == (offset), #member)

SIZE(verbs_match_ent, 24);
PLACE(verbs_match_ent, u, 8);
PLACE(verbs_match_ent, vendor, 16);
PLACE(verbs_match_ent, device, 18);
PLACE(verbs_match_ent, kind, 20);
SIZE(verbs_sysfs_dev, 992);
PLACE(verbs_sysfs_dev, match, 24);
PLACE(verbs_sysfs_dev, ibdev_name, 112);
PLACE(verbs_sysfs_dev, modalias, 432);
PLACE(verbs_sysfs_dev, abi_ver, 968);
SIZE(verbs_device, 712);
PLACE(verbs_device, sysfs, 696);
SIZE(verbs_device_ops, 72);
PLACE(verbs_device_ops, match_table, 16);
PLACE(verbs_device_ops, match_device, 32);
PLACE(verbs_device_ops, alloc_context, 40);
PLACE(verbs_device_ops, alloc_device, 56);
SIZE(verbs_mr, 56);
SIZE(verbs_cq, 288);
SIZE(verbs_qp, 368);
PLACE(verbs_qp, comp_mask, 352);
SIZE(verbs_context_ops, 608);
PLACE(verbs_context_ops, alloc_mw, 16);
PLACE(verbs_context_ops, alloc_pd, 40);
PLACE(verbs_context_ops, async_event, 56);
PLACE(verbs_context_ops, attach_mcast, 72);
PLACE(verbs_context_ops, cq_event, 96);
PLACE(verbs_context_ops, create_cq, 120);
PLACE(verbs_context_ops, create_qp, 152);
PLACE(verbs_context_ops, create_srq, 176);
PLACE(verbs_context_ops, dealloc_pd, 208);
PLACE(verbs_context_ops, dereg_mr, 224);
PLACE(verbs_context_ops, destroy_cq, 248);
PLACE(verbs_context_ops, destroy_qp, 272);
PLACE(verbs_context_ops, destroy_srq, 288);
PLACE(verbs_context_ops, free_context, 312);
PLACE(verbs_context_ops, modify_qp, 376);
PLACE(verbs_context_ops, modify_srq, 392);
PLACE(verbs_context_ops, poll_cq, 424);
PLACE(verbs_context_ops, post_srq_recv, 456);
PLACE(verbs_context_ops, query_port, 480);
PLACE(verbs_context_ops, query_srq, 512);
PLACE(verbs_context_ops, reg_mr, 544);
PLACE(verbs_context_ops, resize_cq, 568);
SIZE(ibv_alloc_mw, 24);
SIZE(ibv_alloc_pd, 16);
SIZE(ibv_create_ah, 64);
SIZE(ibv_create_cq, 40);
SIZE(ibv_create_qp, 64);
SIZE(ibv_create_srq, 40);
SIZE(ibv_get_context, 16);
SIZE(ibv_modify_qp, 120);
SIZE(ibv_modify_srq, 24);
SIZE(ibv_query_port, 24);
SIZE(ibv_query_qp, 24);
SIZE(ibv_query_srq, 24);
SIZE(ibv_reg_mr, 48);
SIZE(ibv_rereg_mr, 56);
SIZE(ibv_resize_cq, 24);
SIZE(ibv_create_cq_ex, 56);
SIZE(ibv_create_qp_ex, 88);
SIZE(ibv_modify_qp_ex, 144);
SIZE(ibv_query_device_ex, 32);

#define PUBLISHED(holder, name)                                 \
	if ((void *)(holder).name != (void *)numbered.ops.name) \
	return puts("libibverbs has " #name " elsewhere"), 1

int main(void)
{
	union {
		struct verbs_context_ops ops;
		uintptr_t words[sizeof(struct verbs_context_ops) /
				sizeof(uintptr_t)];
	} numbered;
	struct verbs_device device = {};
	struct {
		struct verbs_context verbs;
	} *context = verbs_init_and_alloc_context(&device.device, -1, context,
						  verbs, RDMA_DRIVER_UNKNOWN);

	for (size_t word = 0; word < sizeof(numbered) / sizeof(uintptr_t);
	     word++)
		numbered.words[word] = word + 1;
	verbs_set_ops(&context->verbs, &numbered.ops);
	PUBLISHED(context->verbs, advise_mr);
	PUBLISHED(context->verbs, create_qp_ex);
	PUBLISHED(context->verbs, query_device_ex);
	PUBLISHED(context->verbs, query_rt_values);
	PUBLISHED(context->verbs.context.ops, alloc_mw);
	PUBLISHED(context->verbs.context.ops, bind_mw);
	PUBLISHED(context->verbs.context.ops, dealloc_mw);
	PUBLISHED(context->verbs.context.ops, poll_cq);
	PUBLISHED(context->verbs.context.ops, post_recv);
	PUBLISHED(context->verbs.context.ops, post_send);
	PUBLISHED(context->verbs.context.ops, post_srq_recv);
	PUBLISHED(context->verbs.context.ops, req_notify_cq);
	return 0;
}
