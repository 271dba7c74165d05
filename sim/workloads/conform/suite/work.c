// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Work requests, their completions, and memory registration. */
#include "conform.h"

/* The wr_id of requests that a case does not number. */
#define PLAIN_ID 1000

struct ib_sge sge_of(struct end *end, u32 offset, u32 length)
{
	return (struct ib_sge){ .addr = end->buffer->dma + offset,
				.length = length,
				.lkey = end->pd->local_dma_lkey };
}

void prepare_send(struct work *work, struct end *end, u64 id, u32 offset,
		  u32 length)
{
	memset(work, 0, sizeof(*work));
	work->sge[0] = sge_of(end, offset, length);
	work->wr.wr_id = id;
	work->wr.opcode = IB_WR_SEND;
	work->wr.send_flags = IB_SEND_SIGNALED;
	work->wr.sg_list = work->sge;
	/* To some hardware an entry of length 0 means 2 GiB. */
	work->wr.num_sge = length ? 1 : 0;
	if (is_ud(end)) {
		work->ud.ah = end->ah;
		work->ud.remote_qpn = end->peer->qp_num;
		work->ud.remote_qkey = QKEY;
	}
}

void prepare_rdma(struct work *work, struct end *end, enum ib_wr_opcode opcode,
		  u32 offset, u32 length, const struct region *region,
		  u32 region_offset)
{
	prepare_send(work, end, PLAIN_ID, offset, length);
	work->wr.opcode = opcode;
	work->rdma.remote_addr = region->address + region_offset;
	work->rdma.rkey = region->rkey;
	if (opcode == IB_WR_RDMA_READ && end->sink)
		work->sge[0].lkey = end->sink->lkey;
}

void prepare_atomic(struct work *work, struct end *end,
		    enum ib_wr_opcode opcode, u32 offset,
		    const struct region *region, u32 region_offset)
{
	prepare_send(work, end, PLAIN_ID, offset, sizeof(u64));
	work->wr.opcode = opcode;
	work->atomic.remote_addr = region->address + region_offset;
	work->atomic.rkey = region->rkey;
	work->atomic.compare_add = 1;
}

void prepare_receive(struct receive *receive, struct end *end, u64 id,
		     u32 offset, u32 length)
{
	if (is_ud(end)) {
		offset -= GRH_BYTES;
		length += GRH_BYTES;
		model_loosen(end->buffer, offset, GRH_BYTES);
	}
	memset(receive, 0, sizeof(*receive));
	receive->sge[0] = sge_of(end, offset, length);
	receive->wr.wr_id = id;
	receive->wr.sg_list = receive->sge;
	receive->wr.num_sge = length ? 1 : 0;
}

int try_post(struct end *end, struct work *work)
{
	return ib_post_send(end->qp, &work->wr, NULL);
}

int try_post_receive(struct end *end, struct receive *receive)
{
	if (end->options.srq)
		return ib_post_srq_recv(end->options.srq, &receive->wr, NULL);
	return ib_post_recv(end->qp, &receive->wr, NULL);
}

void post(struct end *end, struct work *work)
{
	int error = try_post(end, work);

	CHECK(!error, "ib_post_send() of opcode %d failed with %d",
	      work->wr.opcode, error);
}

void post_receive(struct end *end, u64 id, u32 offset, u32 length)
{
	struct receive receive;
	int error;

	prepare_receive(&receive, end, id, offset, length);
	error = try_post_receive(end, &receive);
	CHECK(!error, "posting a receive failed with %d", error);
}

struct ib_wc next_completion(struct ib_cq *cq)
{
	struct ib_wc wc;
	int count;

	/* So that a field which the driver leaves alone is not right by luck. */
	memset(&wc, 0xa5, sizeof(wc));
	CHECK(eventually(count = ib_poll_cq(cq, 1, &wc)),
	      "a completion did not come");
	CHECK(count == 1, "ib_poll_cq() for one entry gave %d", count);
	return wc;
}

struct ib_wc expect_status(struct ib_cq *cq, u64 id, enum ib_wc_status status)
{
	struct ib_wc wc = next_completion(cq);

	CHECK(wc.wr_id == id, "request %llu completed (%s) where %llu was due",
	      wc.wr_id, ib_wc_status_msg(wc.status), id);
	CHECK(wc.status == status,
	      "the completion's status is \"%s\", not \"%s\"",
	      ib_wc_status_msg(wc.status), ib_wc_status_msg(status));
	return wc;
}

