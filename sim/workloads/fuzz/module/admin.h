/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* What an administrator's tools do: nldev, addresses, and sysfs. */

#include <linux/neighbour.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <rdma/rdma_netlink.h>

#include "calls.h"

struct message {
	struct nlmsghdr header;
	char rest[640];
};

static struct message start_message(int type, int flags)
{
	return (struct message){ { NLMSG_HDRLEN, type,
				   NLM_F_REQUEST | NLM_F_ACK | flags, 1 } };
}

static void append(struct message *message, const void *bytes,
		   unsigned int size)
{
	__builtin_memcpy((char *)message + message->header.nlmsg_len, bytes,
			 size);
	message->header.nlmsg_len += NLMSG_ALIGN(size);
}

static void add_bytes(struct message *message, int type, const void *bytes,
		      unsigned int size)
{
	append(message, &(struct nlattr){ NLA_HDRLEN + size, type },
	       NLA_HDRLEN);
	append(message, bytes, size);
}

static void add_number(struct message *message, int type, __u32 number)
{
	add_bytes(message, type, &number, sizeof(number));
}

static void add_name(struct message *message, int type, const char *format,
		     int number)
{
	char name[24];

	add_bytes(message, type, name,
		  snprintf(name, sizeof(name), format, number) + 1);
}

/* Sends it on a socket of its own, and takes the answers. */
static void send_message(int protocol, const struct message *message)
{
	const long family = 16, raw = 3 | O_NONBLOCK;
	long opened = syscall(__NR_socket, family, raw, (long)protocol);
	int socket = opened < 0 ? 0 : opened + 1;

	/* The network's own parsers are not under test. */
	if (protocol == NETLINK_ROUTE)
		spoiling.is_due = 0;
	write_file(socket, message, message->header.nlmsg_len);
	for (int answers = 0; answers < 8 && read_file(socket, 0, PAGE) > 0;
	     answers++)
		;
	close_file(&socket);
}

static struct message about_device(int command, int flags, int device)
{
	struct message message =
		start_message(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), flags);

	add_number(&message, RDMA_NLDEV_ATTR_DEV_INDEX, device);
	return message;
}

enum { RXE, SIW };

static void add_link(int interface, int type)
{
	struct message message = start_message(
		RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_NEWLINK), 0);

	add_name(&message, RDMA_NLDEV_ATTR_DEV_NAME,
		 type == RXE ? "rxe%d" : "siw%d", interface);
	add_name(&message, RDMA_NLDEV_ATTR_LINK_TYPE,
		 type == RXE ? "rxe" : "siw", 0);
	add_name(&message, RDMA_NLDEV_ATTR_NDEV_NAME, "eth%d", interface);
	send_message(NETLINK_RDMA, &message);
}

static void delete_link(int device)
{
	struct message message =
		about_device(RDMA_NLDEV_CMD_DELLINK, 0, device);

	send_message(NETLINK_RDMA, &message);
}

static void rename_device(int device, int number)
{
	struct message message = about_device(RDMA_NLDEV_CMD_SET, 0, device);

	add_name(&message, RDMA_NLDEV_ATTR_DEV_NAME,
		 number > 1 ? "named%%d" : "rxe%d", number);
	send_message(NETLINK_RDMA, &message);
}

static void dump_resources(int command, int device, int port)
{
	struct message message = about_device(command, NLM_F_DUMP, device);

	if (port)
		add_number(&message, RDMA_NLDEV_ATTR_PORT_INDEX, port);
	if (command == RDMA_NLDEV_CMD_STAT_GET)
		add_number(&message, RDMA_NLDEV_ATTR_STAT_RES,
			   RDMA_NLDEV_ATTR_RES_QP);
	send_message(NETLINK_RDMA, &message);
}

/* Any of nldev's commands, with one more attribute. */
static void ask_nldev(int command, int device, int port, int attribute,
		      int value)
{
	struct message message = about_device(command, 0, device);

	if (port)
		add_number(&message, RDMA_NLDEV_ATTR_PORT_INDEX, port);
	if (attribute == RDMA_NLDEV_ATTR_CHARDEV_TYPE)
		add_name(&message, attribute,
			 value % 3 == 0 ? "uverbs" :
			 value % 3 == 1 ? "umad" :
					  "rdma_cm",
			 0);
	else if (attribute == RDMA_NLDEV_ATTR_DEV_DIM ||
		 attribute == RDMA_NLDEV_SYS_ATTR_NETNS_MODE)
		add_bytes(&message, attribute, &value, 1);
	else
		add_number(&message, attribute, value);
	if (command == RDMA_NLDEV_CMD_STAT_SET ||
	    command == RDMA_NLDEV_CMD_STAT_DEL)
		add_number(&message, RDMA_NLDEV_ATTR_STAT_RES,
			   RDMA_NLDEV_ATTR_RES_QP);
	send_message(NETLINK_RDMA, &message);
}

