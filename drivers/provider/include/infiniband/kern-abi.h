/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* The commands of uverbs as libibverbs holds them: a header, the kernel's structure, and then a driver's own. */

#include <ccan/container_of.h>
#include <rdma/ib_user_verbs.h>

struct empty {
};

struct ex_hdr {
	struct ib_uverbs_cmd_hdr hdr;
	struct ib_uverbs_ex_cmd_hdr ex_hdr;
};

/* With -fms-extensions, a structure that is a member without a name lends its own members. */
#define __verbsim_payload(name, type) \
	union {                       \
		struct type;          \
		struct type name;     \
	}

#define __verbsim_command(number, name, header, request, response) \
	typedef struct name {                                      \
		struct header hdr;                                 \
		__verbsim_payload(core_payload, request);          \
	} __verbsim_request_##number;                              \
	typedef struct response __verbsim_response_##number

#define DECLARE_DRV_CMD(name, number, request, response)  \
	struct name {                                     \
		__verbsim_request_##number ibv_cmd;       \
		__verbsim_payload(drv_payload, request);  \
	};                                                \
	struct name##_resp {                              \
		__verbsim_response_##number ibv_resp;     \
		__verbsim_payload(drv_payload, response); \
	}

__verbsim_command(IB_USER_VERBS_CMD_ALLOC_MW, ibv_alloc_mw, ib_uverbs_cmd_hdr,
		  ib_uverbs_alloc_mw, ib_uverbs_alloc_mw_resp);
__verbsim_command(IB_USER_VERBS_CMD_ALLOC_PD, ibv_alloc_pd, ib_uverbs_cmd_hdr,
		  ib_uverbs_alloc_pd, ib_uverbs_alloc_pd_resp);
__verbsim_command(IB_USER_VERBS_CMD_CREATE_AH, ibv_create_ah, ib_uverbs_cmd_hdr,
		  ib_uverbs_create_ah, ib_uverbs_create_ah_resp);
__verbsim_command(IB_USER_VERBS_CMD_CREATE_CQ, ibv_create_cq, ib_uverbs_cmd_hdr,
		  ib_uverbs_create_cq, ib_uverbs_create_cq_resp);
__verbsim_command(IB_USER_VERBS_CMD_CREATE_QP, ibv_create_qp, ib_uverbs_cmd_hdr,
		  ib_uverbs_create_qp, ib_uverbs_create_qp_resp);
__verbsim_command(IB_USER_VERBS_CMD_CREATE_SRQ, ibv_create_srq,
		  ib_uverbs_cmd_hdr, ib_uverbs_create_srq,
		  ib_uverbs_create_srq_resp);
__verbsim_command(IB_USER_VERBS_CMD_GET_CONTEXT, ibv_get_context,
		  ib_uverbs_cmd_hdr, ib_uverbs_get_context,
		  ib_uverbs_get_context_resp);
__verbsim_command(IB_USER_VERBS_CMD_MODIFY_QP, ibv_modify_qp, ib_uverbs_cmd_hdr,
		  ib_uverbs_modify_qp, empty);
__verbsim_command(IB_USER_VERBS_CMD_MODIFY_SRQ, ibv_modify_srq,
		  ib_uverbs_cmd_hdr, ib_uverbs_modify_srq, empty);
__verbsim_command(IB_USER_VERBS_CMD_QUERY_PORT, ibv_query_port,
		  ib_uverbs_cmd_hdr, ib_uverbs_query_port,
		  ib_uverbs_query_port_resp);
__verbsim_command(IB_USER_VERBS_CMD_QUERY_QP, ibv_query_qp, ib_uverbs_cmd_hdr,
		  ib_uverbs_query_qp, ib_uverbs_query_qp_resp);
__verbsim_command(IB_USER_VERBS_CMD_QUERY_SRQ, ibv_query_srq, ib_uverbs_cmd_hdr,
		  ib_uverbs_query_srq, ib_uverbs_query_srq_resp);
__verbsim_command(IB_USER_VERBS_CMD_REG_MR, ibv_reg_mr, ib_uverbs_cmd_hdr,
		  ib_uverbs_reg_mr, ib_uverbs_reg_mr_resp);
__verbsim_command(IB_USER_VERBS_CMD_REREG_MR, ibv_rereg_mr, ib_uverbs_cmd_hdr,
		  ib_uverbs_rereg_mr, ib_uverbs_rereg_mr_resp);
__verbsim_command(IB_USER_VERBS_CMD_RESIZE_CQ, ibv_resize_cq, ib_uverbs_cmd_hdr,
		  ib_uverbs_resize_cq, ib_uverbs_resize_cq_resp);
__verbsim_command(IB_USER_VERBS_EX_CMD_CREATE_CQ, ibv_create_cq_ex, ex_hdr,
		  ib_uverbs_ex_create_cq, ib_uverbs_ex_create_cq_resp);
__verbsim_command(IB_USER_VERBS_EX_CMD_CREATE_QP, ibv_create_qp_ex, ex_hdr,
		  ib_uverbs_ex_create_qp, ib_uverbs_ex_create_qp_resp);
__verbsim_command(IB_USER_VERBS_EX_CMD_MODIFY_QP, ibv_modify_qp_ex, ex_hdr,
		  ib_uverbs_ex_modify_qp, ib_uverbs_ex_modify_qp_resp);
__verbsim_command(IB_USER_VERBS_EX_CMD_QUERY_DEVICE, ibv_query_device_ex,
		  ex_hdr, ib_uverbs_ex_query_device,
		  ib_uverbs_ex_query_device_resp);
