/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/atomic.h>
#include <linux/device.h>
#include <linux/dma-mapping.h>
#include <linux/etherdevice.h>
#include <linux/if_ether.h>
#include <linux/io.h>
#include <linux/ip.h>
#include <linux/irq_poll.h>
#include <linux/irqflags.h>
#include <linux/kernel.h>
#include <linux/kref.h>
#include <linux/list.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/netdevice.h>
#include <linux/ratelimit.h>
#include <linux/refcount.h>
#include <linux/rwsem.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>
#include <linux/socket.h>
#include <linux/string.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>
#include <net/ip.h>
#include <net/ipv6.h>
#include <rdma/ib_ah.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/restrack.h>

#include "../../../abi/rdma/device.h"
#include "../../../abi/rdma/dma.h"
#include "../../../abi/rdma/user_mmap.h"

extern struct workqueue_struct *ib_wq;
extern struct workqueue_struct *ib_comp_wq;
extern struct workqueue_struct *ib_comp_unbound_wq;
extern union ib_gid zgid;

union rdma_network_hdr {
	struct ib_grh ibgrh;
	struct {
		u8 reserved[sizeof(struct ib_grh) - sizeof(struct iphdr)];
		struct iphdr roce4grh;
	};
};

#define IB_LID_PERMISSIVE cpu_to_be16(0xffff)
#define IB_MULTICAST_LID_BASE cpu_to_be16(0xc000)
#define IB_SA_WELL_KNOWN_GUID (BIT_ULL(57) | 2)

/* Objects are tracked under the name of the module that makes them. */
#define ib_alloc_pd(...) ib_alloc_pd(__VA_ARGS__, KBUILD_MODNAME)
#define ib_create_cq(...) ib_create_cq(__VA_ARGS__, KBUILD_MODNAME)
#define ib_alloc_cq(...) ib_alloc_cq(__VA_ARGS__, KBUILD_MODNAME)
#define ib_alloc_cq_any(...) ib_alloc_cq_any(__VA_ARGS__, KBUILD_MODNAME)
#define ib_create_qp(...) ib_create_qp(__VA_ARGS__, KBUILD_MODNAME)
#define __ib_alloc_pd (ib_alloc_pd)
#define __ib_create_cq (ib_create_cq)
#define __ib_alloc_cq (ib_alloc_cq)
#define __ib_alloc_cq_any (ib_alloc_cq_any)
#define ib_create_qp_kernel (ib_create_qp)

/* The size of a driver's structure, which must start with the core's. */
#define __rdma_wrapper_size(core, wrapper, member)   \
	(sizeof(struct wrapper) +                    \
	 BUILD_BUG_ON_ZERO(                          \
		 offsetof(struct wrapper, member) || \
		 !__same_type(((struct wrapper *)0)->member, struct core)))
#define INIT_RDMA_OBJ_SIZE(core, wrapper, member) \
	.size_##core = __rdma_wrapper_size(core, wrapper, member)
#define ib_alloc_device(wrapper, member)     \
	((struct wrapper *)_ib_alloc_device( \
		__rdma_wrapper_size(ib_device, wrapper, member)))
