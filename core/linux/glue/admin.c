// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What an administrator does with `ip` and `rdma`, through the same netlink messages. */
#include <linux/inetdevice.h>
#include <linux/net.h>
#include <linux/rtnetlink.h>
#include <net/netlink.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <uapi/rdma/rdma_netlink.h>

#include "../../abi/core.h"
#include "cards.h"

/* A request with room for @header_size bytes of zeroes before its attributes. */
static struct sk_buff *new_request(int type, int flags, int header_size)
{
	struct sk_buff *request = nlmsg_new(256, GFP_KERNEL | __GFP_NOFAIL);

	memset(nlmsg_data(nlmsg_put(request, 0, 1, type, header_size,
				    NLM_F_REQUEST | flags)),
	       0, header_size);
	return request;
}

static void *header_of(struct sk_buff *request)
{
	return nlmsg_data((struct nlmsghdr *)request->data);
}

/* Sends the request, and gives each answer to @take until that says true. Gives 0 or a negative errno. */
static int ask(int protocol, struct sk_buff *request,
	       bool (*take)(const struct nlmsghdr *answer, void *context),
	       void *context)
{
	struct sockaddr_nl kernel = { .nl_family = AF_NETLINK };
	struct msghdr message = { .msg_name = &kernel,
				  .msg_namelen = sizeof(kernel) };
	struct kvec bytes = { request->data, request->len };
	struct nlmsghdr *answer;
	struct socket *socket;
	int result;

	((struct nlmsghdr *)request->data)->nlmsg_len = request->len;
	result = sock_create_kern(&init_net, AF_NETLINK, SOCK_RAW, protocol,
				  &socket);
	if (result)
		goto free;
	result = kernel_sendmsg(socket, &message, &bytes, 1, bytes.iov_len);
	bytes = (struct kvec){ kmalloc(SZ_8K, GFP_KERNEL | __GFP_NOFAIL),
			       SZ_8K };
	while (result > 0) {
		int left = kernel_recvmsg(socket, &(struct msghdr){}, &bytes, 1,
					  bytes.iov_len, MSG_DONTWAIT);

		result = left;
		for (answer = bytes.iov_base;
		     result > 0 && nlmsg_ok(answer, left);
		     answer = nlmsg_next(answer, &left)) {
			if (answer->nlmsg_type == NLMSG_ERROR ||
			    answer->nlmsg_type == NLMSG_DONE)
				result = min(*(int *)nlmsg_data(answer), 0);
			else if (take && take(answer, context))
				result = 0;
		}
	}
	kfree(bytes.iov_base);
	sock_release(socket);
free:
	kfree_skb(request);
	return result;
}

static int set_link(const char *interface, int up)
{
	struct sk_buff *request =
		new_request(RTM_NEWLINK, NLM_F_ACK, sizeof(struct ifinfomsg));

	*(struct ifinfomsg *)header_of(request) =
		(struct ifinfomsg){ .ifi_flags = up ? IFF_UP : 0,
				    .ifi_change = IFF_UP };
	nla_put_string(request, IFLA_IFNAME, interface);
	return ask(NETLINK_ROUTE, request, NULL, NULL);
}

static int change_address(int type, struct net_device *dev, __be32 address,
			  unsigned int prefix_bits)
{
	struct sk_buff *request = new_request(
		type,
		NLM_F_ACK |
			(type == RTM_NEWADDR ? NLM_F_CREATE | NLM_F_EXCL : 0),
		sizeof(struct ifaddrmsg));

	*(struct ifaddrmsg *)header_of(request) =
		(struct ifaddrmsg){ .ifa_family = AF_INET,
				    .ifa_prefixlen = prefix_bits,
				    .ifa_index = dev->ifindex };
	nla_put_in_addr(request, IFA_LOCAL, address);
	return ask(NETLINK_ROUTE, request, NULL, NULL);
}

int verbsim_add_address(struct net_device *dev, __be32 address,
			unsigned int prefix_bits)
{
	return change_address(RTM_NEWADDR, dev, address, prefix_bits);
}

int verbsim_remove_address(struct net_device *dev, __be32 address)
{
	return change_address(RTM_DELADDR, dev, address, 32);
}

int configure_port(unsigned int number, struct net_device *dev)
{
	const u32 first_address = 0xc0000201;

	return verbsim_add_address(dev, htonl(first_address + number), 24) ?:
		       set_link(dev->name, true);
}

int add_rdma_link(unsigned int number, const char *type, const char *name)
{
	struct sk_buff *request = new_request(
		RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_NEWLINK),
		NLM_F_ACK, 0);
	char interface[IFNAMSIZ];

	snprintf(interface, sizeof(interface), "eth%u", number);
	nla_put_string(request, RDMA_NLDEV_ATTR_DEV_NAME, name);
	nla_put_string(request, RDMA_NLDEV_ATTR_LINK_TYPE, type);
	nla_put_string(request, RDMA_NLDEV_ATTR_NDEV_NAME, interface);
	return ask(NETLINK_RDMA, request, NULL, NULL);
}

static int add_interface(unsigned int number)
{
	struct net_device *dev;

	if (has_port(number))
		return 0;
	dev = make_ethernet(number);
	return PTR_ERR_OR_ZERO(dev) ?: configure_port(number, dev);
}

static int add_device(unsigned int number, const char *type, const char *name,
		      const void *profile)
{
	int error = add_interface(number);
	char usual_name[32];

	if (error || !type)
		return error;
	snprintf(usual_name, sizeof(usual_name), "%s%u", type, number);
	return add_rdma_link(number, type, name ?: usual_name);
}

struct search {
	const char *name;
	u32 index;
};

static bool find_index(const struct nlmsghdr *answer, void *context)
{
	struct search *search = context;

	if (!nla_strcmp(nlmsg_find_attr(answer, 0, RDMA_NLDEV_ATTR_DEV_NAME),
			search->name))
		search->index = nla_get_u32(
			nlmsg_find_attr(answer, 0, RDMA_NLDEV_ATTR_DEV_INDEX));
	return false;
}

int delete_rdma_link(const char *name)
{
	struct sk_buff *request =
		new_request(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_GET),
			    NLM_F_DUMP, 0);
	struct search search = { name, .index = U32_MAX };
	int error = ask(NETLINK_RDMA, request, find_index, &search);

	if (error || search.index == U32_MAX)
		return error ?: -ENODEV;
	request = new_request(
		RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_DELLINK),
		NLM_F_ACK, 0);
	nla_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, search.index);
	return ask(NETLINK_RDMA, request, NULL, NULL);
}

int verbsim_load_module(const char *name);
int verbsim_unload_module(const char *name);

static const struct verbsim_core core = {
	.add_device = add_device,
	.remove_device = remove_rdma_device,
	.set_link = set_link,
	.list_devices = list_devices,
	.list_interfaces = list_interfaces,
	.load_module = verbsim_load_module,
	.unload_module = verbsim_unload_module,
};

void start_admin(void)
{
	WARN_ON(set_link("lo", true) || add_interface(0) || add_interface(1));
	verbsim_register_core(&core);
}
