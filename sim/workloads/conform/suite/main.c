// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Finds the device, runs the cases on it, and logs the results as KTAP.
 * `verbsim conform` runs one case at a time and reads that log.
 */
#include <linux/kthread.h>
#include <linux/semaphore.h>

#include "conform.h"

static char device_name[IB_DEVICE_NAME_MAX];
module_param_string(device, device_name, sizeof(device_name), 0);
MODULE_PARM_DESC(device, "The device to test (default: the first)");

static char only[64];
module_param_string(only, only, sizeof(only), 0);
MODULE_PARM_DESC(only, "One case, or an area such as \"cq.\" (default: all)");

static bool list;
module_param(list, bool, 0);
MODULE_PARM_DESC(list, "Log the cases and their rules, and run none");

#define MOST_THREADS 6

struct thread {
	struct task_struct *task;
	void (*function)(void *argument);
	void *argument;
	struct completion done;
};

struct dut dut;

/* The case's own thread comes first. Only that one spawns others. */
static struct thread threads[MOST_THREADS];
static unsigned int thread_count, joined_count;
static atomic_t failures;
static const char *skip_reason;

/*
 * Held while a case runs, to keep the device from going. As a mutex it would
 * give lockdep an order with the driver's locks that no real consumer has.
 */
static struct semaphore device_in_use;
static DECLARE_COMPLETION(removal_announced);
static struct thread unplugger;

bool fault_struck(void)
{
	return verbsim_fault_struck && verbsim_fault_struck();
}

bool first_failure(void)
{
	return atomic_inc_return(&failures) == 1 && !fault_struck();
}

void end_thread(void)
{
	struct thread *thread = threads;

	while (thread->task != current)
		thread++;
	kthread_complete_and_exit(&thread->done, 0);
}

void skip(const char *reason)
{
	skip_reason = reason;
	end_thread();
}

bool be_patient(unsigned int round)
{
	if (round == 0)
		usleep_range(100, 200);
	else if (round == 1)
		usleep_range(2000, 3000);
	else if (round < 10)
		msleep(8 << round);
	return round < 10;
}

void settle(void)
{
	msleep(40);
}

static int thread_main(void *argument)
{
	struct thread *thread = argument;

	thread->function(thread->argument);
	kthread_complete_and_exit(&thread->done, 0);
}

static int start(struct thread *thread, const char *name,
		 void (*function)(void *argument), void *argument)
{
	struct task_struct *task;

	thread->function = function;
	thread->argument = argument;
	init_completion(&thread->done);
	task = kthread_create(thread_main, thread, "%s", name);
	if (IS_ERR(task))
		return PTR_ERR(task);
	thread->task = task;
	wake_up_process(task);
	return 0;
}

void spawn(void (*function)(void *argument), void *argument)
{
	CHECK(thread_count < MOST_THREADS, "the case has too many threads");
	CHECK_OK(start(&threads[thread_count], "conform-helper", function,
		       argument));
	thread_count++;
}

static void wait_for_helpers(void)
{
	for (; joined_count < thread_count; joined_count++) {
		wait_for_completion(&threads[joined_count].done);
		threads[joined_count].task = NULL;
	}
}

void join(void)
{
	wait_for_helpers();
	if (atomic_read(&failures) || skip_reason)
		end_thread();
}

/* A real kernel can remove only a software device, as `rdma link del` does. */
static void unplug(void *device)
{
	if (verbsim_unplug)
		WARN_ON(verbsim_unplug(device) && !fault_struck());
	else
		ib_unregister_device_queued(device);
}

void begin_unplug(void)
{
	if (!verbsim_unplug && !dut.device->ops.dealloc_driver)
		skip("nothing here can remove this device");
	CHECK_OK(start(&unplugger, "conform-unplug", unplug, dut.device));
}

void await_unplug(void)
{
	CHECK(wait_for_completion_timeout(&removal_announced, 30 * HZ),
	      "the driver did not unregister its device");
}

static int add_device(struct ib_device *device)
{
	if (device_name[0] && strcmp(device_name, dev_name(&device->dev)))
		return -EOPNOTSUPP;
	return cmpxchg(&dut.device, NULL, device) ? -EOPNOTSUPP : 0;
}

/* As in any consumer, what is left on the device is destroyed from here. */
static void remove_device(struct ib_device *device, void *data)
{
	complete_all(&removal_announced);
	down(&device_in_use);
	release_all();
	WRITE_ONCE(dut.device, NULL);
	up(&device_in_use);
}

static struct ib_client client = {
	.name = "conform",
	.add = add_device,
	.remove = remove_device,
};

