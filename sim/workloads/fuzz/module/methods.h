/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* uverbs' ioctl methods, by which today's libibverbs does most things. */

#include "uverbs.h"

#define METHOD_VALUE(id, value)                                \
	(struct ib_uverbs_attr)                                \
	{                                                      \
		UVERBS_ATTR_##id, sizeof(value), .data = value \
	}
#define METHOD_HANDLE(id, handle)                \
	(struct ib_uverbs_attr)                  \
	{                                        \
		UVERBS_ATTR_##id, .data = handle \
	}
#define METHOD_BUFFER(id, address, size)                \
	(struct ib_uverbs_attr)                         \
	{                                               \
		UVERBS_ATTR_##id, size, .data = address \
	}

struct method_call {
	struct ib_uverbs_ioctl_hdr header;
	/* One that is all zeroes ends them, unless it is the first. */
	struct ib_uverbs_attr attributes[12];
};

/* Gives 0 if it went well. The first attribute then has the handle of what was made. */
static long call_method(struct program *self, int object, int method,
			struct method_call *call)
{
	unsigned long request;
	int count = 1;
	long result;

	while (count < 12 && call->attributes[count].attr_id)
		count++;
	call->header = (struct ib_uverbs_ioctl_hdr){
		sizeof(call->header) + count * sizeof(*call->attributes),
		object, method, count,
		.driver_id = self->is_siw ? RDMA_DRIVER_SIW : RDMA_DRIVER_RXE
	};
	request = lend(call, sizeof(*call));
	spoil_if_due(request, sizeof(*call));
	result = syscall(__NR_ioctl, self->verbs - 1L, (long)RDMA_VERBS_IOCTL,
			 request);
	load(call, request, sizeof(*call));
	return result < 0;
}

static void create_cq_by_method(int program, int cq, int entries)
{
	struct program *self = &programs[program];
	const __u64 answer = scratch();
	struct method_call
		call = { .attributes = {
				 METHOD_HANDLE(CREATE_CQ_HANDLE, 0),
				 METHOD_VALUE(CREATE_CQ_CQE, entries),
				 METHOD_VALUE(CREATE_CQ_USER_HANDLE, 1ULL),
				 METHOD_VALUE(CREATE_CQ_COMP_VECTOR, 0),
				 METHOD_BUFFER(CREATE_CQ_RESP_CQE, answer, 4),
				 METHOD_BUFFER(UHW_OUT, answer + 8, 64),
				 METHOD_HANDLE(CREATE_CQ_EVENT_FD,
					       self->events - 1),
			 } };

	if (self->channel)
		call.attributes[7] = METHOD_HANDLE(CREATE_CQ_COMP_CHANNEL,
						   self->channel - 1);
	if (!call_method(self, UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_CREATE,
			 &call))
		self->cq[cq] = call.attributes[0].data;
}

static void create_srq_by_method(int program)
{
	struct program *self = &programs[program];
	const __u64 answer = scratch();
	struct method_call
		call = { .attributes = {
				 METHOD_HANDLE(CREATE_SRQ_HANDLE, 0),
				 METHOD_HANDLE(CREATE_SRQ_PD_HANDLE, self->pd),
				 METHOD_VALUE(CREATE_SRQ_TYPE, 0ULL),
				 METHOD_VALUE(CREATE_SRQ_USER_HANDLE, 1ULL),
				 METHOD_VALUE(CREATE_SRQ_MAX_WR, 8),
				 METHOD_VALUE(CREATE_SRQ_MAX_SGE, 1),
				 METHOD_VALUE(CREATE_SRQ_LIMIT, 1),
				 METHOD_BUFFER(CREATE_SRQ_RESP_MAX_WR, answer,
					       4),
				 METHOD_BUFFER(CREATE_SRQ_RESP_MAX_SGE, answer,
					       4),
				 METHOD_BUFFER(UHW_OUT, answer + 8, 64),
			 } };

	if (!call_method(self, UVERBS_OBJECT_SRQ, UVERBS_METHOD_SRQ_CREATE,
			 &call))
		self->srq = call.attributes[0].data;
}

