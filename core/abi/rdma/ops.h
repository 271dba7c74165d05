/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* The table that a driver hands to the core. */

#include "ah.h"
#include "cq.h"
#include "device_attr.h"
#include "mr.h"
#include "pd.h"
#include "port.h"
#include "qp.h"
#include "srq.h"
#include "stats.h"
#include "ucontext.h"

struct ib_counters_read_attr;
struct ib_dm_alloc_attr;
struct ib_dm_mr_attr;
struct ib_flow;
struct ib_flow_action;
struct ib_flow_attr;
struct ib_mad;
struct ib_mr_status;
struct ib_rwq_ind_table_init_attr;
struct ib_wq_attr;
struct ib_wq_init_attr;
struct ifla_vf_guid;
struct ifla_vf_info;
struct ifla_vf_stats;
struct iw_cm_conn_param;
struct iw_cm_id;
struct rdma_cm_id;
struct rdma_netdev_alloc_params;

enum rdma_netdev_t { RDMA_NETDEV_OPA_VNIC, RDMA_NETDEV_IPOIB };

/* From device_group on, every member is one word, and zero when the driver leaves it out. */
struct ib_device_ops {
	struct module *owner;
	enum rdma_driver_id driver_id;
	u32 uverbs_abi_ver;
	unsigned int uverbs_no_driver_id_binding : 1;
	const struct attribute_group *device_group;
	const struct attribute_group **port_groups;

	int (*post_send)(struct ib_qp *, const struct ib_send_wr *,
			 const struct ib_send_wr **bad_wr);
	int (*post_recv)(struct ib_qp *, const struct ib_recv_wr *,
			 const struct ib_recv_wr **bad_wr);
	void (*drain_rq)(struct ib_qp *);
	void (*drain_sq)(struct ib_qp *);
	int (*poll_cq)(struct ib_cq *, int num_entries, struct ib_wc *);
	int (*peek_cq)(struct ib_cq *, int count);
	int (*req_notify_cq)(struct ib_cq *, enum ib_cq_notify_flags);
	int (*post_srq_recv)(struct ib_srq *, const struct ib_recv_wr *,
			     const struct ib_recv_wr **bad_wr);
	int (*process_mad)(struct ib_device *, int flags, u32 port,
			   const struct ib_wc *, const struct ib_grh *,
			   const struct ib_mad *in, struct ib_mad *out,
			   size_t *out_size, u16 *out_pkey_index);

	int (*query_device)(struct ib_device *, struct ib_device_attr *,
			    struct ib_udata *);
	int (*modify_device)(struct ib_device *, int mask,
			     struct ib_device_modify *);
	void (*get_dev_fw_str)(struct ib_device *, char *text);
	const struct cpumask *(*get_vector_affinity)(struct ib_device *,
						     int comp_vector);
	int (*query_port)(struct ib_device *, u32 port, struct ib_port_attr *);
	int (*modify_port)(struct ib_device *, u32 port, int mask,
			   struct ib_port_modify *);
	int (*get_port_immutable)(struct ib_device *, u32 port,
				  struct ib_port_immutable *);
	enum rdma_link_layer (*get_link_layer)(struct ib_device *, u32 port);
	struct net_device *(*get_netdev)(struct ib_device *, u32 port);
	struct net_device *(*alloc_rdma_netdev)(
		struct ib_device *, u32 port, enum rdma_netdev_t,
		const char *name, unsigned char name_assign_type,
		void (*setup)(struct net_device *));
	int (*rdma_netdev_get_params)(struct ib_device *, u32 port,
				      enum rdma_netdev_t,
				      struct rdma_netdev_alloc_params *);
	int (*query_gid)(struct ib_device *, u32 port, int index,
			 union ib_gid *);
	int (*add_gid)(const struct ib_gid_attr *, void **context);
	int (*del_gid)(const struct ib_gid_attr *, void **context);
	int (*query_pkey)(struct ib_device *, u32 port, u16 index, u16 *pkey);

	int (*alloc_ucontext)(struct ib_ucontext *, struct ib_udata *);
	void (*dealloc_ucontext)(struct ib_ucontext *);
	int (*mmap)(struct ib_ucontext *, struct vm_area_struct *);
	void (*mmap_free)(struct rdma_user_mmap_entry *);
	void (*disassociate_ucontext)(struct ib_ucontext *);

	int (*alloc_pd)(struct ib_pd *, struct ib_udata *);
	int (*dealloc_pd)(struct ib_pd *, struct ib_udata *);

