/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* What iwpmd does, rightly or not. */

#include "admin.h"

/* Speaks as a port mapper daemon might, unasked. @number is a version or a sequence number. */
static void tell_port_mapper(int operation, int number)
{
	const __u16 word = number, no_error = 0;
	const char address[128] = { 2, 0, 0x11, 0x44, 192, 0, 2, 1 };
	struct message message =
		start_message(RDMA_NL_GET_TYPE(RDMA_NL_IWCM, operation), 0);

	if (operation == RDMA_NL_IWPM_HELLO) {
		add_bytes(&message, IWPM_NLA_HELLO_ABI_VERSION, &word, 2);
	} else if (operation == RDMA_NL_IWPM_MAPINFO) {
		add_name(&message, IWPM_NLA_MAPINFO_ULIB_NAME,
			 "iWarpPortMapperUser", 0);
		add_bytes(&message, IWPM_NLA_MAPINFO_ULIB_VER, &word, 2);
	} else {
		add_number(&message, 1, number);
	}
	if (operation == RDMA_NL_IWPM_REG_PID) {
		add_name(&message, IWPM_NLA_RREG_IBDEV_NAME, "siw%d", 0);
		add_name(&message, IWPM_NLA_RREG_ULIB_NAME,
			 "iWarpPortMapperUser", 0);
		add_bytes(&message, IWPM_NLA_RREG_ULIB_VER, &(__u16){ 4 }, 2);
		add_bytes(&message, IWPM_NLA_RREG_PID_ERR, &no_error, 2);
	} else if (operation == RDMA_NL_IWPM_HANDLE_ERR) {
		add_bytes(&message, IWPM_NLA_ERR_CODE, &word, 2);
	} else if (operation == RDMA_NL_IWPM_MAPINFO_NUM) {
		add_number(&message, IWPM_NLA_MAPINFO_SEND_NUM, 1);
		add_number(&message, IWPM_NLA_MAPINFO_ACK_NUM, 1);
	} else if (operation != RDMA_NL_IWPM_HELLO &&
		   operation != RDMA_NL_IWPM_MAPINFO) {
		const int last = operation == RDMA_NL_IWPM_ADD_MAPPING ?
					 IWPM_NLA_RMANAGE_MAPPING_ERR :
					 IWPM_NLA_RQUERY_MAPPING_ERR;

		for (int attribute = 2; attribute < last; attribute++)
			add_bytes(&message, attribute, address,
				  sizeof(address));
		add_bytes(&message, last, &no_error, 2);
	}
	send_message(NETLINK_RDMA, &message);
}

enum { MAPPER_PORT = 4001 };

static int mapper_socket;

static struct message mapper_message(int operation)
{
	struct message message =
		start_message(RDMA_NL_GET_TYPE(RDMA_NL_IWCM, operation), 0);

	message.header.nlmsg_flags = NLM_F_REQUEST;
	message.header.nlmsg_pid = MAPPER_PORT;
	return message;
}

static void stop_port_mapper(void)
{
	close_file(&mapper_socket);
}

/* Starts it anew, and asks for the kernel's mappings. Those of version 3 say no hello. */
static void start_port_mapper(int version)
{
	const long family = 16, raw = 3 | O_NONBLOCK;
	const struct sockaddr_nl address = { family, 0, MAPPER_PORT,
					     1 << (RDMA_NL_GROUP_IWPM - 1) };
	struct message hello = mapper_message(RDMA_NL_IWPM_HELLO),
		       request = mapper_message(RDMA_NL_IWPM_MAPINFO);
	int socket;

	stop_port_mapper();
	socket = syscall(__NR_socket, family, raw, (long)NETLINK_RDMA) + 1;
	if (socket <= 0)
		return;
	syscall(__NR_bind, socket - 1L, lend(&address, sizeof(address)),
		sizeof(address));
	add_bytes(&hello, IWPM_NLA_HELLO_ABI_VERSION, &(__u16){ version }, 2);
	if (version > 3)
		write_file(socket, &hello, hello.header.nlmsg_len);
	add_name(&request, IWPM_NLA_MAPINFO_ULIB_NAME, "iWarpPortMapperUser",
		 0);
	add_bytes(&request, IWPM_NLA_MAPINFO_ULIB_VER, &(__u16){ version }, 2);
	write_file(socket, &request, request.header.nlmsg_len);
	mapper_socket = socket;
}

