// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory regions. The device chooses their keys. */
#include "skeleton.h"

u8 skeleton_access_to_hw(int access)
{
	u8 hw = 0;

	if (access & IB_ACCESS_LOCAL_WRITE)
		hw |= SKELETON_ACCESS_LOCAL_WRITE;
	if (access & IB_ACCESS_REMOTE_WRITE)
		hw |= SKELETON_ACCESS_REMOTE_WRITE;
	if (access & IB_ACCESS_REMOTE_READ)
		hw |= SKELETON_ACCESS_REMOTE_READ;
	if (access & IB_ACCESS_REMOTE_ATOMIC)
		hw |= SKELETON_ACCESS_REMOTE_ATOMIC;
	return hw;
}

int skeleton_access_from_hw(u8 hw)
{
	int access = 0;

	if (hw & SKELETON_ACCESS_LOCAL_WRITE)
		access |= IB_ACCESS_LOCAL_WRITE;
	if (hw & SKELETON_ACCESS_REMOTE_WRITE)
		access |= IB_ACCESS_REMOTE_WRITE;
	if (hw & SKELETON_ACCESS_REMOTE_READ)
		access |= IB_ACCESS_REMOTE_READ;
	if (hw & SKELETON_ACCESS_REMOTE_ATOMIC)
		access |= IB_ACCESS_REMOTE_ATOMIC;
	return access;
}

static int skeleton_create_mr(struct ib_pd *ibpd, struct skeleton_mr *mr,
			      u8 type, int access)
{
	struct skeleton_cmd cmd = { .opcode = SKELETON_CMD_CREATE_MR };
	int err;

	cmd.mr.pdn = cpu_to_le32(to_skeleton_pd(ibpd)->pdn);
	cmd.mr.type = type;
	cmd.mr.access = skeleton_access_to_hw(access);
	skeleton_mem_describe(&mr->mem, &cmd.mr.span);
	err = skeleton_cmd_run(to_skeleton_dev(ibpd->device), &cmd);
	if (err)
		return err;

	mr->ibmr.lkey = le32_to_cpu(cmd.object);
	mr->ibmr.rkey = mr->ibmr.lkey;
	return 0;
}

struct ib_mr *skeleton_get_dma_mr(struct ib_pd *ibpd, int access)
{
	struct skeleton_mr *mr;
	int err;

	mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	if (!mr)
		return ERR_PTR(-ENOMEM);

	err = skeleton_create_mr(ibpd, mr, SKELETON_MR_DMA, access);
	if (err) {
		kfree(mr);
		return ERR_PTR(err);
	}
	return &mr->ibmr;
}

struct ib_mr *skeleton_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length,
				   u64 iova, int access, struct ib_udata *udata)
{
	struct skeleton_dev *dev = to_skeleton_dev(ibpd->device);
	struct skeleton_mr *mr;
	int err;

	if (access & (IB_ACCESS_ON_DEMAND | IB_ZERO_BASED))
		return ERR_PTR(-EOPNOTSUPP);

	mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	if (!mr)
		return ERR_PTR(-ENOMEM);

	err = skeleton_mem_pin(dev, &mr->mem, start, length, iova, access);
	if (err)
		goto err_free;

	err = skeleton_create_mr(ibpd, mr, SKELETON_MR_FIXED, access);
	if (err)
		goto err_unpin;

	return &mr->ibmr;

err_unpin:
	skeleton_mem_free(dev, &mr->mem);
err_free:
	kfree(mr);
	return ERR_PTR(err);
}

struct ib_mr *skeleton_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type,
				u32 max_pages)
{
	struct skeleton_dev *dev = to_skeleton_dev(ibpd->device);
	struct skeleton_mr *mr;
	int err;

	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(-EOPNOTSUPP);
	if (!max_pages || max_pages > SKELETON_MAX_FAST_REG_PAGES)
		return ERR_PTR(-EINVAL);

	mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	if (!mr)
		return ERR_PTR(-ENOMEM);

	mr->max_pages = max_pages;
	err = skeleton_mem_alloc(dev, &mr->mem, max_pages * sizeof(__le64));
	if (err)
		goto err_free;

	err = skeleton_create_mr(ibpd, mr, SKELETON_MR_FAST, 0);
	if (err)
		goto err_free_list;

	return &mr->ibmr;

err_free_list:
	skeleton_mem_free(dev, &mr->mem);
err_free:
	kfree(mr);
	return ERR_PTR(err);
}

static int skeleton_set_page(struct ib_mr *ibmr, u64 addr)
{
	struct skeleton_mr *mr = to_skeleton_mr(ibmr);
	__le64 *list = mr->mem.cpu;

	if (mr->pages == mr->max_pages)
		return -ENOMEM;

	list[mr->pages++] = cpu_to_le64(addr);
	return 0;
}

int skeleton_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int nents,
		       unsigned int *offset)
{
	to_skeleton_mr(ibmr)->pages = 0;
	return ib_sg_to_pages(ibmr, sg, nents, offset, skeleton_set_page);
}

int skeleton_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct skeleton_dev *dev = to_skeleton_dev(ibmr->device);
	struct skeleton_mr *mr = to_skeleton_mr(ibmr);

	skeleton_cmd_destroy(dev, SKELETON_CMD_DESTROY_MR, ibmr->lkey);
	skeleton_mem_free(dev, &mr->mem);
	kfree(mr);
	return 0;
}
