/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Connections by IP address, over RoCE or iWARP. */

#include "../workqueue.h"
#include "addr.h"
#include "event.h"
#include "ib_sa.h"
#include "qp.h"

/* These two cross the system-call boundary, so C++ takes the host's. */
#ifdef __cplusplus
#include <rdma/rdma_user_cm.h>
/* That brings a macro for what device_attr.h declares as a constant. */
#undef IB_DEVICE_NAME_MAX
extern "C" {
#else
enum rdma_ucm_port_space {
	RDMA_PS_IPOIB = 0x0002,
	RDMA_PS_TCP = 0x0106,
	RDMA_PS_UDP = 0x0111,
	RDMA_PS_IB = 0x013f,
};

struct rdma_ucm_ece {
	__u32 vendor_id;
	__u32 attr_mod;
};
#endif

struct iw_cm_id;
struct rdma_restrack_entry;

enum { RDMA_UDP_QKEY = 0x01234567 };

enum rdma_cm_event_type {
	RDMA_CM_EVENT_ADDR_RESOLVED,
	RDMA_CM_EVENT_ADDR_ERROR,
	RDMA_CM_EVENT_ROUTE_RESOLVED,
	RDMA_CM_EVENT_ROUTE_ERROR,
	RDMA_CM_EVENT_CONNECT_REQUEST,
	RDMA_CM_EVENT_CONNECT_RESPONSE,
	RDMA_CM_EVENT_CONNECT_ERROR,
	RDMA_CM_EVENT_UNREACHABLE,
	RDMA_CM_EVENT_REJECTED,
	RDMA_CM_EVENT_ESTABLISHED,
	RDMA_CM_EVENT_DISCONNECTED,
	RDMA_CM_EVENT_DEVICE_REMOVAL,
	RDMA_CM_EVENT_MULTICAST_JOIN,
	RDMA_CM_EVENT_MULTICAST_ERROR,
	RDMA_CM_EVENT_ADDR_CHANGE,
	RDMA_CM_EVENT_TIMEWAIT_EXIT,
};

struct rdma_addr {
	struct sockaddr_storage src_addr;
	struct sockaddr_storage dst_addr;
	struct rdma_dev_addr dev_addr;
};

struct rdma_route {
	struct rdma_addr addr;
	/* RoCE only. */
	struct sa_path_rec *path_rec;
	/* Always NULL: only a subnet administrator supplies these. */
	struct sa_path_rec *path_rec_inbound;
	struct sa_path_rec *path_rec_outbound;
	int num_pri_alt_paths;
};

struct rdma_conn_param {
	const void *private_data;
	u8 private_data_len;
	u8 responder_resources;
	u8 initiator_depth;
	u8 flow_control;
	u8 retry_count;
	u8 rnr_retry_count;
	/* These two count only for an id that has no QP of its own. */
	u8 srq;
	u32 qp_num;
	u32 qkey;
};

struct rdma_ud_param {
	const void *private_data;
	u8 private_data_len;
	struct rdma_ah_attr ah_attr;
	u32 qp_num;
	u32 qkey;
};

struct rdma_cm_event {
	enum rdma_cm_event_type event;
	int status;
	union {
		struct rdma_conn_param conn;
		struct rdma_ud_param ud;
	} param;
	struct rdma_ucm_ece ece;
};

struct rdma_cm_id;

/*
 * Runs under the id's handler_mutex, which rdma_destroy_id() and
 * rdma_connect() take too. Any result but 0 destroys the id.
 */
typedef int (*rdma_cm_event_handler)(struct rdma_cm_id *id,
				     struct rdma_cm_event *event);

struct rdma_cm_id {
	struct ib_device *device;
	void *context;
	struct ib_qp *qp;
	rdma_cm_event_handler event_handler;
	struct rdma_route route;
	enum rdma_ucm_port_space ps;
	enum ib_qp_type qp_type;
	u32 port_num;
};

struct rdma_cm_id *
__rdma_create_kernel_id(struct net *net, rdma_cm_event_handler handler,
			void *context, enum rdma_ucm_port_space space,
			enum ib_qp_type qp_type, const char *module_name);
struct rdma_cm_id *rdma_create_user_id(rdma_cm_event_handler handler,
				       void *context,
				       enum rdma_ucm_port_space space,
				       enum ib_qp_type qp_type);
void rdma_destroy_id(struct rdma_cm_id *id);
void rdma_lock_handler(struct rdma_cm_id *id);
void rdma_unlock_handler(struct rdma_cm_id *id);

int rdma_bind_addr(struct rdma_cm_id *id, struct sockaddr *address);
int rdma_resolve_addr(struct rdma_cm_id *id, struct sockaddr *source,
		      const struct sockaddr *destination,
		      unsigned long timeout_ms);
int rdma_resolve_route(struct rdma_cm_id *id, unsigned long timeout_ms);
int rdma_set_ib_path(struct rdma_cm_id *id, struct sa_path_rec *path);
int rdma_listen(struct rdma_cm_id *id, int backlog);

int rdma_create_qp(struct rdma_cm_id *id, struct ib_pd *pd,
		   struct ib_qp_init_attr *attr);
void rdma_destroy_qp(struct rdma_cm_id *id);
/* Fills in what the move to @attr->qp_state needs. */
int rdma_init_qp_attr(struct rdma_cm_id *id, struct ib_qp_attr *attr,
		      int *mask);

int rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *parameters);
int rdma_connect_ece(struct rdma_cm_id *id, struct rdma_conn_param *parameters,
		     struct rdma_ucm_ece *ece);
/* These three need the handler_mutex. */
int rdma_connect_locked(struct rdma_cm_id *id,
			struct rdma_conn_param *parameters);
int rdma_accept(struct rdma_cm_id *id, struct rdma_conn_param *parameters);
int rdma_accept_ece(struct rdma_cm_id *id, struct rdma_conn_param *parameters,
		    struct rdma_ucm_ece *ece);
int rdma_reject(struct rdma_cm_id *id, const void *private_data,
		u8 private_data_len, u8 reason);
int rdma_notify(struct rdma_cm_id *id, enum ib_event_type event);
int rdma_disconnect(struct rdma_cm_id *id);

int rdma_join_multicast(struct rdma_cm_id *id, struct sockaddr *group,
			u8 join_state, void *context);
void rdma_leave_multicast(struct rdma_cm_id *id, struct sockaddr *group);

void rdma_set_service_type(struct rdma_cm_id *id, int tos);
int rdma_set_reuseaddr(struct rdma_cm_id *id, int reuse);
int rdma_set_afonly(struct rdma_cm_id *id, int afonly);
int rdma_set_ack_timeout(struct rdma_cm_id *id, u8 timeout);
int rdma_set_min_rnr_timer(struct rdma_cm_id *id, u8 min_rnr_timer);

const char *rdma_event_msg(enum rdma_cm_event_type event);
const char *rdma_reject_msg(struct rdma_cm_id *id, int reason);
const void *rdma_consumer_reject_data(struct rdma_cm_id *id,
				      struct rdma_cm_event *event, u8 *length);
__be64 rdma_get_service_id(struct rdma_cm_id *id, struct sockaddr *address);
void rdma_read_gids(struct rdma_cm_id *id, union ib_gid *sgid,
		    union ib_gid *dgid);
struct iw_cm_id *rdma_iw_cm_id(struct rdma_cm_id *id);
struct rdma_cm_id *rdma_res_to_id(struct rdma_restrack_entry *res);

#ifdef __cplusplus
}
#endif
