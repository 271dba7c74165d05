// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The device as ib_core sees it, its user contexts and protection domains. */
#include <net/addrconf.h>

#include "skeleton.h"

static int skeleton_query_device(struct ib_device *ibdev,
				 struct ib_device_attr *attr,
				 struct ib_udata *udata)
{
	struct skeleton_dev *dev = to_skeleton_dev(ibdev);
	const struct skeleton_cmd_caps *caps = &dev->caps;

	attr->fw_ver = (u64)le16_to_cpu(caps->fw_major) << 32 |
		       le16_to_cpu(caps->fw_minor);
	attr->sys_image_guid = ibdev->node_guid;
	attr->vendor_id = dev->pdev->vendor;
	attr->vendor_part_id = dev->pdev->device;
	attr->hw_ver = dev->pdev->revision;
	attr->device_cap_flags = IB_DEVICE_MEM_MGT_EXTENSIONS;
	attr->device_cap_flags |= IB_DEVICE_CURR_QP_STATE_MOD;
	attr->device_cap_flags |= IB_DEVICE_PORT_ACTIVE_EVENT;
	attr->device_cap_flags |= IB_DEVICE_RC_RNR_NAK_GEN;
	attr->device_cap_flags |= IB_DEVICE_SYS_IMAGE_GUID;
	attr->atomic_cap = IB_ATOMIC_HCA;

	attr->max_pkeys = 1;
	attr->max_ah = INT_MAX;
	attr->max_pd = le32_to_cpu(caps->max_pd);
	attr->max_mr = le32_to_cpu(caps->max_mr);
	attr->max_mr_size = (u64)SKELETON_MAX_PAGES << SKELETON_MIN_PAGE_SHIFT;
	attr->page_size_cap = SKELETON_PAGE_SIZES;
	attr->max_fast_reg_page_list_len = SKELETON_MAX_FAST_REG_PAGES;
	attr->max_cq = le32_to_cpu(caps->max_cq);
	attr->max_cqe = SKELETON_MAX_CQE;
	attr->max_qp = le32_to_cpu(caps->max_qp) - SKELETON_FIRST_QPN;
	attr->max_qp_wr = SKELETON_MAX_WR;
	attr->max_send_sge = SKELETON_MAX_SGE;
	attr->max_recv_sge = SKELETON_MAX_SGE;
	attr->max_sge_rd = SKELETON_MAX_SGE;
	attr->max_qp_rd_atom = SKELETON_MAX_RD_ATOMIC;
	attr->max_qp_init_rd_atom = SKELETON_MAX_RD_ATOMIC;
	attr->max_res_rd_atom = attr->max_qp * SKELETON_MAX_RD_ATOMIC;
	return 0;
}

static void skeleton_get_fw_str(struct ib_device *ibdev, char *text)
{
	const struct skeleton_cmd_caps *caps = &to_skeleton_dev(ibdev)->caps;

	snprintf(text, IB_FW_VERSION_NAME_MAX, "%u.%u",
		 le16_to_cpu(caps->fw_major), le16_to_cpu(caps->fw_minor));
}

/* An older library gets the part that it knows, and the kernel nothing. */
int skeleton_respond(struct ib_udata *udata, void *resp, size_t size)
{
	if (!udata)
		return 0;

	return ib_copy_to_udata(udata, resp, min(size, udata->outlen));
}

u16 skeleton_db_page_of(struct ib_udata *udata)
{
	struct skeleton_ucontext *uc;

	uc = rdma_udata_to_drv_context(udata, struct skeleton_ucontext, ibuc);
	return uc ? uc->db_page->index : 0;
}

/* A doorbell page outlives its context for as long as it is mapped. */
static void skeleton_mmap_free(struct rdma_user_mmap_entry *entry)
{
	struct skeleton_db_page *page;

	page = container_of(entry, struct skeleton_db_page, entry);
	ida_free(&to_skeleton_dev(entry->ucontext->device)->db_pages,
		 page->index);
	kfree(page);
}

static int skeleton_alloc_ucontext(struct ib_ucontext *ibuc,
				   struct ib_udata *udata)
{
	struct skeleton_dev *dev = to_skeleton_dev(ibuc->device);
	u32 last = le32_to_cpu(dev->caps.db_pages) - 1;
	struct skeleton_ucontext_resp resp = {};
	struct skeleton_db_page *page;
	int index, err;

	page = kzalloc(sizeof(*page), GFP_KERNEL);
	if (!page)
		return -ENOMEM;

	index = ida_alloc_range(&dev->db_pages, 1, last, GFP_KERNEL);
	if (index < 0) {
		err = index;
		goto err_free;
	}

	page->index = index;
	err = rdma_user_mmap_entry_insert(ibuc, &page->entry, PAGE_SIZE);
	if (err)
		goto err_free_index;

	resp.db_offset = rdma_user_mmap_get_offset(&page->entry);
	err = skeleton_respond(udata, &resp, sizeof(resp));
	if (err) {
		/* This ends in skeleton_mmap_free(). */
		rdma_user_mmap_entry_remove(&page->entry);
		return err;
	}

	container_of(ibuc, struct skeleton_ucontext, ibuc)->db_page = page;
	return 0;

err_free_index:
	ida_free(&dev->db_pages, index);
err_free:
	kfree(page);
	return err;
}

