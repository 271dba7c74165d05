// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * iw_cm and the iwarp device, as a consumer of iw_cm sees them. The client is
 * on the first device and the server on the last.
 */
// expect: explore --device iwarp --schedules 150 => clean
// expect: explore --device iwarp --device siw-like --schedules 50 => clean
// expect: explore --device iwarp --schedules 100 --param test=refusals => clean
// expect: explore --device iwarp --schedules 100 --param test=states => clean
// expect: explore --device iwarp --schedules 100 --param test=faults => clean
// expect: run --device strict_sink.toml --param test=faults --param strict_sink=1 => clean
// expect: explore --device iwarp --schedules 200 --param test=teardown => clean
// expect: run --device iwarp --engine threaded => clean
// expect: explore --device iwarp --schedules 30 --fabric delay=200us --param round_trip_us=400 => clean
//
// The port mapper:
// expect: explore --device iwarp --schedules 50 --iwpmd normal --fix all --param mapped=1 => clean
// expect: run --device iwarp --iwpmd normal --fix all --param mapped=1 --param wildcard=1 => clean
// expect: run --device iwarp --iwpmd slow --fix all --param mapped=1 => clean
// expect: run --device iwarp --iwpmd old-abi --fix all --param mapped=1 => clean
// expect: run --device siw-like --iwpmd normal --fix all => clean
// expect: run --device siw-like --iwpmd old-abi --fix all => clean
// expect: run --device iwarp --iwpmd silent => clean
// expect: explore --device siw-like --schedules 100 --iwpmd restart --fix all => clean
// expect: explore --device siw-like --schedules 100 --iwpmd malformed --fix all => clean
//
// Its defects, and their fixes:
// expect: explore --device siw-like --iwpmd normal => crash
// expect: explore --device siw-like --schedules 200 --iwpmd normal --fix iwpm-early-reply => clean
// expect: run --device siw-like --iwpmd late => use-after-free
// expect: run --device siw-like --iwpmd late --fix iwpm-request-leak --fix iwpm-early-reply => clean
//
// A consumer's mistakes:
// expect: run --device iwarp --param test=listen_twice => crash
// expect: run --device iwarp --param test=destroy_in_handler => recursive-locking, deadlock
// expect: run --device iwarp --param test=destroy_qp_in_handler => deadlock
// expect: run --device iwarp --param test=leak => leak
#include <linux/delay.h>
#include <linux/ktime.h>
#include <linux/module.h>
#include <rdma/iw_cm.h>

enum { SERVER_PORT = 7174, CLIENT_PORT = 40000, LENGTH = 3000 };

static char *test = "transfer";
module_param(test, charp, 0);
/* The ports on the wire are expected to differ from the consumer's. */
static bool mapped;
module_param(mapped, bool, 0);
static bool wildcard;
module_param(wildcard, bool, 0);
/* The buffer of a READ is expected to need IB_ACCESS_REMOTE_WRITE. */
static bool strict_sink;
module_param(strict_sink, bool, 0);
/* A connect is expected to take at least this long. */
static int round_trip_us;
module_param(round_trip_us, int, 0);

static struct end {
	struct ib_device *device;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_qp *qp;
	u8 *buffer;
	u64 dma;
	struct iw_cm_id *id;
	struct completion arrived;
	struct iw_cm_event events[4];
	char data[4][8];
	int stored, taken;
} client, server;

static struct iw_cm_id *listener;
static u32 server_host = 0xc0000200;

static bool testing(const char *name)
{
	return !strcmp(test, name);
}

static int on_event(struct iw_cm_id *id, struct iw_cm_event *event)
{
	struct end *end = id->context;

	if (event->event == IW_CM_EVENT_CONNECT_REQUEST)
		end->id = id;
	if (event->event == IW_CM_EVENT_CONNECT_REPLY) {
		if (testing("destroy_in_handler"))
			iw_destroy_cm_id(id);
		if (testing("destroy_qp_in_handler"))
			ib_destroy_qp(end->qp);
	}
	end->events[end->stored % 4] = *event;
	if (event->private_data_len)
		memcpy(end->data[end->stored % 4], event->private_data,
		       event->private_data_len);
	end->stored++;
	complete(&end->arrived);
	return 0;
}

