# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# What is compiled from a Linux tree, and how. make reads it at the top of the tree, after auto.conf.

oldest := 6.1
newest := 7.3
required-y += Kconfig scripts/kconfig/Makefile arch/x86/Makefile drivers/infiniband/core/device.c

NOSTDINC_FLAGS := -nostdinc
LINUXINCLUDE := -I$(verbsim)/include \
	$(foreach folder,arch/x86/include include arch/x86/include/uapi include/uapi,-I$(srctree)/$(folder)) \
	$(foreach folder,arch/x86/include/generated include arch/x86/include/generated/uapi include/generated/uapi,-I$(objtree)/$(folder)) \
	-include $(srctree)/include/linux/kconfig.h -include $(srctree)/include/linux/compiler_types.h
KBUILD_CPPFLAGS := -D__KERNEL__
KBUILD_CFLAGS := -std=gnu11 -fms-extensions -funsigned-char -fshort-wchar -fno-common -fno-strict-aliasing \
	-fno-strict-overflow -fno-delete-null-pointer-checks -ftrivial-auto-var-init=zero -mno-sse -mno-mmx -mno-80387 \
	-fconserve-stack -Wall -Wundef -Wno-pointer-sign -Wno-trigraphs -Wno-frame-address -Wno-address-of-packed-member \
	-Wno-format-security -Wno-format-overflow -Wno-format-truncation -Wno-stringop-truncation -Wno-stringop-overflow \
	-Wno-array-bounds -Wno-dangling-pointer -Wno-maybe-uninitialized -Wno-unused-but-set-variable \
	-Wno-unused-const-variable -Wno-packed-not-aligned -Wno-main -Wno-tsan -Werror=implicit-function-declaration \
	-Werror=implicit-int -Werror=return-type -Werror=strict-prototypes -Werror=incompatible-pointer-types
KBUILD_CFLAGS_MODULE := -DMODULE

# -Og does not fold Linux's compile-time assertions.
VERBSIM_CFLAGS := $(if $(VERBSIM_CHECKS),-O1)
VMLINUX_CFLAGS := -g1
GLUE_CFLAGS := -O2 -fno-sanitize=all -foptimize-sibling-calls -fno-reorder-functions -fno-reorder-blocks-and-partition \
	-I$(srctree)

# $(call present,FOLDER,NAMES) gives the objects of those sources that this version of Linux has.
present = $(patsubst $(srctree)/%.c,%.o,$(wildcard $(addprefix $(srctree)/$(1)/,$(addsuffix .c,$(2)))))