	int (*create_ah)(struct ib_ah *, struct rdma_ah_init_attr *,
			 struct ib_udata *);
	int (*create_user_ah)(struct ib_ah *, struct rdma_ah_init_attr *,
			      struct ib_udata *);
	int (*modify_ah)(struct ib_ah *, struct rdma_ah_attr *);
	int (*query_ah)(struct ib_ah *, struct rdma_ah_attr *);
	int (*destroy_ah)(struct ib_ah *, u32 flags);

	int (*create_srq)(struct ib_srq *, struct ib_srq_init_attr *,
			  struct ib_udata *);
	int (*modify_srq)(struct ib_srq *, struct ib_srq_attr *,
			  enum ib_srq_attr_mask, struct ib_udata *);
	int (*query_srq)(struct ib_srq *, struct ib_srq_attr *);
	int (*destroy_srq)(struct ib_srq *, struct ib_udata *);

	int (*create_qp)(struct ib_qp *, struct ib_qp_init_attr *,
			 struct ib_udata *);
	int (*modify_qp)(struct ib_qp *, struct ib_qp_attr *, int mask,
			 struct ib_udata *);
	int (*query_qp)(struct ib_qp *, struct ib_qp_attr *, int mask,
			struct ib_qp_init_attr *);
	int (*destroy_qp)(struct ib_qp *, struct ib_udata *);

	int (*create_cq)(struct ib_cq *, const struct ib_cq_init_attr *,
			 struct uverbs_attr_bundle *);
	int (*modify_cq)(struct ib_cq *, u16 count, u16 period);
	int (*destroy_cq)(struct ib_cq *, struct ib_udata *);
	int (*resize_cq)(struct ib_cq *, int cqe, struct ib_udata *);
	int (*pre_destroy_cq)(struct ib_cq *);
	void (*post_destroy_cq)(struct ib_cq *);

	struct ib_mr *(*get_dma_mr)(struct ib_pd *, int access);
	struct ib_mr *(*reg_user_mr)(struct ib_pd *, u64 start, u64 length,
				     u64 iova, int access, struct ib_udata *);
	struct ib_mr *(*reg_user_mr_dmabuf)(struct ib_pd *, u64 offset,
					    u64 length, u64 iova, int fd,
					    int access,
					    struct uverbs_attr_bundle *);
	struct ib_mr *(*rereg_user_mr)(struct ib_mr *, int flags, u64 start,
				       u64 length, u64 iova, int access,
				       struct ib_pd *, struct ib_udata *);
	int (*dereg_mr)(struct ib_mr *, struct ib_udata *);
	struct ib_mr *(*alloc_mr)(struct ib_pd *, enum ib_mr_type,
				  u32 max_num_sg);
	struct ib_mr *(*alloc_mr_integrity)(struct ib_pd *, u32 max_data_sg,
					    u32 max_meta_sg);
	int (*advise_mr)(struct ib_pd *, enum ib_uverbs_advise_mr_advice,
			 u32 flags, struct ib_sge *, u32 num_sge,
			 struct uverbs_attr_bundle *);
	int (*map_mr_sg)(struct ib_mr *, struct scatterlist *, int nents,
			 unsigned int *offset);
	int (*check_mr_status)(struct ib_mr *, u32 mask, struct ib_mr_status *);
	int (*alloc_mw)(struct ib_mw *, struct ib_udata *);
	int (*dealloc_mw)(struct ib_mw *);

	int (*attach_mcast)(struct ib_qp *, union ib_gid *, u16 lid);
	int (*detach_mcast)(struct ib_qp *, union ib_gid *, u16 lid);