static struct iw_cm_event *expect(struct end *end, int type, int status,
				  const char *data)
{
	int slot = end->taken++ % 4;
	struct iw_cm_event *event = &end->events[slot];

	wait_for_completion(&end->arrived);
	WARN(event->event != type || event->status != status,
	     "event %d, status %d", event->event, event->status);
	WARN_ON(event->private_data_len != strlen(data));
	WARN_ON(memcmp(end->data[slot], data, strlen(data)));
	return event;
}

static void set_address(struct sockaddr_storage *address, u32 host, u16 port)
{
	struct sockaddr_in *in = (struct sockaddr_in *)address;

	in->sin_family = AF_INET;
	in->sin_addr.s_addr = htonl(host);
	in->sin_port = htons(port);
}

static u16 port_of(struct sockaddr_storage *address)
{
	return ntohs(((struct sockaddr_in *)address)->sin_port);
}

static void open_end(struct end *end)
{
	struct ib_qp_init_attr init = { .cap = { 4, 4, 1, 1 },
					.sq_sig_type = IB_SIGNAL_ALL_WR,
					.qp_type = IB_QPT_RC };
	struct ib_cq_init_attr depth = { .cqe = 16 };

	end->pd = ib_alloc_pd(end->device, 0);
	end->cq = ib_create_cq(end->device, NULL, NULL, NULL, &depth);
	init.send_cq = init.recv_cq = end->cq;
	end->qp = ib_create_qp(end->pd, &init);
	end->buffer = kzalloc(LENGTH, GFP_KERNEL);
	end->dma = ib_dma_map_single(end->device, end->buffer, LENGTH,
				     DMA_BIDIRECTIONAL);
	WARN_ON(ib_dma_mapping_error(end->device, end->dma));
	init_completion(&end->arrived);
	end->stored = end->taken = 0;
}

static void destroy_id(struct end *end)
{
	if (end->id)
		iw_destroy_cm_id(end->id);
	end->id = NULL;
}

static void close_end(struct end *end)
{
	destroy_id(end);
	ib_destroy_qp(end->qp);
	ib_dma_unmap_single(end->device, end->dma, LENGTH, DMA_BIDIRECTIONAL);
	kfree(end->buffer);
	ib_destroy_cq(end->cq);
	ib_dealloc_pd(end->pd);
}

static void reopen(void)
{
	close_end(&client);
	close_end(&server);
	open_end(&client);
	open_end(&server);
}

static int call(u32 host, u16 port, u32 ird)
{
	struct iw_cm_conn_param param = { "hello", 5, .ord = 3, .ird = ird,
					  .qpn = client.qp->qp_num };

	destroy_id(&client);
	client.id = iw_create_cm_id(client.device, on_event, &client);
	set_address(&client.id->local_addr, 0xc0000201, CLIENT_PORT);
	set_address(&client.id->remote_addr, host, port);
	return iw_cm_connect(client.id, &param);
}

static void request(void)
{
	const ktime_t start = ktime_get();
	struct iw_cm_event *event;

	destroy_id(&server);
	WARN_ON(call(server_host, SERVER_PORT, 5));
	WARN_ON(ktime_us_delta(ktime_get(), start) < round_trip_us);
	event = expect(&server, IW_CM_EVENT_CONNECT_REQUEST, 0, "hello");
	WARN_ON(event->ord != 3 || event->ird != 5);
	WARN_ON(port_of(&event->local_addr) != SERVER_PORT);
	WARN_ON(port_of(&event->remote_addr) != CLIENT_PORT);
	WARN_ON((port_of(&server.id->m_local_addr) != SERVER_PORT) != mapped);
	WARN_ON((port_of(&server.id->m_remote_addr) != CLIENT_PORT) != mapped);
}

static int answer(u32 ord)
{
	struct iw_cm_conn_param param = { "yes", 3, .ord = ord, .ird = 1,
					  .qpn = server.qp->qp_num };

	return iw_cm_accept(server.id, &param);
}

/* The server asks for too many reads and offers too few, and is corrected. */
static void connect(void)
{
	struct iw_cm_event *event;

	request();
	WARN_ON(answer(9));
	event = expect(&server, IW_CM_EVENT_ESTABLISHED, 0, "");
	WARN_ON(event->ord != 5 || event->ird != 3);
	event = expect(&client, IW_CM_EVENT_CONNECT_REPLY, 0, "yes");
	WARN_ON(event->ord != 3 || event->ird != 5);
	WARN_ON(port_of(&event->remote_addr) != SERVER_PORT);
}