vmlinux-y += \
	$(call present,init,init_task) \
	$(call present,kernel,capability cred groups notifier nscommon nsproxy nstree params pid sysctl task_work user ucount) \
	$(call present,kernel/locking,percpu-rwsem semaphore) \
	$(call present,kernel/rcu,sync) \
	$(call present,kernel/time,time) \
	$(call present,lib,bitrev bsearch checksum cmdline cpumask ctype dec_and_lock errseq find_bit \
		hexdump hweight idr iov_iter irq_poll kfifo klist kobject_uevent kstrtox list_sort llist lockref \
		maple_tree net_utils nlattr once parser percpu-refcount percpu_counter radix-tree random32 ratelimit rbtree \
		rcuref rhashtable seq_buf siphash sort strncpy_from_user strnlen_user uuid vsprintf win_minmax) \
	$(call present,lib/dim,dim rdma_dim) \
	$(call present,lib/math,div64 gcd int_pow int_sqrt reciprocal_div) \
	$(call present,lib,dynamic_queue_limits genalloc interval_tree sbitmap) \
	$(call present,mm,list_lru mempool) \
	$(call present,drivers/base,auxiliary bus class core dd devres driver map) \
	$(call present,drivers/char,misc) \
	$(call present,drivers/net,loopback) \
	$(call present,drivers/pci,pci-driver probe) \
	$(call present,fs,anon_inodes attr bad_inode d_path dcache eventfd failfs file_table filesystems fs_context fs_parser \
		fs_struct fs_types fs_dirent inode ioctl libfs mnt_idmapping namei namespace nullfs open read_write readdir seq_file stat super xattr) \
	$(call present,fs/debugfs,file inode) \
	$(call present,fs/kernfs,dir file inode mount symlink) \
	$(call present,fs/proc,generic inode proc_net root util) \
	$(call present,fs/sysfs,dir file group mount symlink) \
	$(call present,net,devres socket sysctl_net) \
	$(call present,net/core,datagram dev dev_addr_lists dev_api dst dst_cache fib_notifier flow_dissector gen_estimator gen_stats gro gso hotdata link_watch neighbour \
		net-sysfs net_namespace netdev_work netevent request_sock rtnetlink scm secure_seq sock sock_diag sock_reuseport stream utils xdp) \
	$(call present,net/ethernet,eth) \
	$(call present,net/netlink,af_netlink) \
	$(call present,net/sched,sch_generic) \
	$(call present,net/ipv4,af_inet arp datagram devinet fib_frontend fib_notifier fib_semantics fib_trie icmp igmp inet_connection_sock \
		inet_fragment inet_hashtables inet_timewait_sock inetpeer ip_fragment ip_input ip_options ip_output \
		ip_sockglue metrics nexthop ping protocol raw route tcp tcp_cong tcp_cubic tcp_fastopen tcp_input tcp_ipv4 tcp_metrics \
		tcp_minisocks tcp_output tcp_rate tcp_recovery tcp_timer tcp_ulp udp udp_tunnel_core udp_tunnel_stub udplite) \
	$(call present,net/ipv6,addrconf addrconf_core addrlabel af_inet6 anycast datagram exthdrs exthdrs_core \
		fib6_notifier icmp inet6_connection_sock inet6_hashtables ip6_checksum ip6_fib ip6_flowlabel ip6_icmp \
		ip6_input ip6_output ip6_udp_tunnel ipv6_sockglue mcast ndisc output_core ping protocol raw reassembly route \
		tcp_ipv6 udp udplite) \
	$(call present,security,commoncap)

# Linux's own, but helpers so plain that a finding belongs to their caller.
helpers-y += \
	$(call present,kernel/sched,swait wait wait_bit) \
	$(call present,drivers/pci,access devres iomap pci) \
	$(call present,kernel/irq,devres) \
	$(call present,lib,devres iomap pci_iomap) \
	$(call present,mm,util) \
	$(call present,fs,char_dev proc/proc_sysctl) \
	$(call present,net/core,skbuff) \
	$(call present,lib,bitmap bitmap-str kasprintf kobject list_debug refcount scatterlist string string_helpers usercopy xarray)

# This strscpy() reads whole words, past the end of a string. The simulated kernel has one that does not.
CFLAGS_lib/string.o := -w -Dstrscpy=strscpy_by_words -Dsized_strscpy=strscpy_by_words

# Linux compiles these as parts of one larger file.
$(foreach part,swait wait wait_bit,$(eval CFLAGS_kernel/sched/$(part).o := -w -DWF_SYNC=0x10 -DWF_CURRENT_CPU=0x40 \
	$(addprefix -include linux/,hash.h kthread.h poll.h sched/debug.h sched/signal.h swait.h wait_bit.h)))

# The glue makes the nodes. See also glue/modules.c.
CFLAGS_drivers/base/core.o := -DCONFIG_DEVTMPFS -D__root_device_register=register_root_device

# See glue/probes.c.
CFLAGS_drivers/pci/pci-driver.o := -D__pci_register_driver=register_with_pci_core
CFLAGS_drivers/base/auxiliary.o := -D__auxiliary_driver_register=register_with_auxiliary_bus
# See glue/refcount.c.
CFLAGS_lib/refcount.o := -Drefcount_warn_saturate=refcount_warn_once
# See glue/notifiers.c.
CFLAGS_kernel/notifier.o := $(foreach kind,atomic blocking raw srcu,$(foreach verb,register unregister,\
	-D$(kind)_notifier_chain_$(verb)=$(verb)_on_$(kind)_chain))
# See glue/sysfs_tables.c.
CFLAGS_fs/sysfs/group.o := -Dsysfs_add_file_mode_ns=verbsim_add_group_file \
	-Dkernfs_remove_by_name_ns=verbsim_remove_group_file
