// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The operations of a workload's programs, and the values that each may be given. It sees only user space's headers. */
#include "methods.h"
#include "port_mapper.h"
#include "rings.h"
#include "table.h"
#include "ucma.h"
#include "umad.h"

#define YES_NO(name) VALUES(name, 0, 1)
#define PROGRAM VALUES(program, 0, 1)
#define DEVICE VALUES(device, 0, 1, 2)
/* The fourth is one that a workload has added. */
#define LINK VALUES(device, 0, 1, 2, 3)
#define INTERFACE VALUES(interface, 0, 1)
#define CQ VALUES(cq, 0, 1)
#define QP VALUES(qp, 0, 1, 2)
#define MR VALUES(mr, 0, 1)
#define MAD_PORT VALUES(mad_port, 0, 1)
#define MAD_SIZE VALUES(mad_size, 256, 800, 40)
#define ID VALUES(id, 0, 1, 2, 3)
#define TYPE VALUES(type, RC, UC, UD)
#define SIZE VALUES(size, 8, 300, 0, 1500, 5000)
#define RIGHTS \
	VALUES(rights, ALL_RIGHTS, 1, 0, 2, 0xf, 0x40, 0x31f, 0x3f, 0x11f)
#define STATES VALUES(state, ERR, RESET, SQD, RTS, INIT, RTR, SQE)
#define PRIVATE VALUES(private_size, 8, 0, 56, 200)
#define PLACE                                                              \
	VALUES(place, AT_ETH0, ANY_ADDRESS, AT_ETH1, AT_ETH2, AT_LOOPBACK, \
	       AT_NOBODY, UNROUTED, ANY_IPV6, IPV6_ETH0, GID_ETH0, ANY_GID)
#define PORT_SPACE \
	VALUES(port_space, RDMA_PS_TCP, RDMA_PS_UDP, RDMA_PS_IB, RDMA_PS_IPOIB)
#define SMALL(name)                                                            \
	VALUES(name, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, \
	       17, 18, 19, 20)
#define OBJECT                                                              \
	VALUES(object, QP_0, QP_1, QP_2, PD, AH, MW, SRQ, MR_0, MR_1, CQ_0, \
	       CQ_1, OLD_PD)
#define OPCODE                                                            \
	VALUES(opcode, IB_UVERBS_WR_SEND, IB_UVERBS_WR_SEND_WITH_IMM,     \
	       IB_UVERBS_WR_SEND_WITH_INV, IB_UVERBS_WR_RDMA_WRITE,       \
	       IB_UVERBS_WR_RDMA_WRITE_WITH_IMM, IB_UVERBS_WR_RDMA_READ,  \
	       IB_UVERBS_WR_ATOMIC_CMP_AND_SWP,                           \
	       IB_UVERBS_WR_ATOMIC_FETCH_AND_ADD, IB_UVERBS_WR_LOCAL_INV, \
	       IB_UVERBS_WR_BIND_MW, WR_FLUSH, WR_ATOMIC_WRITE)

