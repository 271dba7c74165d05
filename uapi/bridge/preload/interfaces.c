// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The simulated interfaces, as a program that uses RDMA sees them. They come
 * before the host's, and hide those of the same name.
 */
#include <errno.h>
#include <ifaddrs.h>
#include <link.h>
#include <linux/if_link.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <netinet/in.h>
#include <netpacket/packet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/abi/core.h"
#include "uapi/bridge/preload/preload.h"

static int is_verbs_library(struct dl_phdr_info *object,
			    size_t bytes __attribute__((unused)),
			    void *context __attribute__((unused)))
{
	return strstr(object->dlpi_name, "libibverbs") != NULL;
}

static bool uses_rdma(void)
{
	return machine()->pid && (has_called_simulator() ||
				  dl_iterate_phdr(is_verbs_library, NULL));
}

static bool describe(unsigned int position, struct verbsim_interface *interface)
{
	struct call call = {
		.request = { .operation = BRIDGE_INTERFACE,
			     .arguments = { position, (uintptr_t)interface } }
	};
	const int saved = errno;
	const bool found = call_simulator(&call) == 0;

	errno = saved;
	return found;
}

STAND_IN(unsigned int, if_nametoindex, const char *name)
{
	struct verbsim_interface interface;

	for (unsigned int at = 0; uses_rdma() && describe(at, &interface); at++)
		if (!strcmp(interface.name, name))
			return interface.index;
	return NEXT(if_nametoindex)(name);
}

STAND_IN(char *, if_indextoname, unsigned int index, char *name)
{
	struct verbsim_interface interface;

	for (unsigned int at = 0; uses_rdma() && describe(at, &interface); at++)
		if (interface.index == (int)index)
			return memcpy(name, interface.name,
				      strlen(interface.name) + 1);
	return NEXT(if_indextoname)(index, name);
}

/* libc looks up the name in "fe80::1%eth0" by itself, but takes a number too. */
STAND_IN(int, getaddrinfo, const char *host, const char *service,
	 const void *hints, void *result)
{
	const char *scope = host ? strchr(host, '%') : NULL;
	char numbered[INET6_ADDRSTRLEN + 16];
	unsigned int index;

	if (scope && scope - host < INET6_ADDRSTRLEN && uses_rdma() &&
	    (index = our_if_nametoindex(scope + 1))) {
		snprintf(numbered, sizeof(numbered), "%.*s%%%u",
			 (int)(scope - host), host, index);
		host = numbered;
	}
	return NEXT(getaddrinfo)(host, service, hints, result);
}

union any_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
	struct sockaddr_ll link;
	/* libc's link addresses have room for InfiniBand's. */
	char bytes[offsetof(struct sockaddr_ll, sll_addr) + 24];
};

/* The list is one block, which libc's freeifaddrs() frees. */
struct entry {
	struct ifaddrs fields;
	char name[IF_NAMESIZE];
	union any_address address, mask, other;
	struct rtnl_link_stats statistics;
};

static struct entry *start_entry(struct entry **next, const char *name,
				 unsigned int flags)
{
	struct entry *entry = (*next)++;

	memcpy(entry->name, name, strnlen(name, sizeof(entry->name) - 1));
	entry->fields = (struct ifaddrs){ .ifa_next = &entry[1].fields,
					  .ifa_name = entry->name,
					  .ifa_flags = flags,
					  .ifa_addr = &entry->address.any };
	return entry;
}

static void add_simulated(struct entry **next,
			  const struct verbsim_interface *interface)
{
	struct entry *entry =
		start_entry(next, interface->name, interface->flags);

	entry->address.link = (struct sockaddr_ll){
		.sll_family = AF_PACKET,
		.sll_ifindex = interface->index,
		.sll_hatype = ARPHRD_ETHER,
		.sll_halen = sizeof(interface->mac),
	};
	memcpy(entry->address.link.sll_addr, interface->mac,
	       sizeof(interface->mac));

	for (unsigned int index = 0; index < interface->address_count;
	     index++) {
		const uint32_t address = interface->addresses[index];
		const uint32_t mask = interface->masks[index];

		entry = start_entry(next, interface->name, interface->flags);
		entry->address.v4 =
			(struct sockaddr_in){ AF_INET, 0, { address } };
		entry->mask.v4 = (struct sockaddr_in){ AF_INET, 0, { mask } };
		entry->other.v4 =
			(struct sockaddr_in){ AF_INET, 0, { address | ~mask } };
		entry->fields.ifa_netmask = &entry->mask.any;
		entry->fields.ifa_broadaddr = &entry->other.any;
	}

	entry = start_entry(next, interface->name, interface->flags);
	entry->address.v6.sin6_family = AF_INET6;
	entry->address.v6.sin6_scope_id = interface->index;
	memcpy(&entry->address.v6.sin6_addr, interface->link_local,
	       sizeof(interface->link_local));
	entry->mask.v6.sin6_family = AF_INET6;
	memset(&entry->mask.v6.sin6_addr, 0xff, 8);
	entry->fields.ifa_netmask = &entry->mask.any;
}

static struct sockaddr *copy_address(union any_address *to,
				     const struct sockaddr *from)
{
	if (!from)
		return NULL;
	return memcpy(to, from,
		      from->sa_family == AF_PACKET ? sizeof(to->bytes) :
		      from->sa_family == AF_INET6  ? sizeof(to->v6) :
						     sizeof(to->v4));
}

static void add_host(struct entry **next, const struct ifaddrs *host)
{
	struct entry *entry =
		start_entry(next, host->ifa_name, host->ifa_flags);
	struct ifaddrs *fields = &entry->fields;

	fields->ifa_addr = copy_address(&entry->address, host->ifa_addr);
	fields->ifa_netmask = copy_address(&entry->mask, host->ifa_netmask);
	fields->ifa_broadaddr =
		copy_address(&entry->other, host->ifa_broadaddr);
	if (host->ifa_data)
		fields->ifa_data = memcpy(&entry->statistics, host->ifa_data,
					  sizeof(entry->statistics));
}

static bool is_hidden(const char *name, const struct entry *first,
		      const struct entry *end)
{
	while (first != end && strcmp(first->name, name) != 0)
		first++;
	return first != end;
}

STAND_IN(int, getifaddrs, struct ifaddrs **list)
{
	struct entry *entries, *next, *simulated_end;
	struct verbsim_interface interface;
	unsigned int simulated = 0;
	struct ifaddrs *hosts;
	size_t count;

	if (NEXT(getifaddrs)(list) < 0)
		return -1;
	while (uses_rdma() && describe(simulated, &interface))
		simulated++;
	if (!simulated)
		return 0;
	hosts = *list;
	count = (size_t)simulated * (VERBSIM_MOST_ADDRESSES + 2);
	for (const struct ifaddrs *host = hosts; host; host = host->ifa_next)
		count++;
	next = entries = calloc(count, sizeof(*entries));
	if (!entries) {
		freeifaddrs(hosts);
		return -1;
	}
	for (unsigned int at = 0; at < simulated && describe(at, &interface);
	     at++)
		add_simulated(&next, &interface);
	simulated_end = next;
	for (const struct ifaddrs *host = hosts; host; host = host->ifa_next)
		if (!is_hidden(host->ifa_name, entries, simulated_end))
			add_host(&next, host);
	freeifaddrs(hosts);
	*list = next != entries ? &entries->fields : NULL;
	if (*list)
		next[-1].fields.ifa_next = NULL;
	else
		free(entries);
	return 0;
}
