// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A region keeps its pages, whatever becomes of their addresses. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loop.h"

enum { PAGE = 4096, BYTES = 3 * PAGE, READ_WRITE = PROT_READ | PROT_WRITE };

static struct loop loop;
static struct ibv_mr *peer;

static char *map_at(void *address, int flags, int file, char fill)
{
	char *memory = mmap(address, BYTES, READ_WRITE, flags, file, 0);

	CHECK(memory != MAP_FAILED);
	return memset(memory, fill, BYTES);
}

static char *map_private(void *address, char fill)
{
	return map_at(address,
		      MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0),
		      -1, fill);
}

static struct ibv_mr *pin(void *memory)
{
	struct ibv_mr *region = ibv_reg_mr(loop.pd, memory, BYTES, ALL_ACCESS);

	CHECK(region);
	return region;
}

static bool holds(const char *memory, size_t bytes, char value)
{
	return memory[0] == value && !memcmp(memory, memory + 1, bytes - 1);
}

static void transfer(enum ibv_wr_opcode opcode, const struct ibv_mr *region)
{
	struct ibv_sge list = { (uintptr_t)peer->addr, BYTES, peer->lkey };
	struct ibv_send_wr request = {
		.sg_list = &list,
		.num_sge = 1,
		.opcode = opcode,
		.wr.rdma = { (uintptr_t)region->addr, region->rkey },
	};

	CHECK(complete(&loop, &request) == IBV_WC_SUCCESS);
}

static void device_writes(const struct ibv_mr *region, char value)
{
	memset(peer->addr, value, BYTES);
	transfer(IBV_WR_RDMA_WRITE, region);
}

static bool device_sees(const struct ibv_mr *region, char value)
{
	memset(peer->addr, ~value, BYTES);
	transfer(IBV_WR_RDMA_READ, region);
	return holds(peer->addr, BYTES, value);
}

/* The region's addresses hold other memory by now, which is full of 'n'. */
static void expect_parted(const struct ibv_mr *region)
{
	CHECK(device_sees(region, 'o'));
	device_writes(region, 'w');
	CHECK(holds(region->addr, BYTES, 'n') && device_sees(region, 'w'));
}

static void reuse(void)
{
	struct ibv_mr *old = pin(map_private(NULL, 'o')),
		      *twin = pin(old->addr), *fresh;

	CHECK(!syscall(SYS_munmap, old->addr, BYTES));
	fresh = pin(map_private(old->addr, 'n'));
	expect_parted(old);
	CHECK(device_sees(twin, 'w') && !ibv_dereg_mr(old));
	device_writes(fresh, 'f');
	CHECK(holds(fresh->addr, BYTES, 'f') && device_sees(twin, 'w'));
}

static void partly(void)
{
	char *memory = map_private(NULL, 'o');
	const struct ibv_mr *region = pin(memory);

	FAILS(munmap(memory + 1, PAGE), EINVAL);
	CHECK(mmap(memory, PAGE, READ_WRITE, MAP_FIXED | MAP_SHARED, 999, 0) ==
	      MAP_FAILED);
	CHECK(mmap(memory + PAGE, PAGE, READ_WRITE,
		   MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1,
		   0) != MAP_FAILED);
	device_writes(region, 'w');
	CHECK(holds(memory, PAGE, 'w') && holds(memory + PAGE, PAGE, 0));
	CHECK(holds(memory + BYTES - PAGE, PAGE, 'w'));
	CHECK(device_sees(region, 'w'));
}

static void advice(void)
{
	const struct ibv_mr *region = pin(map_private(NULL, 'o'));

	CHECK(!madvise(region->addr, BYTES, MADV_DONTNEED));
	CHECK(holds(region->addr, BYTES, 0));
	memset(region->addr, 'n', BYTES);
	expect_parted(region);
}

static void heap(void)
{
	const struct ibv_mr *region;

	/* malloc() must not move the break meanwhile. */
	free(calloc(1, 65536));
	sbrk(-(intptr_t)sbrk(0) & (PAGE - 1));
	region = pin(memset(sbrk(BYTES), 'o', BYTES));
	sbrk(-BYTES);
	CHECK(memset(sbrk(BYTES), 'n', BYTES) == region->addr);
	expect_parted(region);
}

static void protection(void)
{
	const int file = memfd_create("pins", 0);

	CHECK(!ftruncate(file, BYTES));
	for (int shared = 0; shared < 2; shared++) {
		char *memory = map_at(NULL, shared ? MAP_SHARED : MAP_PRIVATE,
				      file, 0);
		const struct ibv_mr *region = pin(memory);

		CHECK(!mprotect(memory, BYTES, PROT_NONE));
		device_writes(region, 'w');
		CHECK(!mprotect(memory, BYTES, READ_WRITE));
		CHECK(holds(memory, BYTES, 'w'));
		memset(memory, 'n', BYTES);
		CHECK(device_sees(region, 'n'));
	}
}

static void growth(void)
{
	char *memory = map_private(NULL, 'o');
	const struct ibv_mr *region = pin(memory);

	for (size_t bytes = BYTES; bytes < 64 << 20; bytes *= 4) {
		const char value = (char)(bytes % 127);

		memory = mremap(memory, bytes, 4 * bytes, MREMAP_MAYMOVE);
		CHECK(memory != MAP_FAILED);
		device_writes(region, value);
		CHECK(holds(memory, BYTES, value));
	}
	CHECK(memory != region->addr);
}

static void segment(void)
{
	const int id = shmget(IPC_PRIVATE, BYTES, 0600);
	char *first = shmat(id, NULL, 0);
	const struct ibv_mr *region;

	CHECK(!shmctl(id, IPC_RMID, NULL));
	region = pin(memset(first, 'o', BYTES));
	CHECK(!shmdt(first));
	map_private(first, 'n');
	expect_parted(region);
	CHECK(holds(shmat(id, NULL, 0), BYTES, 'w'));
}

static void forked(void)
{
	const struct ibv_mr *region = pin(map_private(NULL, 'o'));
	int gate[2], status;
	char byte;

	CHECK(!pipe(gate));
	if (!fork()) {
		CHECK(read(gate[0], &byte, 1) == 1);
		FAILS(write(loop.context->cmd_fd, region->addr, 16), EACCES);
		_exit(!holds(region->addr, BYTES, 'o'));
	}
	device_writes(region, 'w');
	CHECK(write(gate[1], "", 1) == 1 && wait(&status) > 0 && !status);
	CHECK(holds(region->addr, BYTES, 'w'));
}

/* A child registers a region through the shared file, and ends. */
static void orphan(void)
{
	struct ibv_mr *region =
		(void *)map_at(NULL, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int status;

	for (int execs = 0; execs < 2; execs++) {
		if (!fork()) {
			*region = *pin(map_private(NULL, 'o'));
			if (execs)
				execlp("true", "true", NULL);
			_exit(0);
		}
		CHECK(wait(&status) > 0 && !status);
		CHECK(device_sees(region, 'o'));
		device_writes(region, 'w');
		CHECK(device_sees(region, 'w'));
	}
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "reuse", reuse },	      { "partly", partly },
		{ "advice", advice },	      { "heap", heap },
		{ "protection", protection }, { "growth", growth },
		{ "segment", segment },	      { "forked", forked },
		{ "orphan", orphan },	      { 0 },
	};

	loop = open_loop(open_first_device());
	peer = pin(map_private(NULL, 0));
	return run_case(cases, argc, argv);
}
