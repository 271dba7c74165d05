// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Ordinary sockets with simulated addresses. */
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "check.h"

struct address {
	union {
		struct sockaddr any;
		struct sockaddr_storage storage;
	};
	socklen_t bytes;
};

#define EMPTY_ADDRESS                                    \
	{                                                \
		.bytes = sizeof(struct sockaddr_storage) \
	}

static struct address parse(const char *host)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST };
	struct address address = EMPTY_ADDRESS;
	struct addrinfo *found;

	CHECK(!getaddrinfo(host, "4000", &hints, &found));
	memcpy(&address.storage, found->ai_addr, found->ai_addrlen);
	address.bytes = found->ai_addrlen;
	return address;
}

static bool names(const struct address *address, const char *host)
{
	char text[NI_MAXHOST];

	CHECK(!getnameinfo(&address->any, address->bytes, text, sizeof(text),
			   NULL, 0, NI_NUMERICHOST));
	text[strcspn(text, "%")] = '\0';
	return !strcmp(text, host);
}

static int bound_to(const char *host, int type)
{
	const struct address address = parse(host);
	const int bound = socket(address.any.sa_family, type, 0), on = 1;

	setsockopt(bound, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	CHECK(!bind(bound, &address.any, address.bytes));
	return bound;
}

static void talk_by_stream(const char *listening, const char *host)
{
	const struct address address = parse(host);
	const int listener = bound_to(listening, SOCK_STREAM);
	const int client = socket(address.any.sa_family, SOCK_STREAM, 0);
	struct address seen = EMPTY_ADDRESS;
	int server;

	CHECK(!listen(listener, 1));
	CHECK(!connect(client, &address.any, address.bytes));
	CHECK((server = accept(listener, &seen.any, &seen.bytes)) >= 0);
	CHECK(names(&seen, host));
	CHECK(!getsockname(server, &seen.any, &seen.bytes) &&
	      names(&seen, host));
	CHECK(!getsockname(client, &seen.any, &seen.bytes) &&
	      names(&seen, host));
	CHECK(!getpeername(client, &seen.any, &seen.bytes) &&
	      names(&seen, host));
	close(client);
	close(server);
	close(listener);
}

/* As iwpmd does: from a socket on the wildcard address, to itself. */
static void talk_by_datagram(const char *listening, const char *host)
{
	const struct address address = parse(host);
	const int own = bound_to(listening, SOCK_DGRAM);
	struct address seen = EMPTY_ADDRESS;
	char byte = 0;

	CHECK(sendto(own, "x", 1, 0, &address.any, address.bytes) == 1);
	CHECK(recvfrom(own, &byte, 1, 0, &seen.any, &seen.bytes) == 1);
	CHECK(byte == 'x' && names(&seen, host));
	close(own);
}

static void talk(const char *wildcard, const char *host)
{
	talk_by_stream(wildcard, host);
	talk_by_stream(host, host);
	talk_by_datagram(wildcard, host);
	talk_by_datagram(host, host);
}

static void v4(void)
{
	const struct address absent = parse("192.0.2.77");

	talk("0.0.0.0", "192.0.2.1");
	talk("0.0.0.0", "192.0.2.2");
	talk("0.0.0.0", "127.0.0.1");
	FAILS(bind(socket(AF_INET, SOCK_DGRAM, 0), &absent.any, absent.bytes),
	      EADDRNOTAVAIL);
	FAILS(connect(socket(AF_INET, SOCK_STREAM, 0), &absent.any,
		      absent.bytes),
	      EHOSTUNREACH);
}

static void v6(void)
{
	talk("::", "::ffff:192.0.2.1");
	talk("::", "fe80::ff:fe00:1");
	talk("::", "::1");
}

static bool lists(const char *name, const char *host)
{
	struct ifaddrs *all;
	bool found = false;

	CHECK(!getifaddrs(&all));
	for (const struct ifaddrs *one = all; one; one = one->ifa_next) {
		struct address address = { .bytes =
						   sizeof(struct sockaddr_in) };

		if (one->ifa_addr && one->ifa_addr->sa_family == AF_INET) {
			address.any = *one->ifa_addr;
			found |= !strcmp(one->ifa_name, name) &&
				 names(&address, host);
		}
	}
	freeifaddrs(all);
	return found;
}

static void interfaces(void)
{
	char name[IF_NAMESIZE];

	CHECK(!strcmp(if_indextoname(if_nametoindex("eth0"), name), "eth0"));
	CHECK(parse("fe80::ff:fe00:1%eth0").bytes);
	CHECK(lists("eth0", "192.0.2.1") && lists("lo", "127.0.0.1"));
}

/* Past libc, and so past the preloaded library. */
static void raw(void)
{
	const struct address address = parse("192.0.2.1");
	const struct address absent = parse("192.0.2.77");
	const int listener = socket(AF_INET, SOCK_STREAM, 0);
	const int client = socket(AF_INET, SOCK_STREAM, 0);
	const int datagrams = bound_to("0.0.0.0", SOCK_DGRAM);
	struct iovec piece = { "x", 1 };
	struct mmsghdr message = { { (void *)&address.any, address.bytes,
				     &piece, 1 } };
	struct address seen = EMPTY_ADDRESS;
	char byte;

	CHECK(!syscall(SYS_bind, listener, &address.any, address.bytes));
	CHECK(!listen(listener, 1));
	CHECK(!syscall(SYS_connect, client, &address.any, address.bytes));
	CHECK(!syscall(SYS_getpeername, client, &seen.any, &seen.bytes) &&
	      names(&seen, "192.0.2.1"));
	CHECK(syscall(SYS_sendto, datagrams, "x", 1, 0, &address.any,
		      address.bytes) == 1);
	CHECK(syscall(SYS_sendmsg, datagrams, &message, 0) == 1);
	CHECK(syscall(SYS_sendmmsg, datagrams, &message, 1, 0) == 1);
	for (int count = 0; count < 3; count++)
		CHECK(recv(datagrams, &byte, 1, 0) == 1 && byte == 'x');
	FAILS(syscall(SYS_sendto, datagrams, "x", 1, 0, &absent.any,
		      absent.bytes),
	      EHOSTUNREACH);
	FAILS(syscall(SYS_io_uring_setup, 1, NULL), ENOSYS);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "v4", v4 },	{ "v6", v6 }, { "interfaces", interfaces },
		{ "raw", raw }, { 0 },
	};

	return run_case(cases, argc, argv);
}
