/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* What the glue for cards and for their Ethernet ports shares. */

#include "../../abi/cards.h"
#include "glue.h"

struct device;
struct net_device;
struct pci_dev;

enum { MOST_INTERFACES = 250 };

/* While a card is enumerated, before any module runs: --faults fails no allocation. */
extern bool allocations_are_spared;

/* What the simulated kernel's pci_ functions take for @dev. */
void *function_of(const struct pci_dev *dev);
/* The number of the card that @dev is or hangs from, or -1. */
int card_above(const struct device *dev);

bool has_port(unsigned int number);
/* The N of the ethN that @dev is or has replaced, or -1. */
int port_number(const struct net_device *dev);
/* Under RTNL: makes @dev that port, and gives the interface that was, or null. */
struct net_device *replace_port(unsigned int number, struct net_device *dev);
/* Gives it its address, and sets it up. */
int configure_port(unsigned int number, struct net_device *dev);
int adopt_card_interfaces(void);

/* `rdma link add` on eth<number>, and `rdma link delete`. */
int add_rdma_link(unsigned int number, const char *type, const char *name);
int delete_rdma_link(const char *name);
/* The same, or pulls out the card that has it. */
int remove_rdma_device(const char *name);
