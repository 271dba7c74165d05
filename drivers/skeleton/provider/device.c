// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The device and its contexts, and the objects that are the kernel's alone. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "provider.h"

int skeleton_buf_alloc(struct skeleton_buf *buf, size_t size)
{
	int err;

	buf->size = size;
	buf->addr = mmap(NULL, size, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (buf->addr == MAP_FAILED)
		return errno;

	err = ibv_dontfork_range(buf->addr, size);
	if (err)
		munmap(buf->addr, size);
	return err ? ENOMEM : 0;
}

void skeleton_buf_free(struct skeleton_buf *buf)
{
	ibv_dofork_range(buf->addr, buf->size);
	munmap(buf->addr, buf->size);
}

static int skeleton_query_device(struct ibv_context *ibctx,
				 const struct ibv_query_device_ex_input *input,
				 struct ibv_device_attr_ex *attr, size_t size)
{
	struct ib_uverbs_ex_query_device_resp resp;
	size_t resp_size = sizeof(resp);
	int err;

	err = ibv_cmd_query_device_any(ibctx, input, attr, size, &resp,
				       &resp_size);
	if (err)
		return err;

	snprintf(attr->orig_attr.fw_ver, sizeof(attr->orig_attr.fw_ver),
		 "%u.%u", (uint16_t)(resp.base.fw_ver >> 32),
		 (uint16_t)resp.base.fw_ver);
	return 0;
}

static int skeleton_query_port(struct ibv_context *ibctx, uint8_t port,
			       struct ibv_port_attr *attr)
{
	struct ibv_query_port cmd;

	return ibv_cmd_query_port(ibctx, port, attr, &cmd, sizeof(cmd));
}

/* Gives the object, or frees it and sets errno. */
static void *skeleton_unless(int err, void *object)
{
	if (!err)
		return object;

	free(object);
	errno = err;
	return NULL;
}

/* Frees the object unless the kernel has kept it. */
static int skeleton_release(int err, void *object)
{
	if (!err)
		free(object);
	return err;
}

static struct ibv_pd *skeleton_alloc_pd(struct ibv_context *ibctx)
{
	struct ibv_pd *pd = calloc(1, sizeof(*pd));
	struct ib_uverbs_alloc_pd_resp resp;
	struct ibv_alloc_pd cmd;
	int err;

	if (!pd)
		return NULL;

	err = ibv_cmd_alloc_pd(ibctx, pd, &cmd, sizeof(cmd), &resp,
			       sizeof(resp));
	return skeleton_unless(err, pd);
}

static int skeleton_dealloc_pd(struct ibv_pd *pd)
{
	return skeleton_release(ibv_cmd_dealloc_pd(pd), pd);
}

static struct ibv_mr *skeleton_reg_mr(struct ibv_pd *pd, void *addr,
				      size_t length, uint64_t iova, int access)
{
	struct verbs_mr *mr = calloc(1, sizeof(*mr));
	struct ib_uverbs_reg_mr_resp resp;
	struct ibv_reg_mr cmd;
	int err;

	if (!mr)
		return NULL;

	err = ibv_cmd_reg_mr(pd, addr, length, iova, access, mr, &cmd,
			     sizeof(cmd), &resp, sizeof(resp));
	return skeleton_unless(err, mr);
}

static int skeleton_dereg_mr(struct verbs_mr *mr)
{
	return skeleton_release(ibv_cmd_dereg_mr(mr), mr);
}

/* The kernel resolves the MAC address. */
static struct ibv_ah *skeleton_create_ah(struct ibv_pd *pd,
					 struct ibv_ah_attr *attr)
{
	struct skeleton_ah *ah = calloc(1, sizeof(*ah));
	const struct ibv_global_route *grh = &attr->grh;
	struct {
		struct ib_uverbs_create_ah_resp core;
		struct skeleton_ah_resp own;
	} resp = {};
	int err;

	if (!ah)
		return NULL;

	err = ibv_cmd_create_ah(pd, &ah->ibah, attr, &resp.core, sizeof(resp));
	memcpy(ah->av.dgid, grh->dgid.raw, sizeof(ah->av.dgid));
	memcpy(ah->av.dmac, resp.own.dmac, sizeof(ah->av.dmac));
	ah->av.udp_sport =
		htole16(ibv_flow_label_to_udp_sport(grh->flow_label));
	ah->av.flow_label = htole32(grh->flow_label);
	ah->av.sgid_index = grh->sgid_index;
	ah->av.hop_limit = grh->hop_limit;
	ah->av.traffic_class = grh->traffic_class;
	ah->av.sl = attr->sl;
	return skeleton_unless(err, ah);
}

static int skeleton_destroy_ah(struct ibv_ah *ibah)
{
	return skeleton_release(ibv_cmd_destroy_ah(ibah), to_ah(ibah));
}

static void skeleton_free_context(struct ibv_context *ibctx)
{
	struct skeleton_context *ctx = to_context(ibctx);

	munmap(ctx->doorbells, sysconf(_SC_PAGESIZE));
	verbs_uninit_context(&ctx->ibctx);
	free(ctx);
}

static const struct verbs_context_ops skeleton_context_ops = {
	.alloc_pd = skeleton_alloc_pd,
	.create_ah = skeleton_create_ah,
	.create_cq = skeleton_create_cq,
	.create_qp = skeleton_create_qp,
	.dealloc_pd = skeleton_dealloc_pd,
	.dereg_mr = skeleton_dereg_mr,
	.destroy_ah = skeleton_destroy_ah,
	.destroy_cq = skeleton_destroy_cq,
	.destroy_qp = skeleton_destroy_qp,
	.free_context = skeleton_free_context,
	.modify_qp = skeleton_modify_qp,
	.poll_cq = skeleton_poll_cq,
	.post_recv = skeleton_post_recv,
	.post_send = skeleton_post_send,
	.query_device_ex = skeleton_query_device,
	.query_port = skeleton_query_port,
	.query_qp = skeleton_query_qp,
	.reg_mr = skeleton_reg_mr,
	.req_notify_cq = skeleton_req_notify_cq,
};

static struct verbs_context *skeleton_alloc_context(struct ibv_device *ibdev,
						    int fd, void *private_data)
{
	struct skeleton_context *ctx;
	struct ibv_get_context cmd;
	struct {
		struct ib_uverbs_get_context_resp core;
		struct skeleton_ucontext_resp own;
	} resp = {};

	ctx = verbs_init_and_alloc_context(ibdev, fd, ctx, ibctx,
					   RDMA_DRIVER_UNKNOWN);
	if (!ctx)
		return NULL;

	if (ibv_cmd_get_context(&ctx->ibctx, &cmd, sizeof(cmd), &resp.core,
				sizeof(resp)))
		goto err_free;

	ctx->doorbells = mmap(NULL, sysconf(_SC_PAGESIZE), PROT_WRITE,
			      MAP_SHARED, fd, resp.own.db_offset);
	if (ctx->doorbells == MAP_FAILED)
		goto err_free;

	verbs_set_ops(&ctx->ibctx, &skeleton_context_ops);
	return &ctx->ibctx;

err_free:
	verbs_uninit_context(&ctx->ibctx);
	free(ctx);
	return NULL;
}

static struct verbs_device *skeleton_alloc_device(struct verbs_sysfs_dev *sysfs)
{
	return calloc(1, sizeof(struct verbs_device));
}

static void skeleton_uninit_device(struct verbs_device *device)
{
	free(device);
}

static const struct verbs_match_ent skeleton_matches[] = {
	VERBS_PCI_MATCH(SKELETON_PCI_VENDOR, SKELETON_PCI_DEVICE, NULL),
	{},
};

static const struct verbs_device_ops skeleton_device_ops = {
	.name = "skeleton",
	.match_min_abi_version = SKELETON_ABI_VERSION,
	.match_max_abi_version = SKELETON_ABI_VERSION,
	.match_table = skeleton_matches,
	.alloc_context = skeleton_alloc_context,
	.alloc_device = skeleton_alloc_device,
	.uninit_device = skeleton_uninit_device,
};
PROVIDER_DRIVER(skeleton, skeleton_device_ops);
