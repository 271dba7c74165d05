// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What a module gets from a tree, or from the glue, beside locks and RDMA.
//
// with a tree: explore --schedules 200 --param limit=0x20 => clean
// with a tree: run --engine threaded --param limit=32 => clean
// with a tree: explore --param case=workers --param bug=1 => use-after-free, ...
// with a tree: run --param case=workers --param bug=2 => leak, ...
// with a tree: run --param case=other_cpus --param bug=1 => sleep-in-atomic, ...
// with a tree: run --param case=other_cpus --param bug=2 => warning
// with a tree: run --param case=kobjects --param bug=1 => leak, ...
// with a tree: explore --param case=percpu_refs --param bug=1 => use-after-free, ...
#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/genalloc.h>
#include <linux/hrtimer.h>
#include <linux/interval_tree.h>
#include <linux/kfifo.h>
#include <linux/kobject.h>
#include <linux/mempool.h>
#include <linux/percpu-refcount.h>
#include <linux/sbitmap.h>

#include "../cases.h"

#define CREATE_TRACE_POINTS
#include "library_trace.h"

#ifndef kthread_run_worker
#define kthread_run_worker kthread_create_worker
#endif

struct job {
	struct kthread_work now;
	struct kthread_delayed_work later;
	int runs;
};

static void run_now(struct kthread_work *work)
{
	container_of(work, struct job, now)->runs++;
}

static void run_later(struct kthread_work *work)
{
	container_of(work, struct job, later.work)->runs += 10;
}

static void workers(void)
{
	struct kthread_worker *worker = kthread_run_worker(0, "worker%d", 7);
	struct job *job = kzalloc(sizeof(*job), GFP_KERNEL);
	int cancelled;

	EXPECT(!strcmp(worker->task->comm, "worker7"));
	kthread_init_work(&job->now, run_now);
	kthread_init_delayed_work(&job->later, run_later);
	EXPECT(kthread_queue_work(worker, &job->now));
	kthread_flush_work(&job->now);
	EXPECT(job->runs == 1);

	EXPECT(kthread_queue_delayed_work(worker, &job->later, 3600 * HZ));
	EXPECT(!kthread_queue_delayed_work(worker, &job->later, 0));
	EXPECT(kthread_mod_delayed_work(worker, &job->later, 0));
	kthread_flush_worker(worker);
	EXPECT(job->runs == 11);

	/* Each runs or is cancelled. As in Linux, a timer that meets the cancelling does neither. */
	kthread_queue_delayed_work(worker, &job->later, 1);
	kthread_queue_work(worker, &job->now);
	cancelled = bug == 1 ? 0 : kthread_cancel_work_sync(&job->now);
	schedule_timeout_uninterruptible(1);
	cancelled += 10 * kthread_cancel_delayed_work_sync(&job->later);
	EXPECT(bug || job->runs + cancelled == 22 ||
	       job->runs + cancelled == 12);
	if (bug == 1)
		kthread_queue_work(worker, &job->now);
	kfree(job);
	if (bug != 2)
		kthread_destroy_worker(worker);
	else
		kthread_stop(worker->task);
}

static void mark_cpu(void *marks)
{
	EXPECT(irqs_disabled());
	if (bug == 1)
		msleep(1);
	((int *)marks)[smp_processor_id()]++;
}

static void finish(void *done)
{
	complete(done);
}

static long tell_cpu(void *unused)
{
	return smp_processor_id();
}

static void other_cpus(void)
{
	DECLARE_COMPLETION_ONSTACK(done);
	static call_single_data_t csd;
	int marks[2] = {};

	on_each_cpu(mark_cpu, marks, true);
	EXPECT(!smp_call_function_single(1, mark_cpu, marks, true));
	EXPECT(marks[0] == 1 && marks[1] == 2);
	EXPECT(smp_call_function_single(nr_cpu_ids, mark_cpu, marks, true) ==
	       -ENXIO);
	EXPECT(work_on_cpu(1, tell_cpu, NULL) == 1);

	INIT_CSD(&csd, finish, &done);
	EXPECT(!smp_call_function_single_async(1, &csd));
	wait_for_completion(&done);
	if (bug == 2)
		local_irq_disable();
	smp_call_function_single(1, finish, &done, false);
	if (bug == 2)
		local_irq_enable();
	wait_for_completion(&done);

	EXPECT(!set_cpus_allowed_ptr(current, cpumask_of(1)) &&
	       smp_processor_id() == 1);
	EXPECT(!set_cpus_allowed_ptr(current, cpu_possible_mask));
}

static void timed_sleeps(void)
{
	ktime_t before = ktime_get(), length = 3 * NSEC_PER_MSEC;

	set_current_state(TASK_UNINTERRUPTIBLE);
	EXPECT(!schedule_hrtimeout(&length, HRTIMER_MODE_REL) &&
	       ktime_get() >= before + length);
}