struct ib_wc expect_success(struct ib_cq *cq, u64 id, enum ib_wc_opcode opcode)
{
	struct ib_wc wc = expect_status(cq, id, IB_WC_SUCCESS);

	CHECK_EQ(wc.opcode, opcode);
	return wc;
}

void expect_silence(struct ib_cq *cq)
{
	struct ib_wc wc = {};

	settle();
	CHECK(!ib_poll_cq(cq, 1, &wc),
	      "request %llu completed (%s), and none should have", wc.wr_id,
	      ib_wc_status_msg(wc.status));
}

static enum ib_wc_opcode completion_opcode(enum ib_wr_opcode opcode)
{
	switch (opcode) {
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
		return IB_WC_RDMA_WRITE;
	case IB_WR_RDMA_READ:
	case IB_WR_RDMA_READ_WITH_INV:
		return IB_WC_RDMA_READ;
	case IB_WR_ATOMIC_CMP_AND_SWP:
		return IB_WC_COMP_SWAP;
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		return IB_WC_FETCH_ADD;
	case IB_WR_LOCAL_INV:
		return IB_WC_LOCAL_INV;
	case IB_WR_REG_MR:
		return IB_WC_REG_MR;
	default:
		return IB_WC_SEND;
	}
}

struct ib_wc perform(struct end *end, struct work *work)
{
	post(end, work);
	return expect_success(end->send_cq, work->wr.wr_id,
			      completion_opcode(work->wr.opcode));
}

void expect_failure(struct end *end, struct work *work)
{
	int error = try_post(end, work);
	struct ib_wc wc;

	CHECK(error <= 0, "ib_post_send() gave %d, which is no errno", error);
	if (error)
		return;
	wc = next_completion(end->send_cq);
	CHECK_EQ(wc.wr_id, work->wr.wr_id);
	CHECK(wc.status != IB_WC_SUCCESS, "the request succeeded");
}

void expect_remote_error(struct end *end, struct work *work,
			 enum ib_wc_status status)
{
	struct ib_wc wc;

	post(end, work);
	if (!dut.iwarp) {
		expect_status(end->send_cq, work->wr.wr_id, status);
		expect_state(end, IB_QPS_ERR);
		return;
	}
	/* On iWARP all but a read may complete before the peer has seen it. */
	wc = next_completion(end->send_cq);
	CHECK(wc.status != IB_WC_SUCCESS || work->wr.opcode != IB_WR_RDMA_READ,
	      "the request succeeded");
	CHECK(eventually(state_of(end) != IB_QPS_RTS),
	      "the connection is still up");
}

struct ib_wc transfer(struct end *from, u32 offset, u32 to_offset, u32 length)
{
	struct end *to = from->peer;
	struct work work;
	struct ib_wc wc;

	post_receive(to, PLAIN_ID, to_offset, length);
	prepare_send(&work, from, PLAIN_ID, offset, length);
	perform(from, &work);
	wc = expect_success(to->recv_cq, PLAIN_ID, IB_WC_RECV);
	CHECK_EQ(wc.byte_len, length + (is_ud(to) ? GRH_BYTES : 0));
	model_copy(to->buffer, to_offset, from->buffer, offset, length);
	verify(to->buffer);
	return wc;
}

void await_placement(struct end *from)
{
	transfer(from, 0, 0, 0);
}

void prepare_message(struct work *work, struct end *end, u32 number)
{
	prepare_send(work, end, number, OUTBOX(number), MESSAGE_BYTES);
}

void prepare_inbox(struct receive *receive, struct end *end, u32 number)
{
	prepare_receive(receive, end, number, INBOX(number), MESSAGE_BYTES);
}

void post_messages(struct end *end, u32 first, u32 count)
{
	struct work work;

	for (; count; first++, count--) {
		prepare_message(&work, end, first);
		post(end, &work);
	}
}

void post_inboxes(struct end *end, u32 first, u32 count)
{
	for (; count; first++, count--)
		post_receive(end, first, INBOX(first), MESSAGE_BYTES);
}

void expect_sent(struct end *end, u32 first, u32 count)
{
	for (; count; first++, count--)
		expect_success(end->send_cq, first, IB_WC_SEND);
}

void model_messages(struct end *end, u32 first, u32 count)
{
	for (; count; first++, count--)
		model_copy(end->buffer, INBOX(first), end->peer->buffer,
			   OUTBOX(first), MESSAGE_BYTES);
}

