/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * What a provider needs of libibverbs' private interface, version 34, as
 * rdma-core 44 has it. Distributions ship the symbols but no header.
 */

#include <assert.h>
#include <infiniband/kern-abi.h>
#include <infiniband/verbs.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

#define IBVERBS_PABI_VERSION 34

/* Devices */

enum {
	VERBS_MATCH_SENTINEL,
	VERBS_MATCH_PCI,
	VERBS_MATCH_MODALIAS,
	VERBS_MATCH_DRIVER_ID
};

struct verbs_match_ent {
	void *driver_data;
	union {
		const char *modalias;
		uint64_t driver_id;
	} u;
	uint16_t vendor, device;
	uint8_t kind;
};

#define VERBS_DRIVER_ID(id)                                        \
	{                                                          \
		.kind = VERBS_MATCH_DRIVER_ID, .u.driver_id = (id) \
	}
#define VERBS_PCI_MATCH(vendor_id, device_id, data)                  \
	{                                                            \
		.kind = VERBS_MATCH_PCI, .vendor = (vendor_id),      \
		.device = (device_id), .driver_data = (void *)(data) \
	}
#define VERBS_MODALIAS_MATCH(pattern, data)                            \
	{                                                              \
		.kind = VERBS_MATCH_MODALIAS, .u.modalias = (pattern), \
		.driver_data = (void *)(data)                          \
	}
#define VERBS_NAME_MATCH(prefix, data) \
	VERBS_MODALIAS_MATCH("rdma_device:*N" prefix "*", data)

struct verbs_sysfs_dev {
	void *entry[2];
	void *provider_data;
	const struct verbs_match_ent *match;
	unsigned int flags;
	char sysfs_name[IBV_SYSFS_NAME_MAX];
	dev_t sysfs_cdev;
	char ibdev_name[IBV_SYSFS_NAME_MAX];
	char ibdev_path[IBV_SYSFS_PATH_MAX];
	char modalias[512];
	uint64_t node_guid;
	uint32_t driver_id;
	enum ibv_node_type node_type;
	int ibdev_idx;
	uint32_t num_ports, abi_ver;
	struct timespec time_created;
};

struct verbs_device {
	struct ibv_device device;
	const struct verbs_device_ops *ops;
	atomic_int refcount;
	void *entry[2];
	struct verbs_sysfs_dev *sysfs;
	uint64_t core_support;
};

struct verbs_device_ops {
	const char *name;
	uint32_t match_min_abi_version, match_max_abi_version;
	const struct verbs_match_ent *match_table;
	const struct verbs_device_ops **static_providers;
	bool (*match_device)(struct verbs_sysfs_dev *);
	struct verbs_context *(*alloc_context)(struct ibv_device *, int,
					       void *);
	struct verbs_context *(*import_context)(struct ibv_device *, int);
	struct verbs_device *(*alloc_device)(struct verbs_sysfs_dev *);
	void (*uninit_device)(struct verbs_device *);
};

#define verbs_get_device(pointer) \
	container_of(pointer, struct verbs_device, device)

#define verbs_register_driver verbs_register_driver_34
void verbs_register_driver(const struct verbs_device_ops *ops);

#define PROVIDER_DRIVER(name, ops)                                       \
	__attribute__((constructor)) static void __register_##name(void) \
	{                                                                \
		verbs_register_driver(&(ops));                           \
	}

/* Objects */

enum ibv_mr_type {
	IBV_MR_TYPE_MR,
	IBV_MR_TYPE_NULL_MR,
	IBV_MR_TYPE_IMPORTED_MR,
	IBV_MR_TYPE_DMABUF_MR
};

struct verbs_mr {
	struct ibv_mr ibv_mr;
	enum ibv_mr_type mr_type;
	int access;
};

#define verbs_get_mr(pointer) container_of(pointer, struct verbs_mr, ibv_mr)

struct verbs_cq {
	union {
		struct ibv_cq cq;
		struct ibv_cq_ex cq_ex;
	};
};

enum verbs_qp_mask { VERBS_QP_XRCD = 1, VERBS_QP_EX = 2 };