static void create_qp_by_method(int program, int qp, int type, int shares_queue)
{
	const struct ib_uverbs_qp_cap sizes = { 8, 8, 1, 1, 16 };
	struct program *self = &programs[program];
	const __u64 answer = scratch();
	struct method_call
		call = { .attributes = {
				 METHOD_HANDLE(CREATE_QP_HANDLE, 0),
				 METHOD_HANDLE(CREATE_QP_PD_HANDLE, self->pd),
				 METHOD_HANDLE(CREATE_QP_SEND_CQ_HANDLE,
					       self->cq[0]),
				 METHOD_HANDLE(CREATE_QP_RECV_CQ_HANDLE,
					       self->cq[qp % 2]),
				 METHOD_VALUE(CREATE_QP_USER_HANDLE, 1ULL),
				 METHOD_BUFFER(CREATE_QP_CAP,
					       lend(&sizes, sizeof(sizes)),
					       sizeof(sizes)),
				 METHOD_VALUE(CREATE_QP_TYPE, (__u64)type),
				 METHOD_BUFFER(CREATE_QP_RESP_QP_NUM, answer,
					       4),
				 METHOD_BUFFER(UHW_OUT, answer + 8, 64),
				 METHOD_BUFFER(CREATE_QP_RESP_CAP, answer + 72,
					       sizeof(sizes)),
			 } };
	__u64 got[9];

	if (shares_queue)
		call.attributes[10] =
			METHOD_HANDLE(CREATE_QP_SRQ_HANDLE, self->srq);
	if (call_method(self, UVERBS_OBJECT_QP, UVERBS_METHOD_QP_CREATE, &call))
		return;
	load(got, answer, sizeof(got));
	keep_qp(self, qp, call.attributes[0].data, got[0], type, got + 1);
}

static void destroy_by_method(int program, int object)
{
	struct program *self = &programs[program];
	const struct {
		int object, method, answer_size;
		__u32 handle;
	} all[] = {
		[PD] = { UVERBS_OBJECT_PD, 0, 0, self->pd },
		[OLD_PD] = { UVERBS_OBJECT_PD, 0, 0, self->old_pd },
		[AH] = { UVERBS_OBJECT_AH, 0, 0, self->ah },
		[MW] = { UVERBS_OBJECT_MW, 0, 0, self->mw.handle },
		[SRQ] = { UVERBS_OBJECT_SRQ, 1, 4, self->srq },
		[MR_0] = { UVERBS_OBJECT_MR, 1, 0, self->mr[0].handle },
		[MR_1] = { UVERBS_OBJECT_MR, 1, 0, self->mr[1].handle },
		[CQ_0] = { UVERBS_OBJECT_CQ, 1, 8, self->cq[0] },
		[CQ_1] = { UVERBS_OBJECT_CQ, 1, 8, self->cq[1] },
		[QP_0] = { UVERBS_OBJECT_QP, 1, 4, self->qp[0].handle },
		[QP_1] = { UVERBS_OBJECT_QP, 1, 4, self->qp[1].handle },
		[QP_2] = { UVERBS_OBJECT_QP, 1, 4, self->qp[2].handle },
	}, one = all[object];
	struct method_call call = { .attributes = {
					    { 0, .data = one.handle } } };

	if (one.answer_size)
		call.attributes[1] =
			(struct ib_uverbs_attr){ 1, one.answer_size,
						 .data = scratch() };
	call_method(self, one.object, one.method, &call);
}

enum {
	OF_PORT,
	OF_CONTEXT,
	OF_GID,
	OF_GID_TABLE,
	OF_REGION,
	OF_HANDLES,
	OF_DEVICE,
	NEW_EVENT_FILE
};

