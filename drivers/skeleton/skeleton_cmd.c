// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The command queue, through which the driver talks to the firmware. */
#include "skeleton.h"

#define SKELETON_CMD_POLL (HZ / 10)
#define SKELETON_CMD_TIMEOUT (30 * HZ)

int skeleton_cmdq_init(struct skeleton_dev *dev)
{
	size_t size = SKELETON_CMDQ_SLOTS * sizeof(struct skeleton_cmd);
	struct skeleton_cmdq *cmdq = &dev->cmdq;

	sema_init(&cmdq->free, SKELETON_CMDQ_SLOTS);
	spin_lock_init(&cmdq->lock);
	init_waitqueue_head(&cmdq->wait);
	return skeleton_mem_alloc(dev, &cmdq->mem, size);
}

void skeleton_cmdq_cleanup(struct skeleton_dev *dev)
{
	WARN_ON(!bitmap_empty(dev->cmdq.busy, SKELETON_CMDQ_SLOTS));
	skeleton_mem_free(dev, &dev->cmdq.mem);
}

static unsigned int skeleton_get_slot(struct skeleton_cmdq *cmdq)
{
	unsigned int index;

	down(&cmdq->free);
	spin_lock(&cmdq->lock);
	index = find_first_zero_bit(cmdq->busy, SKELETON_CMDQ_SLOTS);
	__set_bit(index, cmdq->busy);
	spin_unlock(&cmdq->lock);
	return index;
}

static void skeleton_put_slot(struct skeleton_cmdq *cmdq, unsigned int index)
{
	spin_lock(&cmdq->lock);
	__clear_bit(index, cmdq->busy);
	spin_unlock(&cmdq->lock);
	up(&cmdq->free);
}

static bool skeleton_cmd_over(struct skeleton_dev *dev,
			      struct skeleton_cmd *slot)
{
	return READ_ONCE(slot->result) != SKELETON_RESULT_PENDING ||
	       skeleton_failed(dev);
}

/* Waits in short spells, so that a lost interrupt costs little. */
static void skeleton_cmd_wait(struct skeleton_dev *dev,
			      struct skeleton_cmd *slot)
{
	unsigned long deadline = jiffies + SKELETON_CMD_TIMEOUT;

	while (!wait_event_timeout(dev->cmdq.wait, skeleton_cmd_over(dev, slot),
				   SKELETON_CMD_POLL)) {
		skeleton_check_status(dev);
		/* Nothing less takes the slot back from the firmware. */
		if (time_after(jiffies, deadline))
			skeleton_fail(dev, "a command timed out");
	}

	/* Read the answer after its result. */
	dma_rmb();
}

/**
 * skeleton_cmd_run() - Run a command, and sleep until it has ended.
 * @dev: The device.
 * @cmd: The command, which its answer replaces.
 *
 * Return: 0, or a negative errno. After an error the device uses none of the
 * memory that the command would have given it.
 */
int skeleton_cmd_run(struct skeleton_dev *dev, struct skeleton_cmd *cmd)
{
	struct skeleton_cmd *slots = dev->cmdq.mem.cpu;
	unsigned int index;

	if (skeleton_failed(dev))
		return -EIO;

	index = skeleton_get_slot(&dev->cmdq);
	cmd->result = SKELETON_RESULT_PENDING;
	slots[index] = *cmd;
	writel(index, dev->regs + SKELETON_REG_CMD_DOORBELL);
	skeleton_cmd_wait(dev, &slots[index]);
	*cmd = slots[index];
	skeleton_put_slot(&dev->cmdq, index);

	switch (cmd->result) {
	case SKELETON_RESULT_OK:
		return 0;
	case SKELETON_RESULT_INVALID:
		return -EINVAL;
	case SKELETON_RESULT_NO_RESOURCES:
		return -ENOMEM;
	default:
		return -EIO;
	}
}

/*
 * For a command that makes the device let go of memory, where the caller may
 * not fail. If the firmware does not do that, stopping the device does.
 */
void skeleton_cmd_force(struct skeleton_dev *dev, struct skeleton_cmd *cmd)
{
	if (skeleton_cmd_run(dev, cmd))
		skeleton_fail(dev, "it does not release an object");
}

void skeleton_cmd_destroy(struct skeleton_dev *dev, u8 opcode, u32 object)
{
	struct skeleton_cmd cmd = {
		.opcode = opcode,
		.object = cpu_to_le32(object),
	};

	skeleton_cmd_force(dev, &cmd);
}