struct verbs_qp {
	union {
		struct ibv_qp qp;
		struct ibv_qp_ex qp_ex;
	};
	uint32_t comp_mask;
	struct verbs_xrcd *xrcd;
};

/* Contexts. An operation that is a plain pointer here needs commands that this header lacks. */

struct verbs_context_ops {
	int (*advise_mr)(struct ibv_pd *, enum ibv_advise_mr_advice, uint32_t,
			 struct ibv_sge *, uint32_t);
	void *alloc_dm;
	struct ibv_mw *(*alloc_mw)(struct ibv_pd *, enum ibv_mw_type);
	void *alloc_null_mr, *alloc_parent_domain;
	struct ibv_pd *(*alloc_pd)(struct ibv_context *);
	void *alloc_td;
	void (*async_event)(struct ibv_context *, struct ibv_async_event *);
	void *attach_counters_point_flow;
	int (*attach_mcast)(struct ibv_qp *, const union ibv_gid *, uint16_t);
	int (*bind_mw)(struct ibv_qp *, struct ibv_mw *, struct ibv_mw_bind *);
	void *close_xrcd;
	void (*cq_event)(struct ibv_cq *);
	struct ibv_ah *(*create_ah)(struct ibv_pd *, struct ibv_ah_attr *);
	void *create_counters;
	struct ibv_cq *(*create_cq)(struct ibv_context *, int,
				    struct ibv_comp_channel *, int);
	struct ibv_cq_ex *(*create_cq_ex)(struct ibv_context *,
					  struct ibv_cq_init_attr_ex *);
	void *create_flow, *create_flow_action_esp;
	struct ibv_qp *(*create_qp)(struct ibv_pd *, struct ibv_qp_init_attr *);
	struct ibv_qp *(*create_qp_ex)(struct ibv_context *,
				       struct ibv_qp_init_attr_ex *);
	void *create_rwq_ind_table;
	struct ibv_srq *(*create_srq)(struct ibv_pd *,
				      struct ibv_srq_init_attr *);
	void *create_srq_ex, *create_wq;
	int (*dealloc_mw)(struct ibv_mw *);
	int (*dealloc_pd)(struct ibv_pd *);
	void *dealloc_td;
	int (*dereg_mr)(struct verbs_mr *);
	int (*destroy_ah)(struct ibv_ah *);
	void *destroy_counters;
	int (*destroy_cq)(struct ibv_cq *);
	void *destroy_flow, *destroy_flow_action;
	int (*destroy_qp)(struct ibv_qp *);
	void *destroy_rwq_ind_table;
	int (*destroy_srq)(struct ibv_srq *);
	void *destroy_wq;
	int (*detach_mcast)(struct ibv_qp *, const union ibv_gid *, uint16_t);
	void (*free_context)(struct ibv_context *);
	void *free_dm, *get_srq_num, *import_dm, *import_mr, *import_pd,
		*modify_cq, *modify_flow_action_esp;
	int (*modify_qp)(struct ibv_qp *, struct ibv_qp_attr *, int);
	void *modify_qp_rate_limit;
	int (*modify_srq)(struct ibv_srq *, struct ibv_srq_attr *, int);
	void *modify_wq, *open_qp, *open_xrcd;
	int (*poll_cq)(struct ibv_cq *, int, struct ibv_wc *);
	int (*post_recv)(struct ibv_qp *, struct ibv_recv_wr *,
			 struct ibv_recv_wr **);
	int (*post_send)(struct ibv_qp *, struct ibv_send_wr *,
			 struct ibv_send_wr **);
	void *post_srq_ops;
	int (*post_srq_recv)(struct ibv_srq *, struct ibv_recv_wr *,
			     struct ibv_recv_wr **);
	int (*query_device_ex)(struct ibv_context *,
			       const struct ibv_query_device_ex_input *,
			       struct ibv_device_attr_ex *, size_t);
	void *query_ece;
	int (*query_port)(struct ibv_context *, uint8_t,
			  struct ibv_port_attr *);
	int (*query_qp)(struct ibv_qp *, struct ibv_qp_attr *, int,
			struct ibv_qp_init_attr *);
	int (*query_qp_data_in_order)(struct ibv_qp *, enum ibv_wr_opcode,
				      uint32_t);
	int (*query_rt_values)(struct ibv_context *, struct ibv_values_ex *);
	int (*query_srq)(struct ibv_srq *, struct ibv_srq_attr *);
	void *read_counters, *reg_dm_mr, *reg_dmabuf_mr;
	struct ibv_mr *(*reg_mr)(struct ibv_pd *, void *, size_t, uint64_t,
				 int);
	int (*req_notify_cq)(struct ibv_cq *, int);
	int (*rereg_mr)(struct verbs_mr *, int, struct ibv_pd *, void *, size_t,
			int);
	int (*resize_cq)(struct ibv_cq *, int);
	void *set_ece, *unimport_dm, *unimport_mr, *unimport_pd;
};

