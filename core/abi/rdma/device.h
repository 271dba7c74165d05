/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Devices, their registration and their clients. */

#include "../device.h"
#include "ops.h"

#ifdef __cplusplus
extern "C" {
#endif

struct ib_client_nl_info;

struct rdma_link_ops {
	struct list_head list;
	const char *type;
	int (*newlink)(const char *name, struct net_device *ndev);
};

struct ib_device {
	/* NULL for a software device, whose DMA addresses are kernel pointers. */
	struct device *dma_device;
	struct ib_device_ops ops;
	char name[IB_DEVICE_NAME_MAX];
	struct rcu_head rcu_head;
	struct list_head event_handler_list;
	struct rw_semaphore event_handler_rwsem;
	spinlock_t qp_open_list_lock;
	struct rw_semaphore client_data_rwsem;
	struct xarray client_data;
	struct mutex unregistration_lock;
	rwlock_t cache_lock;
	/* Indexed by port number. */
	struct ib_port_data *port_data;
	int num_comp_vectors;
	struct device dev;
	const struct attribute_group *groups[4];
	u64 uverbs_cmd_mask;
	char node_desc[IB_DEVICE_NODE_DESC_MAX];
	__be64 node_guid;
	u32 local_dma_lkey;
	u16 is_switch : 1;
	u16 kverbs_provider : 1;
	u16 use_cq_dim : 1;
	u8 node_type;
	u32 phys_port_cnt;
	struct ib_device_attr attrs;
	u32 index;
	/* Guards cq_pools, and cqe_used of the CQs in them. */
	spinlock_t cq_pools_lock;
	struct list_head cq_pools[IB_POLL_LAST_POOL_TYPE + 1];
	struct rdma_restrack_root *res;
	const struct uapi_definition *driver_def;
	/* Not zero while the device is registered. */
	refcount_t refcount;
	struct completion unreg_completion;
	struct work_struct unregistration_work;
	const struct rdma_link_ops *link_ops;
	struct mutex compat_devs_mutex;
	struct xarray compat_devs;
	char iw_ifname[16];
	u32 iw_driver_flags;
	u32 lag_flags;
	struct mutex subdev_lock;
	struct list_head subdev_list_head;
	enum rdma_nl_dev_type type;
	struct ib_device *parent;
	struct list_head subdev_list;
	enum rdma_nl_name_assign_type name_assign_type;
};

struct ib_client {
	const char *name;
	int (*add)(struct ib_device *device);
	void (*remove)(struct ib_device *device, void *client_data);
	void (*rename)(struct ib_device *device, void *client_data);
	int (*get_nl_info)(struct ib_device *device, void *client_data,
			   struct ib_client_nl_info *info);
	int (*get_global_nl_info)(struct ib_client_nl_info *info);
	struct net_device *(*get_net_dev_by_params)(
		struct ib_device *device, u32 port, u16 pkey,
		const union ib_gid *gid, const struct sockaddr *address,
		void *client_data);
	refcount_t uses;
	struct completion uses_zero;
	u32 client_id;
	u8 no_kverbs_req : 1;
};

struct ib_device *_ib_alloc_device(size_t size);
void ib_dealloc_device(struct ib_device *device);
void ib_set_device_ops(struct ib_device *device,
		       const struct ib_device_ops *ops);
int ib_register_device(struct ib_device *device, const char *name,
		       struct device *dma_device);
void ib_unregister_device(struct ib_device *device);
void ib_unregister_device_and_put(struct ib_device *device);
void ib_unregister_device_queued(struct ib_device *device);
void ib_unregister_driver(enum rdma_driver_id driver_id);
void rdma_link_register(struct rdma_link_ops *ops);
void rdma_link_unregister(struct rdma_link_ops *ops);

bool ib_device_try_get(struct ib_device *device);
void ib_device_put(struct ib_device *device);
struct ib_device *ib_device_get_by_name(const char *name,
					enum rdma_driver_id driver_id);
struct ib_device *ib_device_get_by_netdev(struct net_device *ndev,
					  enum rdma_driver_id driver_id);
int ib_device_set_netdev(struct ib_device *device, struct net_device *ndev,
			 unsigned int port);
struct net_device *ib_device_get_netdev(struct ib_device *device, u32 port);

int ib_register_client(struct ib_client *client);
void ib_unregister_client(struct ib_client *client);
void *ib_get_client_data(struct ib_device *device, struct ib_client *client);
void ib_set_client_data(struct ib_device *device, struct ib_client *client,
			void *data);

void ib_get_device_fw_str(struct ib_device *device, char *text);
int ib_modify_device(struct ib_device *device, int mask,
		     struct ib_device_modify *modify);
int ib_query_port(struct ib_device *device, u32 port,
		  struct ib_port_attr *attr);
int ib_modify_port(struct ib_device *device, u32 port, int mask,
		   struct ib_port_modify *modify);
int ib_query_pkey(struct ib_device *device, u32 port, u16 index, u16 *pkey);
int ib_find_pkey(struct ib_device *device, u32 port, u16 pkey, u16 *index);
int ib_find_gid(struct ib_device *device, union ib_gid *gid, u32 *port,
		u16 *index);
int ib_get_eth_speed(struct ib_device *device, u32 port, u16 *speed, u8 *width);
const struct ib_port_immutable *ib_port_immutable_read(struct ib_device *device,
						       unsigned int port);
enum rdma_link_layer rdma_port_get_link_layer(struct ib_device *device,
					      u32 port);
enum rdma_transport_type rdma_node_get_transport(unsigned int node_type);
void rdma_roce_rescan_device(struct ib_device *device);

static inline __attribute__((always_inline)) u32
rdma_start_port(const struct ib_device *device)
{
	return !device->is_switch;
}

static inline __attribute__((always_inline)) u32
rdma_end_port(const struct ib_device *device)
{
	return device->is_switch ? 0 : device->phys_port_cnt;
}

static inline __attribute__((always_inline)) bool
rdma_is_port_valid(const struct ib_device *device, unsigned int port)
{
	return rdma_start_port(device) <= port && port <= rdma_end_port(device);
}

/* Whether the port has any of these RDMA_CORE_CAP bits. */
static inline __attribute__((always_inline)) bool
verbsim_port_has(const struct ib_device *device, u32 port, u32 capabilities)
{
	return (device->port_data[port].immutable.core_cap_flags &
		capabilities) != 0;
}

static inline __attribute__((always_inline)) bool
rdma_protocol_ib(const struct ib_device *device, u32 port)
{
	return verbsim_port_has(device, port, RDMA_CORE_CAP_PROT_IB);
}

static inline __attribute__((always_inline)) bool
rdma_protocol_roce(const struct ib_device *device, u32 port)
{
	return verbsim_port_has(device, port,
				RDMA_CORE_CAP_PROT_ROCE |
					RDMA_CORE_CAP_PROT_ROCE_UDP_ENCAP);
}

static inline __attribute__((always_inline)) bool
rdma_protocol_iwarp(const struct ib_device *device, u32 port)
{
	return verbsim_port_has(device, port, RDMA_CORE_CAP_PROT_IWARP);
}

static inline __attribute__((always_inline)) enum rdma_ah_attr_type
rdma_ah_find_type(const struct ib_device *device, u32 port)
{
	if (rdma_protocol_roce(device, port))
		return RDMA_AH_ATTR_TYPE_ROCE;
	if (!rdma_protocol_ib(device, port))
		return RDMA_AH_ATTR_TYPE_UNDEFINED;
	return verbsim_port_has(device, port, RDMA_CORE_CAP_OPA_AH) ?
		       RDMA_AH_ATTR_TYPE_OPA :
		       RDMA_AH_ATTR_TYPE_IB;
}

#ifdef __cplusplus
}
#endif
