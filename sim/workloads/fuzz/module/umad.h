/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* Management datagrams from user space, between the first two devices. They use IPv6, as over IPv4 Linux matches no answer to its request. */

#include <rdma/ib_user_mad.h>

#include "calls.h"

/* The second may be sent in segments. */
enum { PLAIN_CLASS = 0x09, SEGMENTED_CLASS = 0x30, CM_CLASS = 0x07 };

enum { MAD_GET = 0x01, MAD_SEND = 0x03, MAD_RESPONSE = 0x81 };

static struct mad_port {
	int file;
	__u32 agent;
	int class;
	/* The transaction of the last MAD that was read. */
	__u8 transaction[8];
} mad_ports[2];

struct user_mad {
	struct ib_user_mad_hdr_old header;
	__u8 bytes[800];
};

static void register_mad_agent(int port, int class, int takes_requests)
{
	struct mad_port *own = &mad_ports[port];
	struct ib_user_mad_reg_req request = {
		.method_mask = { takes_requests ? 1 << MAD_GET | 1 << MAD_SEND :
						  0 },
		.qpn = 1,
		.mgmt_class = class,
		.mgmt_class_version = 1,
		.oui = { 2, 0, 0 },
		.rmpp_version = class == SEGMENTED_CLASS,
	};
	unsigned long lent;

	if (!own->file)
		own->file = open_file(port ? "/dev/infiniband/umad1" :
					     "/dev/infiniband/umad0",
				      O_RDWR);
	lent = lend(&request, sizeof(request));
	if (syscall(__NR_ioctl, own->file - 1L,
		    (long)IB_USER_MAD_REGISTER_AGENT, lent))
		return;
	load(&own->agent, lent, sizeof(own->agent));
	own->class = class;
}

static void unregister_mad_agent(int port, int closes)
{
	struct mad_port *own = &mad_ports[port];

	if (closes)
		close_file(&own->file);
	else
		syscall(__NR_ioctl, own->file - 1L,
			(long)IB_USER_MAD_UNREGISTER_AGENT,
			lend(&own->agent, sizeof(own->agent)));
}

static void send_mad(int port, int method, int size, int timeout_ms)
{
	const int transaction_at = 8, segment_flags_at = 26, vendor_at = 37;
	const struct mad_port *own = &mad_ports[port];
	struct user_mad mad = {
		{ .id = own->agent,
		  .timeout_ms = timeout_ms,
		  .retries = 1,
		  .qpn = __builtin_bswap32(1),
		  .qkey = __builtin_bswap32(0x80010000),
		  .grh_present = 1,
		  .hop_limit = 64,
		  .gid = { 0xfe, 0x80, [11] = 0xff, 0xfe, [15] = 2 - port } },
		{ 1, own->class, 1, method },
	};

	__builtin_memcpy(&mad.bytes[transaction_at], own->transaction,
			 sizeof(own->transaction));
	mad.bytes[segment_flags_at] = size > 256;
	mad.bytes[vendor_at] = 2;
	write_file(own->file, &mad, sizeof(mad.header) + size);
}

static void receive_mad(int port, int size, int waits)
{
	const int transaction_at = 8;
	struct mad_port *own = &mad_ports[port];
	struct user_mad mad;

	set_blocking(own->file, waits);
	if (read_file(own->file, &mad, sizeof(mad.header) + size) >=
	    (long)(sizeof(mad.header) + transaction_at +
		   sizeof(own->transaction)))
		__builtin_memcpy(own->transaction, &mad.bytes[transaction_at],
				 sizeof(own->transaction));
}