void *_verbs_init_and_alloc_context(struct ibv_device *, int, size_t,
				    struct verbs_context *, uint32_t);
#define verbs_init_and_alloc_context(device, descriptor, pointer, member,     \
				     driver_id)                               \
	((typeof(pointer))_verbs_init_and_alloc_context(                      \
		device, descriptor, sizeof(*(pointer)),                       \
		(struct verbs_context *)offsetof(typeof(*(pointer)), member), \
		driver_id))
void verbs_uninit_context(struct verbs_context *);
void verbs_set_ops(struct verbs_context *, const struct verbs_context_ops *);
void verbs_init_cq(struct ibv_cq *, struct ibv_context *,
		   struct ibv_comp_channel *, void *);

enum {
	VERBS_LOG_LEVEL_NONE,
	VERBS_LOG_ERR,
	VERBS_LOG_WARN,
	VERBS_LOG_INFO,
	VERBS_LOG_DEBUG
};

void __verbs_log(struct verbs_context *, uint32_t, const char *, ...);
#define verbs_log(context, level, ...)                    \
	({                                                \
		const int __saved = errno;                \
		__verbs_log(context, level, __VA_ARGS__); \
		errno = __saved;                          \
	})
#define verbs_err(context, ...) verbs_log(context, VERBS_LOG_ERR, __VA_ARGS__)
#define verbs_warn(context, ...) verbs_log(context, VERBS_LOG_WARN, __VA_ARGS__)
#define verbs_info(context, ...) verbs_log(context, VERBS_LOG_INFO, __VA_ARGS__)
#define verbs_debug(context, ...) \
	verbs_log(context, VERBS_LOG_DEBUG, __VA_ARGS__)

static inline bool check_comp_mask(uint64_t mask, uint64_t known)
{
	return !(mask & ~known);
}

int ibv_dontfork_range(void *, size_t);
int ibv_dofork_range(void *, size_t);

/* Commands. A size follows each request and response, and counts the driver's part of it. */

int ibv_cmd_get_context(struct verbs_context *, struct ibv_get_context *,
			size_t, struct ib_uverbs_get_context_resp *, size_t);
int ibv_cmd_query_device_any(struct ibv_context *,
			     const struct ibv_query_device_ex_input *,
			     struct ibv_device_attr_ex *, size_t,
			     struct ib_uverbs_ex_query_device_resp *, size_t *);
int ibv_cmd_query_port(struct ibv_context *, uint8_t, struct ibv_port_attr *,
		       struct ibv_query_port *, size_t);
int ibv_cmd_alloc_pd(struct ibv_context *, struct ibv_pd *,
		     struct ibv_alloc_pd *, size_t,
		     struct ib_uverbs_alloc_pd_resp *, size_t);
int ibv_cmd_dealloc_pd(struct ibv_pd *);

int ibv_cmd_reg_mr(struct ibv_pd *, void *, size_t, uint64_t, int,
		   struct verbs_mr *, struct ibv_reg_mr *, size_t,
		   struct ib_uverbs_reg_mr_resp *, size_t);
int ibv_cmd_rereg_mr(struct verbs_mr *, uint32_t, void *, size_t, uint64_t, int,
		     struct ibv_pd *, struct ibv_rereg_mr *, size_t,
		     struct ib_uverbs_rereg_mr_resp *, size_t);
int ibv_cmd_advise_mr(struct ibv_pd *, enum ibv_advise_mr_advice, uint32_t,
		      struct ibv_sge *, uint32_t);