static void expect_close(void)
{
	expect(&client, IW_CM_EVENT_CLOSE, 0, "");
	expect(&server, IW_CM_EVENT_CLOSE, 0, "");
}

static int post(struct end *end, int opcode, u32 length)
{
	struct ib_sge sge = { end->dma, length, end->pd->local_dma_lkey };
	struct ib_rdma_wr wr = {
		.wr = { .opcode = opcode, .sg_list = &sge, .num_sge = 1 },
		.rkey = 0xbad00
	};

	return ib_post_send(end->qp, &wr.wr, NULL);
}

static int post_receive(struct end *end, u32 length)
{
	struct ib_sge sge = { end->dma, length, end->pd->local_dma_lkey };
	struct ib_recv_wr wr = { .sg_list = &sge, .num_sge = 1 };

	return ib_post_recv(end->qp, &wr, NULL);
}

static int next_status(struct end *end)
{
	struct ib_wc wc;

	while (!ib_poll_cq(end->cq, 1, &wc))
		msleep(20);
	return wc.status;
}

static int state_of(struct end *end)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	WARN_ON(ib_query_qp(end->qp, &attr, IB_QP_STATE, &init));
	return attr.qp_state;
}

static int move(struct end *end, int state)
{
	struct ib_qp_attr attr = { .qp_state = state };

	return ib_modify_qp(end->qp, &attr, IB_QP_STATE);
}

/* The receiver closes as soon as it has the message, and the send succeeds. */
static void transfer(void)
{
	server.buffer[LENGTH - 1] = 42;
	ib_dma_sync_single_for_device(server.device, server.dma, LENGTH,
				      DMA_BIDIRECTIONAL);
	ib_dma_sync_single_for_device(server.device, server.dma, LENGTH,
				      DMA_BIDIRECTIONAL);
	WARN_ON(post_receive(&client, LENGTH) || post_receive(&server, 1));
	connect();
	WARN_ON(post(&server, IB_WR_SEND, LENGTH));
	WARN_ON(next_status(&client) != IB_WC_SUCCESS);
	WARN_ON(iw_cm_disconnect(client.id, 0));
	expect_close();
	ib_dma_sync_single_for_cpu(client.device, client.dma, LENGTH,
				   DMA_BIDIRECTIONAL);
	ib_dma_sync_single_for_cpu(client.device, client.dma, LENGTH,
				   DMA_BIDIRECTIONAL);
	WARN_ON(client.buffer[LENGTH - 1] != 42);
	WARN_ON(next_status(&server) != IB_WC_SUCCESS);
	WARN_ON(next_status(&server) != IB_WC_WR_FLUSH_ERR);
}

static void refusals(void)
{
	struct iw_cm_id *rival = iw_create_cm_id(server.device, on_event, NULL);

	rival->local_addr = listener->local_addr;
	WARN_ON(iw_cm_listen(rival, 1) != -EADDRINUSE);
	iw_destroy_cm_id(rival);
	WARN_ON(iw_cm_disconnect(listener, 0) != -EINVAL);

	WARN_ON(call(server_host, SERVER_PORT + 1, 1) != -ECONNREFUSED);
	WARN_ON(call(0xc00002fe, SERVER_PORT, 1) != -EHOSTUNREACH);
	WARN_ON(call(server_host, SERVER_PORT, 129) != -ENOMEM);

	request();
	WARN_ON(iw_cm_reject(server.id, "no", 2));
	WARN_ON(answer(1) != -EINVAL);
	expect(&client, IW_CM_EVENT_CONNECT_REPLY, -ECONNRESET, "no");
	WARN_ON(state_of(&client) != IB_QPS_ERR);

	reopen();
	request();
	destroy_id(&server);
	expect(&client, IW_CM_EVENT_CONNECT_REPLY, -ECONNRESET, "");

	reopen();
	request();
	WARN_ON(answer(129) != -EINVAL);
	expect(&client, IW_CM_EVENT_CONNECT_REPLY, -ECONNRESET, "");

	reopen();
	request();
	expect(&client, IW_CM_EVENT_CONNECT_REPLY, -ETIMEDOUT, "");
	WARN_ON(answer(1) != -ECONNRESET);

	reopen();
	request();
	WARN_ON(move(&client, IB_QPS_ERR));
	expect(&client, IW_CM_EVENT_CONNECT_REPLY, -EINVAL, "");
}

