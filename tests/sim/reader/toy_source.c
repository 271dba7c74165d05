// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The one driver of a tree that is read and never run. */
struct object {
	int unused;
};

struct toy {
	struct object first, second, idle;
	void (*stop)(struct toy *dev);
};

void mutex_lock(struct object *lock);
void mutex_unlock(struct object *lock);
void down_read(struct object *sem);
void up_read(struct object *sem);
void down_write(struct object *sem);
int down_write_trylock(struct object *sem);
void up_write(struct object *sem);
void complete(struct object *completion);
void wait_for_completion(struct object *completion);
struct object *alloc_workqueue(const char *name, int flags, int active);
void flush_workqueue(struct object *queue);

static struct object toy_config_sem;
static struct object *toy_wq;

static inline struct object *class_rwsem_write_constructor(struct object *sem)
{
	down_write(sem);
	return sem;
}

static inline void class_rwsem_write_destructor(struct object **sem)
{
	up_write(*sem);
}

#define write_guard(sem)                                                 \
	struct object *held                                              \
		__attribute__((cleanup(class_rwsem_write_destructor))) = \
			class_rwsem_write_constructor(sem)

void toy_init(int profiled)
{
	toy_wq = profiled ? alloc_workqueue("toy-events", 1, 0) :
			    alloc_workqueue("toy-events", 0, 0);
}

void toy_lookup(void)
{
	down_read(&toy_config_sem);
	up_read(&toy_config_sem);
}

void toy_event_work(void)
{
	toy_lookup();
}

void toy_stop(struct toy *dev)
{
	flush_workqueue(toy_wq);
}

static void stop_device(struct toy *dev)
{
	dev->stop(dev);
}

void toy_remove(struct toy *dev)
{
	write_guard(&toy_config_sem);

	stop_device(dev);
}

static void let_go(struct object *sem)
{
	up_write(sem);
}

void toy_remove_fixed(struct toy *dev)
{
	down_write(&toy_config_sem);
	let_go(&toy_config_sem);
	{
		write_guard(&toy_config_sem);
	}
	stop_device(dev);
}

void toy_remove_if_busy(struct toy *dev)
{
	if (!down_write_trylock(&toy_config_sem))
		stop_device(dev);
	else
		up_write(&toy_config_sem);
}

void toy_remove_if_idle(struct toy *dev)
{
	if (!down_write_trylock(&toy_config_sem))
		return;
	stop_device(dev);
	up_write(&toy_config_sem);
}

void toy_put(struct toy *dev)
{
	complete(&dev->idle);
}

void toy_drain(struct toy *dev)
{
	wait_for_completion(&dev->idle);
}

void toy_shut_down(struct toy *dev)
{
	toy_drain(dev);
}

void toy_lock_both(struct toy *dev)
{
	mutex_lock(&dev->first);
	mutex_lock(&dev->second);
	mutex_unlock(&dev->second);
	mutex_unlock(&dev->first);
}