	int (*alloc_xrcd)(struct ib_xrcd *, struct ib_udata *);
	int (*dealloc_xrcd)(struct ib_xrcd *, struct ib_udata *);
	struct ib_flow *(*create_flow)(struct ib_qp *, struct ib_flow_attr *,
				       struct ib_udata *);
	int (*destroy_flow)(struct ib_flow *);
	int (*destroy_flow_action)(struct ib_flow_action *);
	int (*set_vf_link_state)(struct ib_device *, int vf, u32 port,
				 int state);
	int (*get_vf_config)(struct ib_device *, int vf, u32 port,
			     struct ifla_vf_info *);
	int (*get_vf_stats)(struct ib_device *, int vf, u32 port,
			    struct ifla_vf_stats *);
	int (*get_vf_guid)(struct ib_device *, int vf, u32 port,
			   struct ifla_vf_guid *node_guid,
			   struct ifla_vf_guid *port_guid);
	int (*set_vf_guid)(struct ib_device *, int vf, u32 port, u64 guid,
			   int type);
	struct ib_wq *(*create_wq)(struct ib_pd *, struct ib_wq_init_attr *,
				   struct ib_udata *);
	int (*destroy_wq)(struct ib_wq *, struct ib_udata *);
	int (*modify_wq)(struct ib_wq *, struct ib_wq_attr *, u32 mask,
			 struct ib_udata *);
	int (*create_rwq_ind_table)(struct ib_rwq_ind_table *,
				    struct ib_rwq_ind_table_init_attr *,
				    struct ib_udata *);
	int (*destroy_rwq_ind_table)(struct ib_rwq_ind_table *);
	struct ib_dm *(*alloc_dm)(struct ib_device *, struct ib_ucontext *,
				  struct ib_dm_alloc_attr *,
				  struct uverbs_attr_bundle *);
	int (*dealloc_dm)(struct ib_dm *, struct uverbs_attr_bundle *);
	struct ib_mr *(*reg_dm_mr)(struct ib_pd *, struct ib_dm *,
				   struct ib_dm_mr_attr *,
				   struct uverbs_attr_bundle *);
	int (*create_counters)(struct ib_counters *,
			       struct uverbs_attr_bundle *);
	int (*destroy_counters)(struct ib_counters *);
	int (*read_counters)(struct ib_counters *,
			     struct ib_counters_read_attr *,
			     struct uverbs_attr_bundle *);
	int (*map_mr_sg_pi)(struct ib_mr *, struct scatterlist *data,
			    int data_nents, unsigned int *data_offset,
			    struct scatterlist *meta, int meta_nents,
			    unsigned int *meta_offset);

	struct rdma_hw_stats *(*alloc_hw_device_stats)(struct ib_device *);
	struct rdma_hw_stats *(*alloc_hw_port_stats)(struct ib_device *,
						     u32 port);
	int (*get_hw_stats)(struct ib_device *, struct rdma_hw_stats *,
			    u32 port, int index);
	int (*modify_hw_stat)(struct ib_device *, u32 port, unsigned int index,
			      bool enable);
	int (*fill_res_mr_entry)(struct sk_buff *, struct ib_mr *);
	int (*fill_res_mr_entry_raw)(struct sk_buff *, struct ib_mr *);
	int (*fill_res_cq_entry)(struct sk_buff *, struct ib_cq *);
	int (*fill_res_cq_entry_raw)(struct sk_buff *, struct ib_cq *);
	int (*fill_res_qp_entry)(struct sk_buff *, struct ib_qp *);
	int (*fill_res_qp_entry_raw)(struct sk_buff *, struct ib_qp *);
	int (*fill_res_cm_id_entry)(struct sk_buff *, struct rdma_cm_id *);
	int (*fill_res_srq_entry)(struct sk_buff *, struct ib_srq *);
	int (*fill_res_srq_entry_raw)(struct sk_buff *, struct ib_srq *);

	int (*enable_driver)(struct ib_device *);
	void (*dealloc_driver)(struct ib_device *);

	void (*iw_add_ref)(struct ib_qp *);
	void (*iw_rem_ref)(struct ib_qp *);
	struct ib_qp *(*iw_get_qp)(struct ib_device *, int qpn);
	int (*iw_connect)(struct iw_cm_id *, struct iw_cm_conn_param *);
	int (*iw_accept)(struct iw_cm_id *, struct iw_cm_conn_param *);
	int (*iw_reject)(struct iw_cm_id *, const void *data, u8 length);
	int (*iw_create_listen)(struct iw_cm_id *, int backlog);
	int (*iw_destroy_listen)(struct iw_cm_id *);

	int (*counter_bind_qp)(struct rdma_counter *, struct ib_qp *);
	int (*counter_unbind_qp)(struct ib_qp *);
	int (*counter_dealloc)(struct rdma_counter *);
	struct rdma_hw_stats *(*counter_alloc_stats)(struct rdma_counter *);
	int (*counter_update_stats)(struct rdma_counter *);
	int (*fill_stat_mr_entry)(struct sk_buff *, struct ib_mr *);
	int (*query_ucontext)(struct ib_ucontext *,
			      struct uverbs_attr_bundle *);
	int (*get_numa_node)(struct ib_device *);
	struct ib_device *(*add_sub_dev)(struct ib_device *parent,
					 enum rdma_nl_dev_type,
					 const char *name);
	void (*del_sub_dev)(struct ib_device *);

	/* The core allocates these objects, at the size of the driver's structure around each. */
	size_t size_ib_ah;
	size_t size_ib_counters;
	size_t size_ib_cq;
	size_t size_ib_mw;
	size_t size_ib_pd;
	size_t size_ib_qp;
	size_t size_ib_rwq_ind_table;
	size_t size_ib_srq;
	size_t size_ib_ucontext;
	size_t size_ib_xrcd;
};