const struct fuzz_operation fuzz_program_operations[] = {
	OPERATION(sleep_for, 5,
		  VALUES(microseconds, 1, 100, 5000, 300000, 6000000)),
	OPERATION(spoil_next_request, 8,
		  VALUES(word, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14,
			 15, 16, 17, 18, 19, 20, 24, 26, 27, 28, 99),
		  VALUES(value, 0, 1, 2, 7, 256, 0x10000, 0x7fffffff, -1)),
	OPERATION(open_device, 2, PROGRAM, LINK),
	OPERATION(end_program, 4, PROGRAM),
	OPERATION(close_one_file, 2, PROGRAM,
		  VALUES(file, VERBS_FILE, EVENT_FILE, CHANNEL_FILE, CM_FILE)),
	OPERATION(read_events, 2, PROGRAM),
	OPERATION(wait_for_event, 2, PROGRAM,
		  VALUES(file, CHANNEL_FILE, EVENT_FILE)),
	OPERATION(query_user_device, 1, PROGRAM, VALUES(port, 1, 0, 2)),
	OPERATION(allocate_pd, 1, PROGRAM),
	OPERATION(register_memory, 2, PROGRAM, MR, VALUES(offset, 0, 100, PAGE),
		  VALUES(size, MEMORY_SIZE, PAGE, 0, 64), RIGHTS),
	OPERATION(register_again, 1, PROGRAM, MR, VALUES(change, 4, 2, 1, 6),
		  RIGHTS),
	OPERATION(allocate_window, 2, PROGRAM, VALUES(window_type, 2, 1, 3)),
	OPERATION(create_channel, 1, PROGRAM),
	OPERATION(create_user_cq, 2, PROGRAM, CQ,
		  VALUES(entries, 16, 1, 0, 100000), YES_NO(extended)),
	OPERATION(use_user_cq, 3, PROGRAM, CQ,
		  VALUES(use, ARM, ARM_SOLICITED, POLL, SHRINK, GROW, MODERATE,
			 TAKE, SCRIBBLE)),
	OPERATION(create_user_srq, 1, PROGRAM, YES_NO(extended)),
	OPERATION(modify_user_srq, 1, PROGRAM, VALUES(mask, 2, 1, 3),
		  VALUES(value, 1, 0, 40, 100000)),
	OPERATION(create_user_qp, 3, PROGRAM, QP,
		  VALUES(type, RC, UC, UD, 8, 9, 10), YES_NO(shares_queue),
		  YES_NO(extended)),
	OPERATION(modify_user_qp, 4, PROGRAM, QP, STATES,
		  VALUES(mask, STATE, STATE | SQD_NOTIFY, STATE | CUR_STATE,
			 STATE | PATH, STATE | ALTERNATE_PATH | MIGRATION,
			 STATE | PKEY | PORT | ACCESS, ACCESS | RNR_TIMER,
			 STATE | READS_IN | READS_OUT, QP_KEY),
		  YES_NO(extended)),
	OPERATION(connect_user_qp, 2, PROGRAM, QP, PROGRAM, QP),
	OPERATION(change_terms, 4, PROGRAM, QP,
		  VALUES(terms, USUAL, MANY_READS, ONE_READ, NO_READS,
			 LARGE_MTU, LAST_PSNS, PATIENT, NO_RETRIES, FLUSHES),
		  VALUES(how, ANEW, WHILE_DRAINED, AT_ONCE)),
	OPERATION(create_user_ah, 1, PROGRAM, DEVICE),
	OPERATION(open_user_pair, 3, PROGRAM, DEVICE, TYPE,
		  YES_NO(shares_queue)),
	OPERATION(query_user_qp, 1, PROGRAM, QP),
	OPERATION(join_user_group, 3, PROGRAM, QP, VALUES(joins, 1, 0)),
	OPERATION(spoil_next_entry, 4,
		  VALUES(field, SGE_COUNT, SGE_LENGTH, SGE_KEY, TOTAL_LENGTH,
			 RESIDUE, CURRENT_SGE, SGE_OFFSET, SEND_OPCODE,
			 SEND_FLAGS, SEND_STATE, SEND_MASK, REMOTE_KEY,
			 BOUND_KEY),
		  VALUES(value, 200, 0, 1, 2, 7, 0x10000, 0x7fffffff, -1)),
	OPERATION(send_by_ring, 10, PROGRAM, QP, OPCODE, SIZE,
		  VALUES(target, REGION_0, REGION_1, WINDOW)),
	OPERATION(receive_by_ring, 4, PROGRAM, QP, SIZE),
	OPERATION(send_by_call, 2, PROGRAM, QP, OPCODE, SIZE),
	OPERATION(receive_by_call, 1, PROGRAM, QP, YES_NO(to_shared_queue)),
	OPERATION(call_any_method, 3, PROGRAM, SMALL(object),
		  VALUES(method, 0, 1, 2, 3, 4, 5, 6),
		  VALUES(handle, 0, 1, 2, 3, 4, 5, 6, 7, 64),
		  VALUES(shape, 011, 012, 013, 014, 1, 2, 3, 4, 033)),
	OPERATION(create_cq_by_method, 1, PROGRAM, CQ,
		  VALUES(entries, 16, 1, 0, 100000)),
	OPERATION(create_srq_by_method, 1, PROGRAM),
	OPERATION(create_qp_by_method, 2, PROGRAM, QP,
		  VALUES(type, RC, UC, UD, 8, 9, 10), YES_NO(shares_queue)),
	OPERATION(ask_by_method, 2, PROGRAM,
		  VALUES(question, OF_PORT, OF_CONTEXT, OF_GID, OF_GID_TABLE,
			 OF_REGION, OF_HANDLES, OF_DEVICE, NEW_EVENT_FILE),
		  VALUES(number, 1, 0, 2)),
	OPERATION(destroy_by_method, 4, PROGRAM, OBJECT),
	OPERATION(destroy_user_object, 6, PROGRAM, OBJECT),
	OPERATION(destroy_user_objects, 5, PROGRAM),
	OPERATION(send_any_command, 1, PROGRAM,
		  VALUES(command, 0, 1, 2, 3, 5, 9, 11, 14, 18, 24, 26, 32, 37,
			 38, 39, 40, 50, 51, 52, 53, 54, 55, 56, 57),
		  VALUES(word, 0, 1, 2, -1), YES_NO(extended)),
	OPERATION(create_user_id, 3, PROGRAM, ID, PORT_SPACE),
	OPERATION(bind_user_id, 3, PROGRAM, ID, PLACE,
		  VALUES(port, USER_PORT, 0, 80), YES_NO(older_form)),
	OPERATION(listen_on_user_id, 2, PROGRAM, ID, VALUES(backlog, 1, 0)),
	OPERATION(resolve_user_address, 3, PROGRAM, ID, PLACE,
		  VALUES(source, ANY_ADDRESS, AT_ETH0, AT_ETH1, GID_ETH0),
		  YES_NO(older_form)),
	OPERATION(resolve_user_route, 2, PROGRAM, ID),
	OPERATION(get_cm_event, 4, PROGRAM),
	OPERATION(wait_for_cm_event, 2, PROGRAM),
	OPERATION(connect_user_pair, 1, PROGRAM, DEVICE, YES_NO(shares_queue)),
	OPERATION(connect_user_id, 2, PROGRAM, ID, QP, PRIVATE),
	OPERATION(accept_user_id, 3, PROGRAM, ID, QP, PRIVATE,
		  VALUES(has_terms, 1, 0)),
	OPERATION(reject_user_id, 2, PROGRAM, ID, PRIVATE,
		  VALUES(reason, 0, 28, 35, 1)),
	OPERATION(disconnect_user_id, 3, PROGRAM, ID),
	OPERATION(destroy_user_id, 4, PROGRAM, ID),
	OPERATION(request_user_connection, 2, PROGRAM, PLACE, PORT_SPACE),
	OPERATION(query_user_id, 2, PROGRAM, ID, VALUES(query, 0, 1, 2, 3)),
	OPERATION(ask_for_qp_attributes, 2, PROGRAM, ID, STATES),
	OPERATION(notify_user_id, 1, PROGRAM, ID, VALUES(event, 4, 6, 0)),
	OPERATION(set_user_id_option, 1, PROGRAM, ID,
		  VALUES(option, 0, 1, 2, 3, 4), VALUES(value, 1, 0)),
	OPERATION(set_user_path, 1, PROGRAM, ID),
	OPERATION(join_user_multicast, 2, PROGRAM, ID,
		  VALUES(group, IPV4_GROUP, IPV6_GROUP, ANY_ADDRESS, GID_ETH0),
		  VALUES(flags, 0, 1, 2), YES_NO(older_form)),
	OPERATION(leave_user_multicast, 1, PROGRAM, VALUES(membership, 0, 1)),
	OPERATION(migrate_user_id, 2, PROGRAM, ID),
	OPERATION(register_mad_agent, 1, MAD_PORT,
		  VALUES(mad_class, PLAIN_CLASS, SEGMENTED_CLASS, CM_CLASS),
		  VALUES(takes_requests, 1, 0)),
	OPERATION(send_mad, 2, MAD_PORT,
		  VALUES(method, MAD_GET, MAD_SEND, MAD_RESPONSE), MAD_SIZE,
		  VALUES(timeout_ms, 100, 0, 1)),
	OPERATION(receive_mad, 1, MAD_PORT, MAD_SIZE, YES_NO(waits)),
	OPERATION(unregister_mad_agent, 1, MAD_PORT, YES_NO(closes)),
	OPERATION(add_link, 2, INTERFACE, VALUES(link_type, RXE, SIW)),
	OPERATION(delete_link, 4, LINK),
	OPERATION(rename_device, 1, LINK, VALUES(name, 2, 0, 1)),
	OPERATION(dump_resources, 3,
		  VALUES(command, RDMA_NLDEV_CMD_RES_QP_GET,
			 RDMA_NLDEV_CMD_RES_CM_ID_GET,
			 RDMA_NLDEV_CMD_RES_CQ_GET, RDMA_NLDEV_CMD_RES_MR_GET,
			 RDMA_NLDEV_CMD_RES_PD_GET, RDMA_NLDEV_CMD_RES_CTX_GET,
			 RDMA_NLDEV_CMD_RES_SRQ_GET, RDMA_NLDEV_CMD_GET,
			 RDMA_NLDEV_CMD_PORT_GET, RDMA_NLDEV_CMD_RES_GET,
			 RDMA_NLDEV_CMD_STAT_GET),
		  LINK, VALUES(port, 0, 1, 2)),
	OPERATION(ask_nldev, 3,
		  VALUES(command, 1, 2, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16,
			 17, 18, 19, 22, 23, 24),
		  LINK, VALUES(port, 1, 0, 2),
		  VALUES(attribute, RDMA_NLDEV_ATTR_RES_LQPN,
			 RDMA_NLDEV_ATTR_RES_CQN, RDMA_NLDEV_ATTR_RES_MRN,
			 RDMA_NLDEV_ATTR_RES_PDN, RDMA_NLDEV_ATTR_RES_CM_IDN,
			 RDMA_NLDEV_ATTR_CHARDEV_TYPE, RDMA_NLDEV_ATTR_DEV_DIM,
			 RDMA_NLDEV_SYS_ATTR_NETNS_MODE,
			 RDMA_NLDEV_ATTR_STAT_MODE),
		  VALUES(value, 0, 1, 2, 17)),
	OPERATION(tell_port_mapper, 2,
		  VALUES(operation, RDMA_NL_IWPM_HELLO, RDMA_NL_IWPM_REG_PID,
			 RDMA_NL_IWPM_ADD_MAPPING, RDMA_NL_IWPM_QUERY_MAPPING,
			 RDMA_NL_IWPM_REMOTE_INFO, RDMA_NL_IWPM_HANDLE_ERR,
			 RDMA_NL_IWPM_MAPINFO, RDMA_NL_IWPM_MAPINFO_NUM),
		  VALUES(number, 4, 3, 1, 2, 0)),
	OPERATION(start_port_mapper, 1, VALUES(version, 4, 3)),
	OPERATION(serve_port_mapper, 1, VALUES(requests, 3, 2, 1, 8),
		  VALUES(mapper_manner, MAPS, ANSWERS_TWICE, ANSWERS_LATE,
			 REFUSES, MISMATCHES)),
	OPERATION(stop_port_mapper, 1),
	OPERATION(change_address, 2, INTERFACE, YES_NO(adds),
		  VALUES(host, 1, 2, 9)),
	OPERATION(change_mac_address, 1, INTERFACE),
	OPERATION(move_neighbour, 1, INTERFACE, VALUES(host, 2, 1, 77)),
	OPERATION(use_attribute, 2, DEVICE,
		  VALUES(attribute, NODE_DESCRIPTION, NODE_GUID, FIRMWARE,
			 PARENT, PORT_STATE, RATE, GID_1, GID_TYPE,
			 GID_INTERFACE, PKEY_0, COUNTER, LIFESPAN, NODE_TYPE,
			 LINK_LAYER, PHYSICAL_STATE, CM_COUNTER, VERBS_DEVICE,
			 VERBS_VERSION, LID, SM_LID, CAPABILITIES, SYSTEM_GUID),
		  YES_NO(writes)),
	OPERATION(remove_module, 1,
		  VALUES(module, RDMA_RXE, SIW_DRIVER, RDMA_UCM, IB_UMAD)),
	{}
};

void fuzz_close_programs(void)
{
	end_program(0);
	end_program(1);
	/* What they have lost track of. */
	for (int ring = 0; ring < mapped.count; ring++)
		unmap_ring(&mapped.rings[ring]);
	for (long descriptor = 0; descriptor < 64; descriptor++)
		syscall(__NR_close, descriptor);
}

void fuzz_stop_programs(void)
{
	syscall(__NR_exit_group, 0L);
}
