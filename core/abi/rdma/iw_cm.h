/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* The iWARP connection manager, which stands between rdma_cm and a driver. */

#include "../inet.h"

#ifdef __cplusplus
extern "C" {
#endif

struct ib_device;
struct ib_qp_attr;
struct iw_cm_id;

enum iw_cm_event_type {
	IW_CM_EVENT_CONNECT_REQUEST = 1,
	IW_CM_EVENT_CONNECT_REPLY,
	IW_CM_EVENT_ESTABLISHED,
	IW_CM_EVENT_DISCONNECT,
	IW_CM_EVENT_CLOSE,
};

struct iw_cm_event {
	enum iw_cm_event_type event;
	int status;
	struct sockaddr_storage local_addr;
	struct sockaddr_storage remote_addr;
	void *private_data;
	void *provider_data;
	u8 private_data_len;
	u8 ord;
	u8 ird;
};

/* The consumer's. It runs on iw_cm_wq; any result but 0 destroys the id. */
typedef int (*iw_cm_handler)(struct iw_cm_id *id, struct iw_cm_event *event);
/* A driver calls this one, from any context. */
typedef int (*iw_event_handler)(struct iw_cm_id *id, struct iw_cm_event *event);

struct iw_cm_id {
	iw_cm_handler cm_handler;
	void *context;
	struct ib_device *device;
	/* As the consumer knows them. */
	struct sockaddr_storage local_addr;
	struct sockaddr_storage remote_addr;
	/* As the port mapper has made them, for the wire. */
	struct sockaddr_storage m_local_addr;
	struct sockaddr_storage m_remote_addr;
	void *provider_data;
	iw_event_handler event_handler;
	/* A driver holds a reference for as long as it may raise an event. */
	void (*add_ref)(struct iw_cm_id *id);
	void (*rem_ref)(struct iw_cm_id *id);
	u8 tos;
	bool tos_set : 1;
	bool mapped : 1;
	bool afonly : 1;
};

struct iw_cm_conn_param {
	const void *private_data;
	u16 private_data_len;
	u32 ord;
	u32 ird;
	u32 qpn;
};

enum iw_flags {
	/* The port mapper is told of each port, and maps it to itself. */
	IW_F_NO_PORT_MAP = 1 << 0,
};

struct iw_cm_id *iw_create_cm_id(struct ib_device *device,
				 iw_cm_handler handler, void *context);
void iw_destroy_cm_id(struct iw_cm_id *id);
int iw_cm_listen(struct iw_cm_id *id, int backlog);
int iw_cm_connect(struct iw_cm_id *id, struct iw_cm_conn_param *parameters);
int iw_cm_accept(struct iw_cm_id *id, struct iw_cm_conn_param *parameters);
int iw_cm_reject(struct iw_cm_id *id, const void *private_data,
		 u8 private_data_len);
int iw_cm_disconnect(struct iw_cm_id *id, int abrupt);
int iw_cm_init_qp_attr(struct iw_cm_id *id, struct ib_qp_attr *attr, int *mask);
/* @reason is a negative errno. */
const char *iwcm_reject_msg(int reason);

#ifdef __cplusplus
}
#endif
