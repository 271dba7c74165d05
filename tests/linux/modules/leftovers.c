// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What vmlinux allocates for a module is that module's leak, and what Linux keeps for itself is not. Nor may
// Linux be left with a pointer to the module.
//
// with a tree: explore --schedules 100 => clean
// with a tree: run --engine threaded => clean
// with a tree: run --param case=debugfs --param bug=1 => leak; An entry of debugfs
// with a tree: run --param case=sysfs --param bug=1 => leak; An entry of sysfs
// with a tree: run --param case=proc --param bug=1 => leak; An entry of /proc
// with a tree: run --param case=proc --param bug=2 => leak
// with a tree: run --param case=connection --param bug=1 => leak; A socket
// with a tree: explore --param case=connection --param bug=2 => leak; A socket
// with a tree: run --param case=containers --param bug=1 => leak; __kfifo_alloc
// with a tree: run --param case=containers --param bug=2 => leak; percpu_ref_init
// with a tree: run --param case=containers --param bug=3 => leak; idr_alloc
// with a tree: run --param case=containers --param bug=4 => leak; rhashtable_init
// with a tree: run --param case=interface --param bug=1 => leak; alloc_netdev_mqs
// with a tree: run --param case=numbers --param bug=1 => leak
// with a tree: run --param case=registrations --param bug=1 => use-after-free; a registered notifier
// with a tree: run --param case=registrations --param bug=2 => use-after-free; is on a list
#include <linux/debugfs.h>
#include <linux/etherdevice.h>
#include <linux/kfifo.h>
#include <linux/percpu-refcount.h>
#include <linux/proc_fs.h>
#include <linux/rhashtable.h>
#include <net/sock.h>

#include "cases.h"

static void debugfs(void)
{
	struct dentry *folder = debugfs_create_dir("leftovers", NULL);

	EXPECT(!IS_ERR(folder));
	if (!bug)
		debugfs_remove(folder);
}

static void sysfs(void)
{
	static struct kobj_attribute file = { .attr = { "leftovers", 0400 } };

	EXPECT(!sysfs_create_file(kernel_kobj, &file.attr));
	if (!bug)
		sysfs_remove_file(kernel_kobj, &file.attr);
}

static void proc(void)
{
	static int value;
	static struct ctl_table
		table[LINUX_VERSION_CODE < KERNEL_VERSION(6, 6, 0) ? 2 : 1] = {
		{
			.procname = "leftovers", .data = &value,
			.maxlen = sizeof(value), .mode = 0600,
			.proc_handler = proc_dointvec
		}
	};
	struct ctl_table_header *header = register_sysctl("net", table);
	struct proc_dir_entry *folder = proc_mkdir("leftovers", NULL);

	EXPECT(header && folder);
	if (bug != 1)
		proc_remove(folder);
	if (bug != 2)
		unregister_sysctl_table(header);
}

/* It leaves a route, a sender's page and a connection in TIME_WAIT. */
static void connection(void)
{
	struct sockaddr_in address = { AF_INET,
				       htons(7000),
				       { htonl(INADDR_LOOPBACK) } };
	struct socket *listener, *client, *server;
	char text[] = "hello";
	struct kvec bytes = { text, sizeof(text) };

	if (EXPECT(!sock_create_kern(&init_net, AF_INET, SOCK_STREAM, 0,
				     &listener) &&
		   !sock_create_kern(&init_net, AF_INET, SOCK_STREAM, 0,
				     &client) &&
		   !kernel_bind(listener, (void *)&address, sizeof(address)) &&
		   !kernel_listen(listener, 1) &&
		   !kernel_connect(client, (void *)&address, sizeof(address),
				   0) &&
		   !kernel_accept(listener, &server, 0)))
		return;
	EXPECT(kernel_sendmsg(client, &(struct msghdr){}, &bytes, 1,
			      sizeof(text)) == sizeof(text));
	EXPECT(kernel_recvmsg(server, &(struct msghdr){}, &bytes, 1,
			      sizeof(text), MSG_WAITALL) == sizeof(text));
	sock_release(client);
	if (bug != 1)
		sock_release(server);
	if (bug != 2)
		sock_release(listener);
}

static void ignore_release(struct percpu_ref *reference)
{
}

static void containers(void)
{
	static const struct rhashtable_params keys = { .key_len = sizeof(int) };
	static struct rhashtable table;
	static struct percpu_ref reference;
	static struct kfifo fifo;
	static DEFINE_IDR(numbers);

	EXPECT(!kfifo_alloc(&fifo, 16, GFP_KERNEL));
	EXPECT(!percpu_ref_init(&reference, ignore_release, 0, GFP_KERNEL));
	EXPECT(idr_alloc(&numbers, &fifo, 5, 6, GFP_KERNEL) == 5);
	EXPECT(!rhashtable_init(&table, &keys));
	/* It fills a cache of the CPU's. */
	idr_preload(GFP_KERNEL);
	idr_preload_end();
	if (bug != 1)
		kfifo_free(&fifo);
	if (bug != 2)
		percpu_ref_exit(&reference);
	if (bug != 3)
		idr_destroy(&numbers);
	if (bug != 4)
		rhashtable_destroy(&table);
}

static void interface(void)
{
	static const struct net_device_ops no_ops;
	struct net_device *dev = alloc_etherdev(0);

	dev->netdev_ops = &no_ops;
	if (bug || EXPECT(!register_netdev(dev)))
		return;
	unregister_netdev(dev);
	free_netdev(dev);
}

static void numbers(void)
{
	dev_t first;

	EXPECT(!alloc_chrdev_region(&first, 0, 1, "leftovers"));
	if (!bug)
		unregister_chrdev_region(first, 1);
}

static int count_interface(struct notifier_block *block, unsigned long event,
			   void *information)
{
	block->priority += event == NETDEV_UP;
	return NOTIFY_DONE;
}

static void registrations(void)
{
	static struct notifier_block notifier = { count_interface };
	static struct pernet_operations operations;

	/* It is told of lo, eth0 and eth1. */
	EXPECT(!register_netdevice_notifier(&notifier) &&
	       notifier.priority == 3);
	EXPECT(!register_pernet_subsys(&operations));
	if (bug != 1)
		unregister_netdevice_notifier(&notifier);
	if (bug != 2)
		unregister_pernet_subsys(&operations);
}

MODULE_OF_CASES(CASE(debugfs), CASE(sysfs), CASE(proc), CASE(connection),
		CASE(containers), CASE(interface), CASE(numbers),
		CASE(registrations));
