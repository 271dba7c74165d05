/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/*
 * Socket addresses. Their layout is the same on both sides of a system call,
 * so C++ takes the host's definitions, and modules take these.
 */

#include "types.h"

#ifdef __cplusplus
#include <netinet/in.h>
#include <sys/socket.h>
#else

typedef unsigned short __kernel_sa_family_t;
typedef __kernel_sa_family_t sa_family_t;

struct sockaddr {
	sa_family_t sa_family;
	char sa_data[14];
};

struct sockaddr_storage {
	sa_family_t ss_family;
	char __data[126];
} __attribute__((__aligned__(8)));

struct in_addr {
	__be32 s_addr;
};

struct sockaddr_in {
	sa_family_t sin_family;
	__be16 sin_port;
	struct in_addr sin_addr;
	unsigned char sin_zero[8];
};

struct in6_addr {
	union {
		__u8 s6_addr[16];
		__be16 s6_addr16[8];
		__be32 s6_addr32[4];
	};
};

struct sockaddr_in6 {
	sa_family_t sin6_family;
	__be16 sin6_port;
	__be32 sin6_flowinfo;
	struct in6_addr sin6_addr;
	__u32 sin6_scope_id;
};

#endif

#ifdef __cplusplus
extern "C" {
#endif

__be32 in_aton(const char *text);
/* 1 if @text, of @length bytes or -1, is an address. */
int in4_pton(const char *text, int length, u8 *address, int delimiter,
	     const char **end);
int in6_pton(const char *text, int length, u8 *address, int delimiter,
	     const char **end);

#ifdef __cplusplus
}
#endif
