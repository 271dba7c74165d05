/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <rdma/ib_verbs.h>

/* A driver's ib_udata is always the one inside the command's bundle. */
#define rdma_udata_to_uverbs_attr_bundle(udata) \
	container_of(udata, struct uverbs_attr_bundle, driver_udata)

#define rdma_udata_to_drv_context(udata, type, member)                       \
	((udata) ? container_of(                                             \
			   rdma_udata_to_uverbs_attr_bundle(udata)->context, \
			   type, member) :                                   \
		   (type *)NULL)

#define ib_uverbs_get_ucontext(bundle) \
	ib_uverbs_get_ucontext_file((bundle)->ufile)