/* Copies an attribute of the kernel's request. */
static void repeat_attribute(struct message *answer, int type,
			     const struct message *request, int wanted)
{
	for (unsigned int at = 0; at + NLA_HDRLEN < sizeof(request->rest);) {
		const struct nlattr *attribute =
			(const void *)&request->rest[at];

		if (attribute->nla_len < NLA_HDRLEN ||
		    attribute->nla_len > NLA_HDRLEN + 128 ||
		    at + attribute->nla_len > sizeof(request->rest))
			return;
		if (attribute->nla_type == wanted)
			return add_bytes(answer, type, attribute + 1,
					 attribute->nla_len - NLA_HDRLEN);
		at += NLA_ALIGN(attribute->nla_len);
	}
}

enum { MAPS, ANSWERS_TWICE, ANSWERS_LATE, REFUSES, MISMATCHES };

/* Each address is mapped to itself. */
static void answer_as_mapper(const struct message *request, int operation,
			     int manner)
{
	const __u16 rejected = 16;
	const int local = IWPM_NLA_QUERY_LOCAL_ADDR,
		  remote = IWPM_NLA_QUERY_REMOTE_ADDR;
	const int addresses[] = { manner == MISMATCHES ? remote : local, remote,
				  local, remote };
	struct message answer = mapper_message(operation);
	int type = 1;

	add_number(&answer, type++, request->header.nlmsg_seq);
	if (operation == RDMA_NL_IWPM_REG_PID) {
		repeat_attribute(&answer, type++, request,
				 IWPM_NLA_REG_IBDEV_NAME);
		repeat_attribute(&answer, type++, request,
				 IWPM_NLA_REG_ULIB_NAME);
		add_bytes(&answer, type++, &(__u16){ 4 }, 2);
	} else if (operation == RDMA_NL_IWPM_ADD_MAPPING) {
		repeat_attribute(&answer, type++, request,
				 IWPM_NLA_MANAGE_ADDR);
		repeat_attribute(&answer, type++, request,
				 IWPM_NLA_MANAGE_ADDR);
	} else {
		for (int i = 0; i < 4; i++)
			repeat_attribute(
				&answer, type++, request,
				addresses[i ^ (operation ==
					       RDMA_NL_IWPM_REMOTE_INFO)]);
	}
	add_bytes(&answer, type, &(__u16){ manner == REFUSES ? rejected : 0 },
		  2);
	for (int times = manner == ANSWERS_TWICE ? 2 : 1; times; times--)
		write_file(mapper_socket, &answer, answer.header.nlmsg_len);
}

/* Answers so many requests, or gives up when none comes. */
static void serve_port_mapper(int requests, int manner)
{
	set_blocking(mapper_socket, 1);
	for (int reads = 0; requests && reads < 16; reads++) {
		struct message request = {};
		int operation;

		if (read_file(mapper_socket, &request, sizeof(request)) <= 0)
			break;
		operation = RDMA_NL_GET_OP(request.header.nlmsg_type);
		if (RDMA_NL_GET_CLIENT(request.header.nlmsg_type) !=
			    RDMA_NL_IWCM ||
		    operation > RDMA_NL_IWPM_QUERY_MAPPING)
			continue;
		if (!--requests && manner == ANSWERS_LATE)
			sleep_for(10000000);
		if (operation == RDMA_NL_IWPM_QUERY_MAPPING)
			answer_as_mapper(&request, RDMA_NL_IWPM_REMOTE_INFO,
					 manner);
		answer_as_mapper(&request, operation, manner);
	}
}
