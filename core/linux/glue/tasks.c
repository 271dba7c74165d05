// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Each of the simulated kernel's tasks gets a task_struct of the tree's when something first asks for one. */
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/rcuwait.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/sched/wake_q.h>

#include "glue.h"

SIMULATED(struct sim_task *, get_current, void);
SIMULATED(struct sim_task *, get_task_struct, struct sim_task *);
SIMULATED(void, put_task_struct, struct sim_task *);
SIMULATED(bool, task_is_running, struct sim_task *);
SIMULATED(int, wake_up_state, struct sim_task *, unsigned int);
SIMULATED(int, signal_pending_state, unsigned int, struct sim_task *);
SIMULATED(int, send_sig, int, struct sim_task *, int);
SIMULATED(void, flush_signals, struct sim_task *);
SIMULATED(struct sim_task *, kthread_create, int (*)(void *), void *,
	  const char *, ...);
SIMULATED(void, kthread_bind, struct sim_task *, unsigned int);
SIMULATED(void *, kthread_data, struct sim_task *);
SIMULATED(int, kthread_stop, struct sim_task *);
SIMULATED(int, kthread_stop_put, struct sim_task *);
SIMULATED(int, kthread_park, struct sim_task *);
SIMULATED(void, kthread_unpark, struct sim_task *);
void verbsim_set_affinity(struct sim_task *task, int cpu);
void verbsim_extend_task(struct sim_task *task, void *extension,
			 void (*end)(void *extension));

/* The address space of the task that loads modules. */
extern struct mm_struct *insmod_mm;

struct task {
	struct sim_task *simulated;
	int interrupts_disabled;
	union {
		struct pid pid;
		char with_one_number[sizeof(struct pid) + sizeof(struct upid)];
	};
	/* It stops short of `thread`, the processor's registers, which is most of it. */
	struct task_struct linux_task;
};

static struct task *task_of(const struct task_struct *task)
{
	return (struct task *)((char *)task -
			       offsetof(struct task, linux_task));
}

struct sim_task *sim_task_of(const struct task_struct *task)
{
	return task_of(task)->simulated;
}

/* TCP leaves a sender the rest of a page, for its next message. */
static void end_task(void *whole)
{
	struct page *page = ((struct task *)whole)->linux_task.task_frag.page;

	if (page)
		put_page(page);
}

static struct task_struct *extend(struct sim_task *simulated)
{
	struct task *whole =
		verbsim_allocate(offsetof(struct task, linux_task.thread));
	struct task_struct *task = &whole->linux_task;

	whole->simulated = simulated;
	__builtin_memcpy(task, &init_task,
			 offsetof(struct task_struct, thread));
	__builtin_memcpy(task->comm, simulated->comm, sizeof(simulated->comm));
	task->flags = simulated->flags;
	task->pid = simulated->pid;
	task->tgid = simulated->tgid;
	task->group_leader = task;
	if (!(task->flags & PF_KTHREAD))
		task->mm = insmod_mm;
	task->cpus_ptr = &task->cpus_mask;
	spin_lock_init(&task->alloc_lock);
	raw_spin_lock_init(&task->pi_lock);
	verbsim_extend_task(simulated, whole, end_task);
	return task;
}

struct task_struct *current_if_any(void)
{
	struct task *whole = verbsim_current_extension();

	return whole ? &whole->linux_task : NULL;
}

struct task_struct *verbsim_current(void)
{
	struct sim_task *simulated = sim_get_current();

	return current_if_any() ?: extend(simulated);
}

void update_current_identity(void)
{
	struct task_struct *task = current;
	struct task *whole = task_of(task);

	__builtin_memcpy(task->comm, whole->simulated->comm,
			 sizeof(task->comm));
	task->pid = whole->simulated->pid;
	task->tgid = whole->simulated->tgid;
	whole->pid.numbers[0] = (struct upid){ task->pid, &init_pid_ns };
	task->thread_pid = &whole->pid;
}

int *interrupt_disable_count(void)
{
	return &task_of(current)->interrupts_disabled;
}

struct task_struct *verbsim_get_task(struct task_struct *task)
{
	sim_get_task_struct(sim_task_of(task));
	return task;
}

void verbsim_put_task(struct task_struct *task)
{
	sim_put_task_struct(sim_task_of(task));
}

char *__get_task_comm(char *to, size_t size, struct task_struct *task)
{
	strscpy_pad(to, task->comm, size);
	return to;
}

bool verbsim_task_is_running(const struct task_struct *task)
{
	return sim_task_is_running(sim_task_of(task));
}

int wake_up_state(struct task_struct *task, unsigned int state)
{
	return sim_wake_up_state(sim_task_of(task), state);
}
ALIAS(try_to_wake_up, wake_up_state);