static const char *missing_capability(unsigned int flags)
{
	const struct ib_device_attr *attrs = dut.attrs;

	if (flags & (IB | UC | UD) && dut.iwarp)
		return "iWARP has no such rule";
	if (flags & IWARP && !dut.iwarp)
		return "only iWARP has this rule";
	if (flags & READS && !attrs->max_qp_rd_atom)
		return "the device has no RDMA READ";
	if (flags & ATOMICS && attrs->atomic_cap == IB_ATOMIC_NONE)
		return "the device has no atomics";
	if (flags & (FAST_REG | ATOMICS) &&
	    !(attrs->device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS))
		return "the device has no fast registration";
	if (flags & SRQ && !attrs->max_srq)
		return "the device has no SRQs";
	if (flags & MULTICAST && !attrs->max_mcast_grp)
		return "the device has no multicast";
	return NULL;
}

static bool port_is_active(void)
{
	CHECK_OK(ib_query_port(dut.device, dut.port, &dut.port_attr));
	return dut.port_attr.state == IB_PORT_ACTIVE;
}

static void case_main(void *argument)
{
	const struct conform_case *test = argument;
	const char *missing;

	CHECK(dut.device, "the driver has registered no device for the kernel");
	dut.attrs = &dut.device->attrs;
	dut.port = rdma_start_port(dut.device);
	dut.iwarp = rdma_protocol_iwarp(dut.device, dut.port);
	dut.flags = test->flags;
	missing = missing_capability(test->flags);
	if (missing)
		skip(missing);
	CHECK(eventually(port_is_active()), "the port does not become active");
	test->run(test->variant);
	join();
	verify_all();
}

static void run_on_device(const struct conform_case *test)
{
	down(&device_in_use);
	thread_count = 1;
	joined_count = 1;
	if (start(threads, "conform", case_main, (void *)test)) {
		skip_reason = "there is no memory for a thread";
	} else {
		wait_for_completion(&threads[0].done);
		wait_for_helpers();
	}
	if (verbsim_fabric_set)
		verbsim_fabric_set(NULL);
	if (!unplugger.task)
		release_all();
	up(&device_in_use);

	if (unplugger.task) {
		wait_for_completion(&unplugger.done);
		unplugger.task = NULL;
		WARN(!eventually(!READ_ONCE(dut.device)) && first_failure(),
		     "the device is still registered after its removal");
	}
}

static void run_case(const struct conform_case *test, unsigned int number)
{
	atomic_set(&failures, 0);
	skip_reason = NULL;
	if (completion_done(&removal_announced))
		skip_reason = "the device has been removed";
	else
		run_on_device(test);

	if (atomic_read(&failures))
		pr_info("not ok %u %s # %s\n", number, test->name, test->rule);
	else if (skip_reason)
		pr_info("ok %u %s # SKIP %s\n", number, test->name,
			skip_reason);
	else
		pr_info("ok %u %s\n", number, test->name);
}

static void list_case(const struct conform_case *test, unsigned int number)
{
	pr_info("case\t%s\t%s\t%s\n", test->name,
		test->flags & EXPLORED ? "explored" :
		test->flags & LONG     ? "long" :
					 "once",
		test->rule);
}

static unsigned int for_each_case(void (*visit)(const struct conform_case *test,
						unsigned int number))
{
	size_t length = strlen(only);
	bool is_prefix = !length || only[length - 1] == '.';
	const struct conform_case *test;
	unsigned int area, count = 0;

	for (area = 0; case_areas[area]; area++) {
		/* The names of an area are the same up to the dot. */
		if (length && strncmp(case_areas[area]->name, only, 3))
			continue;
		for (test = case_areas[area]; test->name; test++)
			if (!strncmp(test->name, only, length + !is_prefix))
				visit(test, ++count);
	}
	return count;
}

static int __init conform_init(void)
{
	unsigned int count;
	int error;

	if (list) {
		for_each_case(list_case);
		return 0;
	}
	sema_init(&device_in_use, 1);
	error = ib_register_client(&client);
	if (error)
		return error;
	/* A driver may register its device from a work item. */
	eventually(READ_ONCE(dut.device));
	pr_info("KTAP version 1\n");
	count = for_each_case(run_case);
	pr_info("1..%u\n", count);
	ib_unregister_client(&client);
	return count ? 0 : -ENOENT;
}

static void __exit conform_exit(void)
{
}

module_init(conform_init);
module_exit(conform_exit);
MODULE_LICENSE("Dual BSD/GPL");
MODULE_DESCRIPTION("Conformance cases for RDMA drivers");
