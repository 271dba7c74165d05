// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Compiled to assembly with our header and with a tree's, whose "# layout" lines
// must then be the same.
#include <rdma/rdma_user_rxe.h>

#if defined(FROM_TREE) != defined(RDMA_USER_RXE_H)
#error "This is the other header."
#endif

#define SHOW(value) __asm__("# layout " #value " %c0" : : "i"(value))
#define MEMBER(type, member)          \
	SHOW(offsetof(type, member)); \
	SHOW(sizeof_field(type, member));
#define M1(type, one) MEMBER(type, one)
#define M2(type, one, ...) MEMBER(type, one) M1(type, __VA_ARGS__)
#define M3(type, one, ...) MEMBER(type, one) M2(type, __VA_ARGS__)
#define M4(type, one, ...) MEMBER(type, one) M3(type, __VA_ARGS__)
#define M5(type, one, ...) MEMBER(type, one) M4(type, __VA_ARGS__)
#define M6(type, one, ...) MEMBER(type, one) M5(type, __VA_ARGS__)
#define SEVENTH(a, b, c, d, e, f, seventh, ...) seventh
#define TYPE(type, ...)          \
	SHOW(sizeof(type));      \
	SHOW(__alignof__(type)); \
	SEVENTH(__VA_ARGS__, M6, M5, M4, M3, M2, M1)(type, __VA_ARGS__)

void show(void)
{
	SHOW(RXE_NETWORK_TYPE_IPV4);
	SHOW(RXE_NETWORK_TYPE_IPV6);
	SHOW(offsetof(struct rxe_queue_buf, data));
	TYPE(union rxe_gid, raw, global.subnet_prefix, global.interface_id);
	TYPE(struct rxe_global_route, dgid, flow_label, sgid_index, hop_limit,
	     traffic_class);
	TYPE(struct rxe_av, port_num, network_type, dmac, grh, sgid_addr,
	     dgid_addr);
	TYPE(struct rxe_send_wr, wr_id, opcode, send_flags, ex.imm_data,
	     ex.invalidate_rkey, wr);
	TYPE(struct rxe_send_wr, wr.rdma.remote_addr, wr.rdma.rkey, wr.reg.mr,
	     wr.reg.key, wr.reg.access);
	TYPE(struct rxe_send_wr, wr.atomic.remote_addr, wr.atomic.compare_add,
	     wr.atomic.swap, wr.atomic.rkey);
	TYPE(struct rxe_send_wr, wr.flush.remote_addr, wr.flush.length,
	     wr.flush.rkey, wr.flush.type, wr.flush.level);
	TYPE(struct rxe_send_wr, wr.ud.remote_qpn, wr.ud.remote_qkey,
	     wr.ud.pkey_index, wr.ud.ah_num, wr.ud.av);
	TYPE(struct rxe_send_wr, wr.mw.addr, wr.mw.length, wr.mw.mr_lkey,
	     wr.mw.mw_rkey, wr.mw.rkey, wr.mw.access);
	TYPE(struct rxe_sge, addr, length, lkey);
	TYPE(struct rxe_dma_info, length, resid, cur_sge, num_sge, sge_offset);
	TYPE(struct rxe_dma_info, sge[0], inline_data[0], atomic_wr[0]);
	TYPE(struct rxe_send_wqe, wr, status, state, iova, mask, dma);
	TYPE(struct rxe_send_wqe, first_psn, last_psn, ack_length, ssn,
	     has_rd_atomic);
	TYPE(struct rxe_recv_wqe, wr_id, dma);
	TYPE(struct rxe_queue_buf, log2_elem_size, index_mask, producer_index,
	     consumer_index);
	TYPE(struct mminfo, offset, size, pad);
	TYPE(struct rxe_create_ah_resp, ah_num);
	TYPE(struct rxe_create_cq_resp, mi);
	TYPE(struct rxe_resize_cq_resp, mi);
	TYPE(struct rxe_create_qp_resp, rq_mi, sq_mi);
	TYPE(struct rxe_create_srq_resp, mi, srq_num);
	TYPE(struct rxe_modify_srq_cmd, mmap_info_addr);
}