#define rdma_zalloc_drv_obj_gfp(device, core, flags) \
	((struct core *)kzalloc((device)->ops.size_##core, flags))
#define rdma_zalloc_drv_obj(device, core) \
	rdma_zalloc_drv_obj_gfp(device, core, GFP_KERNEL)
#define rdma_zalloc_drv_obj_numa rdma_zalloc_drv_obj

#define rdma_device_to_ibdev(device) container_of(device, struct ib_device, dev)
#define rdma_device_to_drv_device(device, wrapper, member) \
	container_of(rdma_device_to_ibdev(device), wrapper, member)
#define ib_mark_name_assigned_by_user(device) \
	((void)((device)->name_assign_type = RDMA_NAME_ASSIGN_TYPE_USER))
#define rdma_user_mmap_get_offset(entry) \
	((u64)(entry)->start_pgoff << PAGE_SHIFT)

#define ib_uses_virt_dma(device) (!(device)->dma_device)
/* No device of the machine is on a PCI bus. */
#define ib_dma_pci_p2p_dma_supported(device) ((void)(device), false)
#define ib_dma_map_sg_attrs(device, sg, count, direction, attrs) \
	((void)(attrs), ib_dma_map_sg(device, sg, count, direction))
#define ib_dma_unmap_sg_attrs(device, sg, count, direction, attrs) \
	((void)(attrs), ib_dma_unmap_sg(device, sg, count, direction))
#define ib_copy_from_udata(to, udata, bytes) \
	(copy_from_user(to, (udata)->inbuf, bytes) ? -EFAULT : 0)
#define ib_copy_to_udata(udata, from, bytes) \
	(copy_to_user((udata)->outbuf, from, bytes) ? -EFAULT : 0)

#define rdma_for_each_port(device, port)       \
	for ((port) = rdma_start_port(device); \
	     (port) <= rdma_end_port(device); (port)++)

#define rdma_cap_ib_switch(device) ((bool)(device)->is_switch)
#define rdma_is_grh_required(device, port) \
	verbsim_port_has(device, port, RDMA_CORE_PORT_IB_GRH_REQUIRED)
#define rdma_protocol_roce_udp_encap(device, port) \
	verbsim_port_has(device, port, RDMA_CORE_CAP_PROT_ROCE_UDP_ENCAP)
#define rdma_protocol_roce_eth_encap(device, port) \
	verbsim_port_has(device, port, RDMA_CORE_CAP_PROT_ROCE)
#define rdma_protocol_raw_packet(device, port) \
	verbsim_port_has(device, port, RDMA_CORE_CAP_PROT_RAW_PACKET)
#define rdma_protocol_usnic(device, port) \
	verbsim_port_has(device, port, RDMA_CORE_CAP_PROT_USNIC)
#define rdma_ib_or_roce(device, port)                                      \
	verbsim_port_has(device, port,                                     \
			 RDMA_CORE_CAP_PROT_IB | RDMA_CORE_CAP_PROT_ROCE | \
				 RDMA_CORE_CAP_PROT_ROCE_UDP_ENCAP)
#define rdma_cap_ib_mad(device, port) \
	verbsim_port_has(device, port, RDMA_CORE_CAP_IB_MAD)
#define rdma_cap_opa_mad(device, port) \
	verbsim_port_has(device, port, RDMA_CORE_CAP_OPA_MAD)
#define rdma_cap_ib_smi(device, port) \
	verbsim_port_has(device, port, RDMA_CORE_CAP_IB_SMI)
#define rdma_cap_ib_cm(device, port) \
	verbsim_port_has(device, port, RDMA_CORE_CAP_IB_CM)
#define rdma_cap_iw_cm(device, port) \
	verbsim_port_has(device, port, RDMA_CORE_CAP_IW_CM)
#define rdma_cap_ib_sa(device, port) \
	verbsim_port_has(device, port, RDMA_CORE_CAP_IB_SA)
#define rdma_cap_af_ib(device, port) \
	verbsim_port_has(device, port, RDMA_CORE_CAP_AF_IB)
#define rdma_cap_eth_ah(device, port) \
	verbsim_port_has(device, port, RDMA_CORE_CAP_ETH_AH)
#define rdma_cap_opa_ah(device, port) \
	verbsim_port_has(device, port, RDMA_CORE_CAP_OPA_AH)
#define rdma_cap_ib_mcast rdma_cap_ib_sa
#define rdma_cap_read_inv rdma_protocol_iwarp
#define rdma_max_mad_size(device, port) \
	((size_t)(device)->port_data[port].immutable.max_mad_size)

static __always_inline bool
rdma_cap_roce_gid_table(const struct ib_device *device, u32 port)
{
	return device->ops.add_gid && device->ops.del_gid &&
	       rdma_protocol_roce(device, port);
}

static __always_inline int
ib_map_mr_sg_zbva(struct ib_mr *mr, struct scatterlist *sg, int sg_nents,
		  unsigned int *sg_offset, unsigned int page_size)
{
	const int mapped = ib_map_mr_sg(mr, sg, sg_nents, sg_offset, page_size);

	mr->iova = 0;
	return mapped;
}

static __always_inline bool ib_is_buffer_cleared(const void __user *buffer,
						 size_t bytes)
{
	u8 byte = bytes > USHRT_MAX;

	for (size_t i = 0; !byte && i < bytes; i++)
		if (copy_from_user(&byte, buffer + i, 1))
			return false;
	return !byte;
}

#define ib_is_udata_cleared(udata, offset, bytes) \
	ib_is_buffer_cleared((udata)->inbuf + (offset), bytes)

#define __ibdev_log(print, ibdev, format, ...)                     \
	print("%s: " format,                                       \
	      dev_name(&((const struct ib_device *)(ibdev))->dev), \
	      ##__VA_ARGS__)
#define ibdev_emerg(...) __ibdev_log(pr_emerg, __VA_ARGS__)
#define ibdev_alert(...) __ibdev_log(pr_alert, __VA_ARGS__)
#define ibdev_crit(...) __ibdev_log(pr_crit, __VA_ARGS__)
#define ibdev_err(...) __ibdev_log(pr_err, __VA_ARGS__)
#define ibdev_warn(...) __ibdev_log(pr_warn, __VA_ARGS__)
#define ibdev_notice(...) __ibdev_log(pr_notice, __VA_ARGS__)
#define ibdev_info(...) __ibdev_log(pr_info, __VA_ARGS__)
#define ibdev_dbg(...) __ibdev_log(pr_debug, __VA_ARGS__)
#define ibdev_err_ratelimited(...) __ibdev_log(pr_err_ratelimited, __VA_ARGS__)
#define ibdev_warn_ratelimited(...) \
	__ibdev_log(pr_warn_ratelimited, __VA_ARGS__)
#define ibdev_notice_ratelimited(...) \
	__ibdev_log(pr_notice_ratelimited, __VA_ARGS__)
#define ibdev_info_ratelimited(...) \
	__ibdev_log(pr_info_ratelimited, __VA_ARGS__)
#define ibdev_dbg_ratelimited(...) \
	__ibdev_log(pr_debug_ratelimited, __VA_ARGS__)

static __always_inline void INIT_IB_EVENT_HANDLER(
	struct ib_event_handler *handler, struct ib_device *device,
	void (*function)(struct ib_event_handler *, struct ib_event *))
{
	INIT_LIST_HEAD(&handler->list);
	handler->handler = function;
	handler->device = device;
}

static __always_inline int ibdev_to_node(struct ib_device *device)
{
	return device->dev.parent ? dev_to_node(device->dev.parent) :
				    NUMA_NO_NODE;
}