static void ask_by_method(int program, int question, int number)
{
	struct program *self = &programs[program];
	const __u64 answer = scratch(),
		    entry = sizeof(struct ib_uverbs_gid_entry);
	struct {
		int object, method;
		struct method_call call;
	} all[] = {
		[OF_PORT] = { UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_PORT, { .attributes = {
			METHOD_VALUE(QUERY_PORT_PORT_NUM, (__u64)number),
			METHOD_BUFFER(QUERY_PORT_RESP, answer, 64) } } },
		[OF_CONTEXT] = { UVERBS_OBJECT_DEVICE, number ? UVERBS_METHOD_QUERY_CONTEXT : UVERBS_METHOD_GET_CONTEXT, { .attributes = {
			METHOD_BUFFER(GET_CONTEXT_NUM_COMP_VECTORS, answer, 4),
			METHOD_BUFFER(GET_CONTEXT_CORE_SUPPORT, answer, 8),
			METHOD_BUFFER(UHW_OUT, answer, 64) } } },
		[OF_GID] = { UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_GID_ENTRY, { .attributes = {
			METHOD_VALUE(QUERY_GID_ENTRY_PORT, 1ULL),
			METHOD_VALUE(QUERY_GID_ENTRY_GID_INDEX, (__u64)number),
			METHOD_VALUE(QUERY_GID_ENTRY_FLAGS, 0),
			METHOD_BUFFER(QUERY_GID_ENTRY_RESP_ENTRY, answer, entry) } } },
		[OF_GID_TABLE] = { UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_GID_TABLE, { .attributes = {
			METHOD_VALUE(QUERY_GID_TABLE_ENTRY_SIZE, entry),
			METHOD_BUFFER(QUERY_GID_TABLE_RESP_ENTRIES, answer + 8, (1 + 4 * number) * entry),
			METHOD_BUFFER(QUERY_GID_TABLE_RESP_NUM_ENTRIES, answer, 8) } } },
		[OF_REGION] = { UVERBS_OBJECT_MR, UVERBS_METHOD_QUERY_MR, { .attributes = {
			METHOD_HANDLE(QUERY_MR_HANDLE, self->mr[number % 2].handle),
			METHOD_BUFFER(QUERY_MR_RESP_LKEY, answer, 4),
			METHOD_BUFFER(QUERY_MR_RESP_RKEY, answer, 4),
			METHOD_BUFFER(QUERY_MR_RESP_LENGTH, answer, 8) } } },
		[OF_HANDLES] = { UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INFO_HANDLES, { .attributes = {
			METHOD_VALUE(INFO_OBJECT_ID, (__u64)(UVERBS_OBJECT_CQ + number)),
			METHOD_BUFFER(INFO_TOTAL_HANDLES, answer, 4),
			METHOD_BUFFER(INFO_HANDLES_LIST, answer, 16) } } },
		[OF_DEVICE] = { UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE, { .attributes = {
			METHOD_VALUE(CORE_IN, answer),
			METHOD_BUFFER(CORE_OUT, answer, sizeof(struct ib_uverbs_query_device_resp)),
			METHOD_VALUE(WRITE_CMD, (__u64)IB_USER_VERBS_CMD_QUERY_DEVICE) } } },
		[NEW_EVENT_FILE] = { UVERBS_OBJECT_ASYNC_EVENT, UVERBS_METHOD_ASYNC_EVENT_ALLOC },
	}, *one = &all[question];

	if (!call_method(self, one->object, one->method, &one->call) &&
	    question == NEW_EVENT_FILE) {
		close_file(&self->events);
		self->events = one->call.attributes[0].data + 1;
		set_blocking(self->events, 0);
	}
}

/* Attributes 0 to 3 of any method: a handle, or room for a value or an answer, as the bits of @shape say. */
static void call_any_method(int program, int object, int method, int handle,
			    int shape)
{
	struct method_call call = {};

	for (int i = 0; i < (shape & 7); i++)
		call.attributes[i] =
			shape >> 3 >> i & 1 ?
				(struct ib_uverbs_attr){ i, .data = handle } :
				(struct ib_uverbs_attr){ i,
							 handle > 8 ? handle :
								      8,
							 .data = scratch() };
	call_method(&programs[program], object, method, &call);
}