static ssize_t answer_show(struct kobject *object,
			   struct kobj_attribute *attribute, char *text)
{
	return sysfs_emit(text, "42\n");
}

static void kobjects(void)
{
	static struct kobj_attribute answer = __ATTR_RO(answer);
	struct kobject *object = kobject_create_and_add("library", kernel_kobj);
	struct kernfs_node *file;

	EXPECT(!sysfs_create_file(object, &answer.attr));
	file = sysfs_get_dirent(object->sd, "answer");
	EXPECT(file);
	sysfs_put(file);
	if (!bug)
		kobject_put(object);
}

static void debugfs(void)
{
	static u32 value;
	struct dentry *folder = debugfs_create_dir("library", NULL), *file;

	EXPECT(!IS_ERR(folder));
	debugfs_create_u32("value", 0600, folder, &value);
	file = debugfs_lookup("value", folder);
	EXPECT(!IS_ERR_OR_NULL(file));
	dput(file);
	debugfs_remove_recursive(folder);
	EXPECT(!debugfs_lookup("library", NULL));
}

static DECLARE_KFIFO_PTR(fifo, int);

static void use_fifo(long consumes)
{
	static DEFINE_SPINLOCK(lock);

	for (int i = 0, taken; i < 3; i++) {
		while (!(consumes ?
				 kfifo_out_spinlocked(&fifo, &taken, 1, &lock) :
				 kfifo_in_spinlocked(&fifo, &i, 1, &lock)))
			msleep(1);
		EXPECT(!consumes || taken == i);
	}
}

static void kfifos(void)
{
	EXPECT(!kfifo_alloc(&fifo, 2, GFP_KERNEL));
	in_threads(2, use_fifo);
	EXPECT(kfifo_is_empty(&fifo));
	kfifo_free(&fifo);
}

static struct percpu_ref users;
static DECLARE_COMPLETION(unused);
static int *used;

static void note_unused(struct percpu_ref *reference)
{
	complete(&unused);
}

static void use_or_end(long ends)
{
	if (ends) {
		percpu_ref_kill(&users);
		if (!bug)
			wait_for_completion(&unused);
		kfree(used);
	} else if (percpu_ref_tryget_live(&users)) {
		++*used;
		percpu_ref_put(&users);
	}
}

static void percpu_refs(void)
{
	used = kzalloc(sizeof(*used), GFP_KERNEL);
	EXPECT(!percpu_ref_init(&users, note_unused, 0, GFP_KERNEL));
	in_threads(2, use_or_end);
	rcu_barrier();
	EXPECT(percpu_ref_is_zero(&users));
	percpu_ref_exit(&users);
}

static void tracepoints(void)
{
	int step = 0;

	trace_library_step(++step);
	EXPECT(step == 1 && !trace_library_step_enabled());
}

static void pools(void)
{
	struct interval_tree_node range = { .start = 10, .last = 19 };
	struct rb_root_cached ranges = RB_ROOT_CACHED;
	mempool_t *reserve = mempool_create_kmalloc_pool(2, 64);
	struct gen_pool *addresses = gen_pool_create(4, NUMA_NO_NODE);
	struct sbitmap tags;

	mempool_free(mempool_alloc(reserve, GFP_NOIO), reserve);
	mempool_destroy(reserve);

	EXPECT(!gen_pool_add(addresses, 0x1000, 64, NUMA_NO_NODE));
	EXPECT(gen_pool_alloc(addresses, 64) == 0x1000 &&
	       !gen_pool_alloc(addresses, 16));
	gen_pool_free(addresses, 0x1000, 64);
	gen_pool_destroy(addresses);

	EXPECT(!sbitmap_init_node(&tags, 1, -1, GFP_KERNEL, NUMA_NO_NODE, false,
				  true));
	EXPECT(sbitmap_get(&tags) == 0 && sbitmap_get(&tags) < 0);
	sbitmap_free(&tags);

	interval_tree_insert(&range, &ranges);
	EXPECT(interval_tree_iter_first(&ranges, 19, 30) == &range &&
	       !interval_tree_iter_first(&ranges, 20, 30));
}

static int limit;

static int set_doubled(const char *text, const struct kernel_param *parameter)
{
	int error = param_set_int(text, parameter);

	limit *= 2;
	return error;
}
module_param_call(limit, set_doubled, param_get_int, &limit, 0);

static void parameters(void)
{
	EXPECT(limit == 64);
}

MODULE_OF_CASES(CASE(workers), CASE(other_cpus), CASE(timed_sleeps),
		CASE(kobjects), CASE(debugfs), CASE(kfifos), CASE(percpu_refs),
		CASE(tracepoints), CASE(pools), CASE(parameters));
