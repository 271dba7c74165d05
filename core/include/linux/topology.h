/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* The machine has one memory node, and no core has a second thread. */

#include <linux/cpumask.h>

#define nr_node_ids 1U
#define num_online_nodes() 1U
#define num_possible_nodes() 1U
#define numa_node_id() 0
#define numa_mem_id() 0
#define cpu_to_node(cpu) ((void)(cpu), 0)
#define cpumask_of_node(node) ((void)(node), cpu_online_mask)
#define cpumask_of_pcibus(bus) ((void)(bus), cpu_online_mask)
#define topology_sibling_cpumask(cpu) cpumask_of(cpu)
#define for_each_node(node) for ((node) = 0; (node) < 1; (node)++)
#define for_each_online_node(node) for_each_node(node)