void expect_messages(struct end *end, u32 first, u32 count)
{
	struct ib_wc wc;

	model_messages(end, first, count);
	for (; count; first++, count--) {
		wc = expect_success(end->recv_cq, first, IB_WC_RECV);
		CHECK_EQ(wc.byte_len,
			 MESSAGE_BYTES + (is_ud(end) ? GRH_BYTES : 0));
	}
}

void expect_flushed(struct ib_cq *cq, u32 first, u32 count)
{
	for (; count; first++, count--)
		expect_status(cq, first, IB_WC_WR_FLUSH_ERR);
}

u32 expect_done_or_flushed(struct ib_cq *cq, u32 first, u32 count)
{
	struct ib_wc wc;
	u32 done;

	for (done = 0; done < count; done++) {
		wc = next_completion(cq);
		CHECK_EQ(wc.wr_id, first + done);
		if (wc.status != IB_WC_SUCCESS) {
			expect_flushed(cq, first + done + 1, count - done - 1);
			break;
		}
	}
	expect_silence(cq);
	return done;
}

void exchange(struct end *from, u32 first, u32 count)
{
	post_inboxes(from->peer, first, count);
	post_messages(from, first, count);
	expect_sent(from, first, count);
	expect_messages(from->peer, first, count);
}

struct ib_mr *make_mr(struct ib_pd *pd, u32 pages)
{
	if (pages > dut.attrs->max_fast_reg_page_list_len)
		skip("the device's page lists are too short");
	return keep(KEPT_MR, ib_alloc_mr(pd, IB_MR_TYPE_MEM_REG, pages));
}

void set_mapped_entry(struct scatterlist *entry, struct buffer *buffer,
		      u32 offset, u32 length)
{
	sg_set_buf(entry, buffer->data + offset, length);
	sg_dma_address(entry) = buffer->dma + offset;
	sg_dma_len(entry) = length;
}

void map_mr(struct ib_mr *mr, struct buffer *buffer, u32 offset, u32 length)
{
	struct scatterlist entry;

	sg_init_table(&entry, 1);
	set_mapped_entry(&entry, buffer, offset, length);
	CHECK_EQ(ib_map_mr_sg(mr, &entry, 1, NULL, PAGE_SIZE), 1);
}

void prepare_registration(struct work *work, struct ib_mr *mr, int access)
{
	ib_update_fast_reg_key(mr, ib_inc_rkey(mr->rkey));
	memset(work, 0, sizeof(*work));
	work->wr.wr_id = PLAIN_ID;
	work->wr.opcode = IB_WR_REG_MR;
	work->wr.send_flags = IB_SEND_SIGNALED;
	work->reg.mr = mr;
	work->reg.key = mr->rkey;
	work->reg.access = access;
}

static struct end *make_rc_loop(struct ib_pd *pd)
{
	struct end *end = prepare_end(&(struct options){ .pd = pd });
	struct ib_qp_init_attr init = init_attr_of(end);

	init.qp_type = IB_QPT_RC;
	CHECK_OK(try_create_qp(end, &init));
	bring_to(end, IB_QPS_RTS);
	return end;
}

struct region *register_mr(struct end *end, struct ib_mr *mr, int access)
{
	struct region *region = allocate(sizeof(*region));
	struct work work;

	/* Not every device registers through a UC QP; that is a case by itself. */
	if (end->qp->qp_type == IB_QPT_UC)
		end = make_rc_loop(end->pd);
	prepare_registration(&work, mr, access);
	perform(end, &work);
	*region = (struct region){ mr, mr->iova, mr->lkey, mr->rkey };
	return region;
}

struct region *expose(struct end *end, u32 offset, u32 length, int access)
{
	struct region *region;
	struct ib_mr *mr;

	if (end->pd->flags & IB_PD_UNSAFE_GLOBAL_RKEY) {
		region = allocate(sizeof(*region));
		region->address = end->buffer->dma + offset;
		region->lkey = end->pd->local_dma_lkey;
		region->rkey = end->pd->unsafe_global_rkey;
		return region;
	}
	mr = make_mr(end->pd,
		     DIV_ROUND_UP(offset % PAGE_SIZE + length, PAGE_SIZE));
	map_mr(mr, end->buffer, offset, length);
	return register_mr(end, mr, access);
}

void prepare_invalidation(struct work *work, struct end *end, u32 key)
{
	prepare_send(work, end, PLAIN_ID, 0, 0);
	work->wr.opcode = IB_WR_LOCAL_INV;
	work->wr.ex.invalidate_rkey = key;
}

void invalidate(struct end *end, u32 key)
{
	struct work work;

	prepare_invalidation(&work, end, key);
	perform(end, &work);
}
