// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The operations of a workload's kernel tasks, and the values that each may be given. */
#include "cm.h"
#include "links.h"
#include "table.h"

#define YES_NO(name) VALUES(name, false, true)
#define DEVICE VALUES(device, 0, 1, 2)
#define CQ VALUES(cq, 0, 1)
#define QP VALUES(qp, 0, 1, 2, 3)
#define MR VALUES(mr, 0, 1)
#define ID VALUES(id, 0, 1, 2, 4, 5)
#define QP_TYPE VALUES(type, IB_QPT_RC, IB_QPT_UC, IB_QPT_UD)
#define TIMEOUT VALUES(timeout, 14, 8, 1, 0)
#define GID VALUES(gid, 1, 0, 2)
#define SIZE VALUES(size, 8, 300, 0, 1500, 4096)
#define PAUSE VALUES(microseconds, 1, 100, 5000, 300000, 6000000)
#define MANNER                                                                 \
	VALUES(manner, GOES_ON, WAITS, GOES_ON | HANGS_UP, GOES_ON | DESTROYS, \
	       GOES_ON | HANGS_UP | DESTROYS, DESTROYS)
#define PLACE                                                                  \
	VALUES(place, ETH0, ANY, ETH1, ETH2, LOOPBACK, ABSENT, NO_ROUTE, ANY6, \
	       ETH0_6)

const struct fuzz_operation fuzz_kernel_operations[] = {
	OPERATION(pause_for, 6, PAUSE),
	OPERATION(create_cq, 2, DEVICE, CQ,
		  VALUES(polling, IB_POLL_SOFTIRQ, IB_POLL_WORKQUEUE,
			 IB_POLL_UNBOUND_WORKQUEUE, IB_POLL_DIRECT,
			 POLL_BY_HAND, POLL_FROM_POOL)),
	OPERATION(poll_cq, 2, DEVICE, CQ,
		  VALUES(notification, IB_CQ_NEXT_COMP, IB_CQ_SOLICITED)),
	OPERATION(destroy_cq, 2, DEVICE, CQ),
	OPERATION(create_srq, 1, DEVICE),
	OPERATION(modify_srq, 1, DEVICE,
		  VALUES(mask, IB_SRQ_LIMIT, IB_SRQ_MAX_WR,
			 IB_SRQ_LIMIT | IB_SRQ_MAX_WR),
		  VALUES(value, 1, 0, 40)),
	OPERATION(destroy_srq, 1, DEVICE),
	OPERATION(create_qp, 3, QP, DEVICE, QP_TYPE, CQ, YES_NO(shares_queue)),
	OPERATION(connect_qp, 3, QP, QP, GID, TIMEOUT,
		  VALUES(retries, 2, 0, 6)),
	OPERATION(open_pair, 3, VALUES(pair, 0, 1), DEVICE, QP_TYPE,
		  YES_NO(shares_queue), TIMEOUT),
	OPERATION(modify_qp, 4, QP,
		  VALUES(state, IB_QPS_ERR, IB_QPS_RESET, IB_QPS_SQD,
			 IB_QPS_RTS)),
	OPERATION(query_qp, 1, QP),
	OPERATION(drain_qp, 2, QP),
	OPERATION(destroy_qp, 5, QP),
	OPERATION(join_group, 3, QP, VALUES(joins, true, false)),
	OPERATION(post_receive, 5, QP, SIZE),
	OPERATION(register_mr, 3, QP, MR),
	OPERATION(destroy_mr, 1, MR),
	OPERATION(post_send, 9, QP,
		  VALUES(opcode, IB_WR_SEND, IB_WR_SEND_WITH_IMM,
			 IB_WR_SEND_WITH_INV, IB_WR_RDMA_WRITE,
			 IB_WR_RDMA_WRITE_WITH_IMM, IB_WR_RDMA_READ,
			 IB_WR_ATOMIC_CMP_AND_SWP, IB_WR_ATOMIC_FETCH_AND_ADD,
			 IB_WR_LOCAL_INV),
		  SIZE, MR,
		  VALUES(flags, IB_SEND_SIGNALED, 0,
			 IB_SEND_SIGNALED | IB_SEND_SOLICITED,
			 IB_SEND_SIGNALED | IB_SEND_FENCE,
			 IB_SEND_SIGNALED | IB_SEND_INLINE)),
	OPERATION(send_to_group, 2, QP, SIZE),
	OPERATION(prepare_transfer, 1, QP, VALUES(pieces, 1, 2, 4),
		  YES_NO(reads)),
	OPERATION(use_address_handle, 1, DEVICE, GID),
	OPERATION(query_device, 1, DEVICE, GID),
	OPERATION(load_upper_layer, 1, DEVICE, PAUSE),
	OPERATION(create_id, 2, ID,
		  VALUES(port_space, RDMA_PS_TCP, RDMA_PS_UDP), MANNER, QP),
	OPERATION(set_id_options, 1, ID, VALUES(value, 1, 0)),
	OPERATION(bind_id, 2, ID, PLACE, VALUES(port, CM_PORT, 0, 80)),
	OPERATION(listen_at, 3, ID, PLACE,
		  VALUES(answer, ACCEPTS, REJECTS, FAILS, DEFERS), MANNER, QP),
	OPERATION(resolve_address, 4, ID, PLACE, MANNER, QP),
	OPERATION(resolve_route, 2, ID),
	OPERATION(connect_id, 2, ID),
	OPERATION(answer_request, 2, ID, VALUES(accepts, true, false)),
	OPERATION(await_connection, 2, ID, YES_NO(notifies)),
	OPERATION(disconnect_id, 3, ID, VALUES(waits, true, false)),
	OPERATION(join_multicast, 2, ID, VALUES(join_state, 1, 4, 8),
		  YES_NO(leaves)),
	OPERATION(destroy_id, 5, ID, YES_NO(qp_first)),
	OPERATION(change_interface, 3, VALUES(interface, 0, 1),
		  VALUES(change, LINK_DOWN, LINK_UP, CARRIER_OFF, CARRIER_ON,
			 SMALLER_MTU, TINY_MTU, UNREGISTER)),
	OPERATION(change_built_in_address, 1, VALUES(interface, 0, 1),
		  YES_NO(adds), VALUES(host, 1, 2, 9)),
	OPERATION(mistreat_frames, 3, VALUES(how, DROP, DUPLICATE, REORDER),
		  VALUES(after, 0, 1, 2, 3, 4, 6, 9),
		  VALUES(count, 1, 2, 4, 40)),
	{}
};

int fuzz_start_kernel(void)
{
	return start_kernel_side();
}

void fuzz_stop_kernel(void)
{
	stop_kernel_side();
}