int wake_up_process(struct task_struct *task)
{
	return wake_up_state(task, TASK_NORMAL);
}

int default_wake_function(struct wait_queue_entry *entry, unsigned int mode,
			  int flags, void *key)
{
	return wake_up_state(entry->private, mode);
}

/* A task may be woken as soon as it is on a wake queue, so the queue stays empty. */
void wake_q_add(struct wake_q_head *queue, struct task_struct *task)
{
	wake_up_process(task);
}
CONSTANT(wake_up_q, 0);

int rcuwait_wake_up(struct rcuwait *wait)
{
	struct task_struct *task;
	int woken;

	rcu_read_lock();
	smp_mb();
	task = rcu_dereference(wait->task);
	woken = task && wake_up_process(task);
	rcu_read_unlock();
	return woken;
}

static __used void leave_rcuwait(struct rcuwait *wait)
{
	rcu_assign_pointer(wait->task, NULL);
	__set_current_state(TASK_RUNNING);
}
ALIAS(finish_rcuwait, leave_rcuwait);

FORWARD(__cond_resched, cond_resched);
FORWARD(io_schedule, schedule);
FORWARD(io_schedule_timeout, schedule_timeout);

int __cond_resched_lock(spinlock_t *lock)
{
	spin_unlock(lock);
	cond_resched();
	spin_lock(lock);
	return 1;
}

int verbsim_signal_pending(unsigned int state, const struct task_struct *task)
{
	return sim_signal_pending_state(state, sim_task_of(task));
}

int send_sig(int signal, struct task_struct *task, int from_kernel)
{
	return sim_send_sig(signal, sim_task_of(task), from_kernel);
}

void flush_signals(struct task_struct *task)
{
	sim_flush_signals(sim_task_of(task));
}

void kernel_sigaction(int signal, __sighandler_t action)
{
	SIMULATED(void, allow_signal, int);
	SIMULATED(void, allow_kernel_signal, int);
	SIMULATED(void, disallow_signal, int);

	(action == SIG_IGN	      ? sim_disallow_signal :
	 action == SIG_KTHREAD_KERNEL ? sim_allow_kernel_signal :
					sim_allow_signal)(signal);
}

struct task_struct *kthread_create_on_node(int (*function)(void *data),
					   void *data, int node,
					   const char *format, ...)
{
	struct sim_task *simulated;
	va_list arguments;
	char name[32];

	va_start(arguments, format);
	vscnprintf(name, sizeof(name), format, arguments);
	va_end(arguments);
	simulated = sim_kthread_create(function, data, "%s", name);
	return IS_ERR(simulated) ? ERR_CAST(simulated) : extend(simulated);
}

void kthread_bind(struct task_struct *task, unsigned int cpu)
{
	sim_kthread_bind(sim_task_of(task), cpu);
}

struct task_struct *kthread_create_on_cpu(int (*function)(void *data),
					  void *data, unsigned int cpu,
					  const char *format)
{
	struct task_struct *task = kthread_create_on_node(
		function, data, NUMA_NO_NODE, format, cpu);

	if (!IS_ERR(task))
		kthread_bind(task, cpu);
	return task;
}

int set_cpus_allowed_ptr(struct task_struct *task, const struct cpumask *mask)
{
	struct cpumask allowed;

	if (!cpumask_and(&allowed, mask, cpu_online_mask))
		return -EINVAL;
	task->cpus_mask = allowed;
	task->nr_cpus_allowed = cpumask_weight(&allowed);
	verbsim_set_affinity(
		sim_task_of(task),
		task->nr_cpus_allowed == 1 ? cpumask_first(&allowed) : -1);
	return 0;
}

void *kthread_data(struct task_struct *task)
{
	return sim_kthread_data(sim_task_of(task));
}

int kthread_stop(struct task_struct *task)
{
	return sim_kthread_stop(sim_task_of(task));
}

int kthread_stop_put(struct task_struct *task)
{
	return sim_kthread_stop_put(sim_task_of(task));
}

int kthread_park(struct task_struct *task)
{
	return sim_kthread_park(sim_task_of(task));
}

void kthread_unpark(struct task_struct *task)
{
	sim_kthread_unpark(sim_task_of(task));
}

bool kthread_should_stop_or_park(void)
{
	return current->flags & PF_KTHREAD &&
	       (kthread_should_stop() || kthread_should_park());
}

/* Priorities mean nothing to a scheduler that tries every order. */
CONSTANT(set_user_nice, 0);
CONSTANT(sched_set_fifo, 0);
CONSTANT(sched_set_fifo_low, 0);
CONSTANT(sched_set_normal, 0);
CONSTANT(kick_process, 0);
