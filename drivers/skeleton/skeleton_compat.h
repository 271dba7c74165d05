/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The driver is written for Linux 6.12, and this fits it to other versions. It
 * has no place in the kernel's tree.
 */
#ifndef SKELETON_COMPAT_H
#define SKELETON_COMPAT_H

#include <linux/version.h>

#define SKELETON_LINUX \
	KERNEL_VERSION(LINUX_VERSION_MAJOR, LINUX_VERSION_PATCHLEVEL, 0)

#if KERNEL_VERSION(6, 10, 0) > SKELETON_LINUX
#define disable_delayed_work_sync cancel_delayed_work_sync
#endif

#if KERNEL_VERSION(6, 11, 0) > SKELETON_LINUX
static inline int skeleton_create_cq_op(struct ib_cq *ibcq,
					const struct ib_cq_init_attr *attr,
					struct ib_udata *udata)
{
	struct uverbs_attr_bundle *attrs = NULL;

	if (udata)
		attrs = container_of(udata, typeof(*attrs), driver_udata);
	return skeleton_create_cq(ibcq, attr, attrs);
}
#else
#define skeleton_create_cq_op skeleton_create_cq
#endif

#if KERNEL_VERSION(6, 17, 0) > SKELETON_LINUX
#define skeleton_reg_user_mr_op skeleton_reg_user_mr
#else
static inline struct ib_mr *skeleton_reg_user_mr_op(struct ib_pd *ibpd,
						    u64 start, u64 length,
						    u64 iova, int access,
						    struct ib_dmah *dmah,
						    struct ib_udata *udata)
{
	if (dmah)
		return ERR_PTR(-EOPNOTSUPP);

	return skeleton_reg_user_mr(ibpd, start, length, iova, access, udata);
}
#endif

#if KERNEL_VERSION(7, 2, 0) <= SKELETON_LINUX
#define ib_umem_get ib_umem_get_va
#endif

#endif /* SKELETON_COMPAT_H */
