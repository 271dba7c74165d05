// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Runs one generated workload. */
#include <linux/kthread.h>
#include <linux/module.h>

#include "table.h"

static unsigned short
	steps[FUZZ_MOST_STEPS * sizeof(struct fuzz_step) / sizeof(short)];
static unsigned int words;
module_param_array(steps, ushort, &words, 0);
MODULE_PARM_DESC(steps,
		 "for each step: its task, its operation and its arguments");

void verbsim_announce_step(int position);

static struct completion ends[FUZZ_MOST_TASKS];
static unsigned int kernel_operations;

static const struct fuzz_step *const first_step =
	(const struct fuzz_step *)steps;

static const struct fuzz_step *end_of_steps(void)
{
	return first_step + words * sizeof(short) / sizeof(struct fuzz_step);
}

static void take_step(const struct fuzz_step *step)
{
	const struct fuzz_operation *operation =
		step->operation < kernel_operations ?
			&fuzz_kernel_operations[step->operation] :
			&fuzz_program_operations[step->operation -
						 kernel_operations];
	int values[FUZZ_MOST_ARGUMENTS] = {};

	verbsim_announce_step(step - first_step);
	for (int i = 0;
	     i < FUZZ_MOST_ARGUMENTS && operation->parameters[i].count; i++)
		values[i] = operation->parameters[i].values[step->arguments[i]];
	((void (*)(int, int, int, int, int))operation->function)(
		values[0], values[1], values[2], values[3], values[4]);
}

static void take_steps(unsigned long task)
{
	for (const struct fuzz_step *step = first_step; step < end_of_steps();
	     step++) {
		if (step->task == task)
			take_step(step);
	}
}

static int run_task(void *task)
{
	take_steps((unsigned long)task);
	kthread_complete_and_exit(&ends[(unsigned long)task], 0);
}

/* Linux makes the removal of a device wait for the programs that have it open, so those give way. */
static void wait_for_task(int task)
{
	for (int round = 0; round < FUZZ_MOST_STEPS / 2; round++) {
		if (wait_for_completion_timeout(&ends[task], 20 * HZ))
			return;
		fuzz_close_programs();
	}
	wait_for_completion(&ends[task]);
}

static int workload_init(void)
{
	struct task_struct *threads[FUZZ_MOST_TASKS] = {};
	bool uses_kernel = false;
	int error;

	while (fuzz_kernel_operations[kernel_operations].name)
		kernel_operations++;
	/* The threads are made first, so that they start together. */
	for (const struct fuzz_step *step = first_step; step < end_of_steps();
	     step++) {
		uses_kernel |= step->operation < kernel_operations;
		if (!threads[step->task]) {
			init_completion(&ends[step->task]);
			threads[step->task] = kthread_create(
				run_task, (void *)(unsigned long)step->task,
				"task%d", step->task);
		}
	}
	error = uses_kernel ? fuzz_start_kernel() : 0;
	for (int task = 0; task < FUZZ_MOST_TASKS; task++) {
		if (IS_ERR_OR_NULL(threads[task]))
			continue;
		error ? kthread_stop(threads[task]) :
			wake_up_process(threads[task]);
		if (!task && !error)
			wait_for_task(0);
	}
	for (int task = 1; task < FUZZ_MOST_TASKS && !error; task++) {
		if (!IS_ERR_OR_NULL(threads[task]))
			wait_for_task(task);
	}
	verbsim_announce_step(-1);
	fuzz_stop_programs();
	if (uses_kernel && !error)
		fuzz_stop_kernel();
	return error;
}

static void workload_exit(void)
{
}

module_init(workload_init);
module_exit(workload_exit);
MODULE_DESCRIPTION("Runs a workload that verbsim fuzz generated");
MODULE_LICENSE("Dual BSD/GPL");
