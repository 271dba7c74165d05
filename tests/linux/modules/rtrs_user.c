// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A server and a client of the tree's drivers/infiniband/ulp/rtrs. The client writes a block and reads it back.
//
// with a tree: run $TREE/drivers/infiniband/ulp/rtrs --device rxe --param sess_queue_depth=4 => clean
#include <linux/in.h>
#include <linux/uio.h>

#include "cases.h"

/* It is private to its folder, so the path starts from the tree's include/. */
#include <../drivers/infiniband/ulp/rtrs/rtrs.h>

enum { BYTES = 3000, PORT = 1234 };

static u8 disk[BYTES];
static atomic_t connections;

static int serve(void *context, struct rtrs_srv_op *operation, void *data,
		 size_t size, const void *header, size_t header_size)
{
	if (EXPECT(header_size == sizeof(int)))
		return -EINVAL;
	if (*(const int *)header == WRITE)
		memcpy(disk, data, BYTES);
	else
		memcpy(data, disk, BYTES);
	rtrs_srv_resp_rdma(operation, 0);
	return 0;
}

static int note_link(struct rtrs_srv_sess *session, enum rtrs_srv_link_ev event,
		     void *context)
{
	atomic_add(event == RTRS_SRV_LINK_EV_CONNECTED, &connections);
	return 0;
}

static void ignore_link(void *context, enum rtrs_clt_link_ev event)
{
}

static void confirm(void *done, int error)
{
	EXPECT(!error);
	complete(done);
}

static void request(struct rtrs_clt_sess *session, int direction, void *block)
{
	struct rtrs_permit *permit =
		rtrs_clt_get_permit(session, RTRS_IO_CON, RTRS_PERMIT_WAIT);
	struct kvec header = { &direction, sizeof(direction) };
	DECLARE_COMPLETION_ONSTACK(done);
	struct rtrs_clt_req_ops ops = { &done, confirm };
	struct scatterlist sg;

	sg_init_one(&sg, block, BYTES);
	if (!EXPECT(!rtrs_clt_request(direction, &ops, session, permit, &header,
				      1, BYTES, &sg, 1)))
		wait_for_completion(&done);
	rtrs_clt_put_permit(session, permit);
}

static void moves_data(void)
{
	static struct rtrs_srv_ops server_ops = { serve, note_link };
	static const char name[] = "ip:192.0.2.1,ip:192.0.2.1";
	struct rtrs_srv_ctx *server = rtrs_srv_open(&server_ops, PORT);
	struct sockaddr_storage from = {}, to = {};
	struct rtrs_addr path = { &from, &to };
	struct rtrs_clt_sess *session;
	u8 *block;

	if (EXPECT(!IS_ERR(server)))
		return;
	EXPECT(!rtrs_addr_to_sockaddr(name, strlen(name), PORT, &path));
	session =
		rtrs_clt_open(&(struct rtrs_clt_ops){ .link_ev = ignore_link },
			      "test", &path, 1, PORT, 0, 1, 0, 0);
	if (!EXPECT(!IS_ERR(session))) {
		block = kmalloc(BYTES, GFP_KERNEL);
		memset(block, 0x5a, BYTES);
		request(session, WRITE, block);
		memset(block, 0, BYTES);
		request(session, READ, block);
		EXPECT(!memchr_inv(block, 0x5a, BYTES) &&
		       atomic_read(&connections) == 1);
		kfree(block);
		rtrs_clt_close(session);
	}
	rtrs_srv_close(server);
}

MODULE_OF_CASES(CASE(moves_data));
