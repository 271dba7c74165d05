/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <linux/random.h>
#include <linux/socket.h>
#include "../../abi/sock.h"

enum sock_type { SOCK_STREAM = 1, SOCK_DGRAM, SOCK_RAW };
enum sock_shutdown_cmd { SHUT_RD, SHUT_WR, SHUT_RDWR };
