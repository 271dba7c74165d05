// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A consumer counts the bytes that it has sent by reading wc.byte_len from the
 * completions of its SENDs, where the field is undefined.
 */
#include "loopback.h"

#define EARLIER_BYTES 64
#define MESSAGE_BYTES 101

static bool fixed;
module_param(fixed, bool, 0);
MODULE_PARM_DESC(fixed, "Keep the length with the request");

struct message {
	struct ib_cqe cqe;
	u32 bytes;
};

static u32 bytes_sent(const struct ib_wc *wc)
{
	return fixed ? container_of(wc->wr_cqe, struct message, cqe)->bytes :
		       wc->byte_len;
}

static void transmit(struct loopback *link, struct message *message,
		     struct ib_wc *wc)
{
	loopback_receive(link, NULL);
	loopback_send(link, &message->cqe, message->bytes,
		      link->pd->local_dma_lkey);
	await_completion(link->send_cq, wc);
}

static const char *remark_on(u32 byte_len)
{
	switch (byte_len) {
	case MESSAGE_BYTES:
		return "filled in";
	case EARLIER_BYTES:
		return "untouched: left from an earlier receive";
	case 0:
		return "cleared";
	default:
		return "garbage";
	}
}

static void print_heading(void)
{
	pr_info("device       byte_len  in the completion of a %d-byte SEND\n",
		MESSAGE_BYTES);
}

static void try_device(struct ib_device *device)
{
	struct message earlier = { .bytes = EARLIER_BYTES };
	struct message message = { .bytes = MESSAGE_BYTES };
	const char *name = dev_name(&device->dev);
	struct loopback link;
	struct ib_wc wc = {};

	if (!loopback_open(&link, device, IB_QPT_RC))
		return;
	transmit(&link, &earlier, &wc);
	await_completion(link.recv_cq, &wc);
	transmit(&link, &message, &wc);
	pr_info("%-10s %10u  %s\n", name, wc.byte_len, remark_on(wc.byte_len));
	WARN_ONCE(bytes_sent(&wc) != message.bytes,
		  "on %s the consumer counts %u bytes for a SEND of %u\n", name,
		  bytes_sent(&wc), message.bytes);
	loopback_close(&link);
}

MODULE_DESCRIPTION("wc.byte_len on a SEND's own completion");