# See glue/routing.c.
CFLAGS_net/ipv4/route.o := -Dfib_table_lookup=verbsim_route_lookup

vmlinux-y += $(patsubst %.c,%.o,$(sort $(wildcard $(verbsim)/glue/*.c)))
module-glue-y += $(verbsim)/module.o

# Only its parsers: there is no /sys/module.
CFLAGS_kernel/params.o := -include $(verbsim)/without_sysfs.h

# These two work on their callers' structures from other tasks, so the checkers have to see their accesses.
$(foreach part,kthread_worker smp,$(eval CFLAGS_$(verbsim)/glue/$(part).o := $(if $(VERBSIM_CHECKS),\
	-O1 -fsanitize=thread --param=tsan-instrument-func-entry-exit=0 --param=tsan-distinguish-volatile=1)))

# What Kconfig and a Makefile would give a file of the tree that is named as a target.
beside-kernel/locking/locktorture.o := kernel/torture.o
CFLAGS_kernel/locking/locktorture.o := -DCONFIG_LOCK_TORTURE_TEST_MODULE -DCONFIG_TORTURE_TEST_MODULE
beside-lib/locking-selftest.o := $(verbsim)/locking_selftest.o
CFLAGS_lib/locking-selftest.o := -DCONFIG_DEBUG_LOCKING_API_SELFTESTS -Wno-unused-function

modules-y += drivers/infiniband/core/
modules-rxe += drivers/infiniband/sw/rxe/
modules-siw += drivers/infiniband/sw/siw/

# The simulated kernel's exports that are Linux's own in name, arguments and layouts.
imports-y += verbsim_% verbsim_load_module verbsim_unload_module verbsim_syscall verbsim_store verbsim_load \
	verbsim_announce_step verbsim_module_symbol verbsim_register_driver_calls verbsim_unplug \
	memchr memcmp memcpy memmove memset strcmp strlen sized_strscpy \
	panic dump_stack crc32_le crc32c get_random_bytes get_random_u64 \
	__lockdep_no_% debug_check_no_locks_% lockdep_init_map_type lockdep_set_lock_cmp_fn lockdep_free_key_range \
	lockdep_reset_lock lock_downgrade lock_acquire lock_release lock_sync lock_is_held_type lockdep_off lockdep_on \
	lockdep_rcu_suspicious lockdep_register_key lockdep_unregister_key \
	kfree kfree_sensitive ksize is_vmalloc_addr vfree vmalloc vmalloc_user vzalloc \
	schedule schedule_timeout schedule_timeout_% yield migrate_disable migrate_enable __this_cpu_preempt_check \
	kthread_exit kthread_complete_and_exit kthread_parkme kthread_should_park kthread_should_stop \
	ktime_get msleep msleep_interruptible usleep_range_state \
	alloc_workqueue destroy_workqueue drain_workqueue workqueue_set_max_active system_%wq current_work work_busy \
	queue_work_on queue_delayed_work_on mod_delayed_work_on queue_rcu_work delayed_work_timer_fn \
	flush_work flush_delayed_work flush_rcu_work cancel_work% cancel_delayed_work% disable_work% \
	disable_delayed_work% enable_work enable_delayed_work \
	init_timer_key add_timer add_timer_on mod_timer mod_timer_pending timer_reduce del_timer del_timer_sync \
	timer_delete timer_delete_sync timer_shutdown timer_shutdown_sync try_to_del_timer_sync \
	hrtimer_active hrtimer_cancel hrtimer_try_to_cancel \
	tasklet_init tasklet_setup tasklet_kill tasklet_unlock_wait irq_work_queue irq_work_queue_on irq_work_sync \
	rcu_%_map rcu_read_lock_held rcu_read_lock_%_held rcu_barrier call_rcu kvfree_call_rcu %synchronize_rcu \
	synchronize_rcu_expedited __init_srcu_struct cleanup_srcu_struct __srcu_read_lock __srcu_read_unlock \
	synchronize_srcu synchronize_srcu_expedited call_srcu srcu_barrier