int ibv_cmd_dereg_mr(struct verbs_mr *);
int ibv_cmd_alloc_mw(struct ibv_pd *, enum ibv_mw_type, struct ibv_mw *,
		     struct ibv_alloc_mw *, size_t,
		     struct ib_uverbs_alloc_mw_resp *, size_t);
int ibv_cmd_dealloc_mw(struct ibv_mw *);

int ibv_cmd_create_cq(struct ibv_context *, int, struct ibv_comp_channel *, int,
		      struct ibv_cq *, struct ibv_create_cq *, size_t,
		      struct ib_uverbs_create_cq_resp *, size_t);
int ibv_cmd_create_cq_ex(struct ibv_context *,
			 const struct ibv_cq_init_attr_ex *, struct verbs_cq *,
			 struct ibv_create_cq_ex *, size_t,
			 struct ib_uverbs_ex_create_cq_resp *, size_t,
			 uint32_t);
int ibv_cmd_resize_cq(struct ibv_cq *, int, struct ibv_resize_cq *, size_t,
		      struct ib_uverbs_resize_cq_resp *, size_t);
int ibv_cmd_poll_cq(struct ibv_cq *, int, struct ibv_wc *);
int ibv_cmd_req_notify_cq(struct ibv_cq *, int);
int ibv_cmd_destroy_cq(struct ibv_cq *);

int ibv_cmd_create_srq(struct ibv_pd *, struct ibv_srq *,
		       struct ibv_srq_init_attr *, struct ibv_create_srq *,
		       size_t, struct ib_uverbs_create_srq_resp *, size_t);
int ibv_cmd_modify_srq(struct ibv_srq *, struct ibv_srq_attr *, int,
		       struct ibv_modify_srq *, size_t);
int ibv_cmd_query_srq(struct ibv_srq *, struct ibv_srq_attr *,
		      struct ibv_query_srq *, size_t);
int ibv_cmd_post_srq_recv(struct ibv_srq *, struct ibv_recv_wr *,
			  struct ibv_recv_wr **);
int ibv_cmd_destroy_srq(struct ibv_srq *);

int ibv_cmd_create_qp(struct ibv_pd *, struct ibv_qp *,
		      struct ibv_qp_init_attr *, struct ibv_create_qp *, size_t,
		      struct ib_uverbs_create_qp_resp *, size_t);
int ibv_cmd_create_qp_ex(struct ibv_context *, struct verbs_qp *,
			 struct ibv_qp_init_attr_ex *, struct ibv_create_qp *,
			 size_t, struct ib_uverbs_create_qp_resp *, size_t);
int ibv_cmd_create_qp_ex2(struct ibv_context *, struct verbs_qp *,
			  struct ibv_qp_init_attr_ex *,
			  struct ibv_create_qp_ex *, size_t,
			  struct ib_uverbs_ex_create_qp_resp *, size_t);
int ibv_cmd_modify_qp(struct ibv_qp *, struct ibv_qp_attr *, int,
		      struct ibv_modify_qp *, size_t);
int ibv_cmd_modify_qp_ex(struct ibv_qp *, struct ibv_qp_attr *, int,
			 struct ibv_modify_qp_ex *, size_t,
			 struct ib_uverbs_ex_modify_qp_resp *, size_t);
int ibv_cmd_query_qp(struct ibv_qp *, struct ibv_qp_attr *, int,
		     struct ibv_qp_init_attr *, struct ibv_query_qp *, size_t);
int ibv_cmd_post_send(struct ibv_qp *, struct ibv_send_wr *,
		      struct ibv_send_wr **);
int ibv_cmd_post_recv(struct ibv_qp *, struct ibv_recv_wr *,
		      struct ibv_recv_wr **);
int ibv_cmd_attach_mcast(struct ibv_qp *, const union ibv_gid *, uint16_t);
int ibv_cmd_detach_mcast(struct ibv_qp *, const union ibv_gid *, uint16_t);
int ibv_cmd_destroy_qp(struct ibv_qp *);

int ibv_cmd_create_ah(struct ibv_pd *, struct ibv_ah *, struct ibv_ah_attr *,
		      struct ib_uverbs_create_ah_resp *, size_t);
int ibv_cmd_destroy_ah(struct ibv_ah *);