/* 192.0.2.@host/24, on ethN. */
static void change_address(int interface, int adds, int host)
{
	const int index_of_eth0 = 2, inet = 2;
	struct message message = start_message(adds ? RTM_NEWADDR : RTM_DELADDR,
					       adds ? NLM_F_CREATE : 0);

	append(&message,
	       &(struct ifaddrmsg){ inet, 24,
				    .ifa_index = index_of_eth0 + interface },
	       sizeof(struct ifaddrmsg));
	add_bytes(&message, IFA_LOCAL, (__u8[]){ 192, 0, 2, host }, 4);
	send_message(NETLINK_ROUTE, &message);
}

/* Setting an address to what it is raises no event, so each is a new one. */
static void add_new_mac_address(struct message *message, int type)
{
	static __u8 changes;

	add_bytes(message, type, (__u8[]){ 2, 0, 0, 0, 1, ++changes }, 6);
}

static void change_mac_address(int interface)
{
	struct message message = start_message(RTM_NEWLINK, 0);

	append(&message, &(struct ifinfomsg){}, sizeof(struct ifinfomsg));
	add_name(&message, IFLA_IFNAME, "eth%d", interface);
	add_new_mac_address(&message, IFLA_ADDRESS);
	send_message(NETLINK_ROUTE, &message);
}

/* Says that 192.0.2.@host has moved to another card. */
static void move_neighbour(int interface, int host)
{
	const int index_of_eth0 = 2, inet = 2;
	struct message message =
		start_message(RTM_NEWNEIGH, NLM_F_CREATE | NLM_F_REPLACE);

	append(&message,
	       &(struct ndmsg){ inet, .ndm_ifindex = index_of_eth0 + interface,
				.ndm_state = NUD_PERMANENT },
	       sizeof(struct ndmsg));
	add_bytes(&message, NDA_DST, (__u8[]){ 192, 0, 2, host }, 4);
	add_new_mac_address(&message, NDA_LLADDR);
	send_message(NETLINK_ROUTE, &message);
}

enum {
	NODE_DESCRIPTION,
	NODE_GUID,
	FIRMWARE,
	PARENT,
	PORT_STATE,
	RATE,
	GID_1,
	GID_TYPE,
	GID_INTERFACE,
	PKEY_0,
	COUNTER,
	LIFESPAN,
	NODE_TYPE,
	LINK_LAYER,
	PHYSICAL_STATE,
	CM_COUNTER,
	LID,
	SM_LID,
	CAPABILITIES,
	SYSTEM_GUID,
	VERBS_DEVICE,
	VERBS_VERSION
};

static void use_attribute(int device, int attribute, int writes)
{
	static const char *const names[] = {
		"node_desc",
		"node_guid",
		"fw_ver",
		"parent",
		"ports/1/state",
		"ports/1/rate",
		"ports/1/gids/1",
		"ports/1/gid_attrs/types/1",
		"ports/1/gid_attrs/ndevs/1",
		"ports/1/pkeys/0",
		"ports/1/hw_counters/sent_pkts",
		"ports/1/hw_counters/lifespan",
		"node_type",
		"ports/1/link_layer",
		"ports/1/phys_state",
		"ports/1/cm_tx_msgs/req",
		"ports/1/lid",
		"ports/1/sm_lid",
		"ports/1/cap_mask",
		"sys_image_guid",
		"ibdev",
		"abi_version",
	};
	char path[80];
	int file;

	snprintf(path, sizeof(path),
		 attribute >= VERBS_DEVICE ?
			 "/sys/class/infiniband_verbs/uverbs%d/%s" :
		 device == 2 ? "/sys/class/infiniband/siw%d/%s" :
			       "/sys/class/infiniband/rxe%d/%s",
		 device, names[attribute]);
	file = open_file(path, writes ? O_WRONLY : O_RDONLY);
	if (writes)
		write_file(file, "1234\n", 5);
	else
		read_file(file, 0, PAGE);
	close_file(&file);
}

enum { RDMA_RXE, SIW_DRIVER, RDMA_UCM, IB_UMAD };

static void remove_module(int module)
{
	static const char names[][12] = { "rdma_rxe", "siw", "rdma_ucm",
					  "ib_umad" };

	syscall(__NR_delete_module, lend(names[module], sizeof(*names)),
		(long)O_NONBLOCK);
}