static void skeleton_dealloc_ucontext(struct ib_ucontext *ibuc)
{
	struct skeleton_ucontext *uc;

	uc = container_of(ibuc, struct skeleton_ucontext, ibuc);
	rdma_user_mmap_entry_remove(&uc->db_page->entry);
}

/* The core takes the mappings away; this op says that it may. */
static void skeleton_disassociate(struct ib_ucontext *ibuc)
{
}

static int skeleton_mmap(struct ib_ucontext *ibuc, struct vm_area_struct *vma)
{
	struct skeleton_dev *dev = to_skeleton_dev(ibuc->device);
	struct rdma_user_mmap_entry *entry;
	struct skeleton_db_page *page;
	phys_addr_t addr;
	int err;

	entry = rdma_user_mmap_entry_get(ibuc, vma);
	if (!entry)
		return -EINVAL;

	page = container_of(entry, struct skeleton_db_page, entry);
	addr = pci_resource_start(dev->pdev, SKELETON_DB_BAR);
	addr += page->index * SKELETON_DB_PAGE_SIZE;
	err = rdma_user_mmap_io(ibuc, vma, addr >> PAGE_SHIFT, PAGE_SIZE,
				pgprot_noncached(vma->vm_page_prot), entry);
	rdma_user_mmap_entry_put(entry);
	return err;
}

/* To the device a PD is only a number that QPs and MRs must share. */
static int skeleton_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct skeleton_dev *dev = to_skeleton_dev(ibpd->device);
	u32 last = le32_to_cpu(dev->caps.max_pd) - 1;
	int pdn;

	pdn = ida_alloc_max(&dev->pdns, last, GFP_KERNEL);
	if (pdn < 0)
		return pdn;

	to_skeleton_pd(ibpd)->pdn = pdn;
	return 0;
}

static int skeleton_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct skeleton_dev *dev = to_skeleton_dev(ibpd->device);

	ida_free(&dev->pdns, to_skeleton_pd(ibpd)->pdn);
	return 0;
}

static const struct ib_device_ops skeleton_dev_ops = {
	.owner = THIS_MODULE,
	/* A driver gets an ID of its own when it is merged. */
	.driver_id = RDMA_DRIVER_UNKNOWN,
	.uverbs_abi_ver = SKELETON_ABI_VERSION,

	.alloc_mr = skeleton_alloc_mr,
	.alloc_pd = skeleton_alloc_pd,
	.alloc_ucontext = skeleton_alloc_ucontext,
	.create_ah = skeleton_create_ah,
	.create_cq = skeleton_create_cq_op,
	.create_qp = skeleton_create_qp,
	.create_user_ah = skeleton_create_ah,
	.dealloc_pd = skeleton_dealloc_pd,
	.dealloc_ucontext = skeleton_dealloc_ucontext,
	.dereg_mr = skeleton_dereg_mr,
	.destroy_ah = skeleton_destroy_ah,
	.destroy_cq = skeleton_destroy_cq,
	.destroy_qp = skeleton_destroy_qp,
	.disassociate_ucontext = skeleton_disassociate,
	.get_dev_fw_str = skeleton_get_fw_str,
	.get_dma_mr = skeleton_get_dma_mr,
	.map_mr_sg = skeleton_map_mr_sg,
	.mmap = skeleton_mmap,
	.mmap_free = skeleton_mmap_free,
	.modify_qp = skeleton_modify_qp,
	.poll_cq = skeleton_poll_cq,
	.post_recv = skeleton_post_recv,
	.post_send = skeleton_post_send,
	.query_ah = skeleton_query_ah,
	.query_device = skeleton_query_device,
	.query_qp = skeleton_query_qp,
	.reg_user_mr = skeleton_reg_user_mr_op,
	.req_notify_cq = skeleton_req_notify_cq,

	INIT_RDMA_OBJ_SIZE(ib_ah, skeleton_ah, ibah),
	INIT_RDMA_OBJ_SIZE(ib_cq, skeleton_cq, ibcq),
	INIT_RDMA_OBJ_SIZE(ib_pd, skeleton_pd, ibpd),
	INIT_RDMA_OBJ_SIZE(ib_qp, skeleton_qp, ibqp),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, skeleton_ucontext, ibuc),
};

int skeleton_register(struct skeleton_dev *dev)
{
	struct ib_device *ibdev = &dev->ibdev;
	int err;

	ibdev->dev.parent = &dev->pdev->dev;
	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->phys_port_cnt = 1;
	ibdev->num_comp_vectors = dev->num_eqs - 1;
	strscpy(ibdev->node_desc, KBUILD_MODNAME " RoCE adapter",
		sizeof(ibdev->node_desc));
	ib_set_device_ops(ibdev, &skeleton_dev_ops);

	err = skeleton_port_init(dev);
	if (err)
		return err;

	addrconf_addr_eui48((u8 *)&ibdev->node_guid, dev->port.mac);
	err = ib_register_device(ibdev, KBUILD_MODNAME "%d", &dev->pdev->dev);
	if (err)
		skeleton_port_cleanup(dev);
	return err;
}

void skeleton_unregister(struct skeleton_dev *dev)
{
	ib_unregister_device(&dev->ibdev);
	skeleton_port_cleanup(dev);
}
