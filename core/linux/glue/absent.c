// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Parts of Linux that this machine lacks, but that the parts which it has call on
 * their ordinary paths. Each call here has nothing to do. Any other function that
 * is missing stops the run by name.
 */
#include <linux/backing-dev.h>
#include <linux/filter.h>
#include <linux/shrinker.h>
#include <linux/slab.h>

#include "glue.h"

/* There is no page cache, and so nothing to write back or truncate. */
struct backing_dev_info noop_backing_dev_info;
CONSTANT(__mark_inode_dirty, 0);
CONSTANT(bdi_put, 0);
CONSTANT(file_ra_state_init, 0);
CONSTANT(inode_io_list_del, 0);
CONSTANT(inode_wait_for_writeback, 0);
CONSTANT(shmem_init, 0);
CONSTANT(sync_filesystem, 0);
CONSTANT(truncate_inode_pages_final, 0);

/* Memory is never reclaimed. */
CONSTANT(free_prealloced_shrinker, 0);
CONSTANT(prealloc_shrinker, 0);
CONSTANT(register_shrinker, 0);
CONSTANT(register_shrinker_prepared, 0);
CONSTANT(shrinker_register, 0);
CONSTANT(unregister_shrinker, 0);

struct shrinker *shrinker_alloc(unsigned int flags, const char *format, ...)
{
	return kzalloc(sizeof(struct shrinker), GFP_KERNEL);
}
FORWARD(shrinker_free, kfree);

/* /proc has no processes, and a namespace is no file. */
CONSTANT(proc_self_init, 0);
CONSTANT(proc_thread_self_init, 0);
CONSTANT(set_proc_pid_nlink, 0);
CONSTANT(dev_proc_init, 0);
CONSTANT(ip_misc_proc_init, 0);
CONSTANT(ipv6_misc_proc_init, 0);
CONSTANT(snmp6_register_dev, 0);
CONSTANT(snmp6_unregister_dev, 0);
CONSTANT(ipv6_sysctl_register, 0);

/* No firmware describes a device, none probes in the background, and DMA needs no bounce buffer. */
CONSTANT(__dev_fwnode, 0);
CONSTANT(dev_fwnode, 0);
CONSTANT(software_node_notify, 0);
CONSTANT(software_node_notify_remove, 0);
CONSTANT(async_synchronize_full, 0);
CONSTANT(swiotlb_dev_init, 0);

/* No BPF program can be attached to anything. */
DEFINE_STATIC_KEY_FALSE(bpf_master_redirect_enabled_key);
DEFINE_STATIC_KEY_FALSE(bpf_sk_lookup_enabled);
const struct ipv6_bpf_stub *ipv6_bpf_stub;
CONSTANT(sk_filter_trim_cap, 0);

/* There is no generic netlink, so no ethtool or devlink. */
CONSTANT(genl_register_family, 0);
CONSTANT(ethtool_check_ops, 0);
CONSTANT(devlink_compat_phys_port_name_get, -EOPNOTSUPP);
CONSTANT(devlink_compat_switch_id_get, -EOPNOTSUPP);
CONSTANT(devlink_nl_port_handle_fill, 0);
CONSTANT(devlink_nl_port_handle_size, 0);

/* Protocols that RDMA has no use for, and offloads. */
CONSTANT(ip_tunnel_core_init, 0);
CONSTANT(seg6_init, 0);
CONSTANT(seg6_icmp_srh, 0);
CONSTANT(ioam6_init, 0);
CONSTANT(tcpv4_offload_init, 0);
CONSTANT(udpv4_offload_init, 0);
CONSTANT(udpv6_offload_init, 0);

/* A new namespace starts from the defaults. */
int sysctl_devconf_inherit_init_net, sysctl_fb_tunnels_only_for_init_net;

/* The backlog runs as a softirq, and needs no threads. */
CONSTANT(smpboot_register_percpu_thread, 0);

/* The machine never reboots. */
CONSTANT(register_reboot_notifier, 0);
CONSTANT(unregister_reboot_notifier, 0);

/* No program can be started from the kernel. In older versions the table of sysctls has a folder for that. */
struct ctl_table usermodehelper_table[1];

/* No file system reports errors or puts off writing times, memory is charged to nobody, and a namespace is never idle. */
CONSTANT(fserror_mount, 0);
CONSTANT(fserror_unmount, 0);
CONSTANT(sync_lazytime, 0);
CONSTANT(kmem_cache_charge, 1);
CONSTANT(nsproxy_ns_active_get, 0);
CONSTANT(nsproxy_ns_active_put, 0);

/* A UDP tunnel gets no receive offload, and a queue has no memory provider. */
CONSTANT(udp_tunnel_update_gro_lookup, 0);
CONSTANT(udp_tunnel_update_gro_rcv, 0);
CONSTANT(__netif_mp_uninstall_rxq, 0);

/* No IP tunnel is registered to hear of an ICMP error. */
const void *iptun_encaps[8], *ip6tun_encaps[8];

/* No memory is persistent: the answer is REGION_DISJOINT. */
CONSTANT(region_intersects, 1);