static void states(void)
{
	WARN_ON(state_of(&client) != IB_QPS_INIT);
	WARN_ON(move(&client, IB_QPS_RTR) || state_of(&client) != IB_QPS_INIT);
	WARN_ON(move(&client, IB_QPS_RTS) != -EINVAL);
	WARN_ON(post(&client, IB_WR_SEND, 1) != -ENOTCONN);
	WARN_ON(post_receive(&client, 1));

	connect();
	WARN_ON(state_of(&client) != IB_QPS_RTS);
	WARN_ON(post(&client, IB_WR_SEND_WITH_IMM, 1) != -EINVAL);
	WARN_ON(post(&client, IB_WR_ATOMIC_FETCH_AND_ADD, 8) != -EINVAL);

	WARN_ON(iw_cm_disconnect(client.id, 0));
	expect_close();
	WARN_ON(state_of(&client) != IB_QPS_SQD);
	WARN_ON(state_of(&server) != IB_QPS_ERR);
	WARN_ON(next_status(&client) != IB_WC_WR_FLUSH_ERR);
	WARN_ON(post(&client, IB_WR_SEND, 1) != -ENOTCONN);
	WARN_ON(post_receive(&client, 1) != -ENOTCONN);

	WARN_ON(move(&client, IB_QPS_ERR) || post(&client, IB_WR_SEND, 1));
	WARN_ON(next_status(&client) != IB_WC_WR_FLUSH_ERR);
	WARN_ON(move(&client, IB_QPS_RESET) || state_of(&client) != IB_QPS_ERR);
}

/* Any error ends the connection, and the peer's errors have no status here. */
static void fault(int opcode, u32 room, int sent, int received)
{
	connect();
	WARN_ON(room && post_receive(&server, room));
	WARN_ON(post(&client, opcode, 101));
	expect_close();
	WARN_ON(next_status(&client) != sent);
	WARN_ON(room && next_status(&server) != received);
	reopen();
}

static void faults(void)
{
	fault(IB_WR_SEND, 0, IB_WC_SUCCESS, 0);
	fault(IB_WR_SEND, 100, IB_WC_SUCCESS, IB_WC_LOC_LEN_ERR);
	fault(IB_WR_RDMA_WRITE, 1, IB_WC_SUCCESS, IB_WC_WR_FLUSH_ERR);
	fault(IB_WR_RDMA_READ, 1,
	      strict_sink ? IB_WC_LOC_PROT_ERR : IB_WC_WR_FLUSH_ERR,
	      IB_WC_WR_FLUSH_ERR);
}

/* Nothing is waited for: the QP goes before its id, and the ids at once. */
static void teardown(void)
{
	struct ib_qp_init_attr init = { .send_cq = server.cq,
					.recv_cq = server.cq,
					.cap = { 1, 1, 1, 1 },
					.qp_type = IB_QPT_RC };

	request();
	WARN_ON(answer(1));
	ib_destroy_qp(server.qp);
	server.qp = ib_create_qp(server.pd, &init);
	reopen();
	request();
	WARN_ON(answer(1));
}

static int add_device(struct ib_device *device)
{
	client.device = client.device ?: device;
	server.device = device;
	server_host++;
	return 0;
}

static struct ib_client finder = { .name = "connections", .add = add_device };

static int __init connections_init(void)
{
	ib_register_client(&finder);
	open_end(&client);
	open_end(&server);
	listener = iw_create_cm_id(server.device, on_event, &server);
	set_address(&listener->local_addr, wildcard ? 0 : server_host,
		    SERVER_PORT);
	WARN_ON(iw_cm_listen(listener, 1));

	if (testing("refusals"))
		refusals();
	else if (testing("states"))
		states();
	else if (testing("faults"))
		faults();
	else if (testing("teardown"))
		teardown();
	else if (testing("listen_twice"))
		iw_cm_listen(listener, 1);
	else if (testing("leak"))
		iw_create_cm_id(server.device, on_event, NULL);
	else
		transfer();

	close_end(&client);
	close_end(&server);
	iw_destroy_cm_id(listener);
	ib_unregister_client(&finder);
	return 0;
}

static void __exit connections_exit(void)
{
}

module_init(connections_init);
module_exit(connections_exit);
MODULE_LICENSE("GPL");
