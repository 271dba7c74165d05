// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Simulated files must behave as Linux's do. */
#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/netlink.h>
#include <poll.h>
#include <rdma/rdma_cma.h>
#include <rdma/rdma_netlink.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loop.h"

/* Asks all three ways, which must agree. */
static bool is_readable(int descriptor, int limit_ms)
{
	struct pollfd polled = { descriptor, POLLIN };
	struct epoll_event event = { EPOLLIN };
	const int set = epoll_create1(0), ready = poll(&polled, 1, limit_ms);
	struct timeval now = { 0 };
	fd_set readers;

	FD_ZERO(&readers);
	FD_SET(descriptor, &readers);
	CHECK(select(descriptor + 1, &readers, NULL, NULL, &now) == ready);
	CHECK(!epoll_ctl(set, EPOLL_CTL_ADD, descriptor, &event));
	CHECK(epoll_wait(set, &event, 1, 0) == ready);
	close(set);
	return ready;
}

static void readiness(void)
{
	const struct loop loop = open_loop(open_first_device());
	const int events = loop.channel->fd;

	CHECK(fcntl(events, F_GETFD) == FD_CLOEXEC);
	CHECK(!fcntl(events, F_SETFL, O_NONBLOCK));
	CHECK(!is_readable(events, 0));
	FAILS(take_event(&loop), EAGAIN);
	raise_event(&loop);
	CHECK(is_readable(events, 5000));
	CHECK(!take_event(&loop));
	CHECK(!is_readable(events, 0));

	/* A call on another file takes the event away. */
	raise_event(&loop);
	CHECK(is_readable(events, 5000));
	CHECK(!ibv_destroy_qp(loop.qp) && !ibv_destroy_cq(loop.cq));
	CHECK(!is_readable(events, 0));
}

static void edges(void)
{
	const struct loop loop = open_loop(open_first_device());
	struct epoll_event event = { EPOLLIN | EPOLLET };
	const int set = epoll_create1(0);

	CHECK(!epoll_ctl(set, EPOLL_CTL_ADD, loop.channel->fd, &event));
	for (int unread = 0; unread < 3; unread++) {
		raise_event(&loop);
		CHECK(epoll_wait(set, &event, 1, 5000) == 1);
		CHECK(epoll_wait(set, &event, 1, 0) == 0);
	}
	for (int unread = 3; unread > 0; unread--)
		CHECK(!take_event(&loop));
	CHECK(!is_readable(loop.channel->fd, 0));
}

static struct loop shared;
static sigjmp_buf escape;

static void do_nothing(int signal)
{
	(void)signal;
}

static void raise_shared_event(int signal)
{
	(void)signal;
	raise_event(&shared);
}

static void leave(int signal)
{
	siglongjmp(escape, signal);
}

static void set_alarm(void (*handler)(int), int flags, bool repeats)
{
	const struct sigaction action = { .sa_handler = handler,
					  .sa_flags = flags };
	const struct itimerval soon = { { 0, repeats ? 20000 : 0 },
					{ 0, 20000 } };

	sigaction(SIGALRM, &action, NULL);
	setitimer(ITIMER_REAL, &soon, NULL);
}

static void signals(void)
{
	struct rdma_event_channel *channel = rdma_create_event_channel();
	struct rdma_cm_event *event;

	shared = open_loop(open_first_device());
	set_alarm(do_nothing, 0, true);
	FAILS(take_event(&shared), EINTR);
	FAILS(rdma_get_cm_event(channel, &event), EINTR);

	set_alarm(raise_shared_event, SA_RESTART, false);
	CHECK(!take_event(&shared));

	/* A read that was left by a jump takes no later event. */
	if (!sigsetjmp(escape, 1)) {
		set_alarm(leave, SA_RESTART, false);
		take_event(&shared);
		CHECK(!"left by the handler");
	}
	raise_event(&shared);
	CHECK(!take_event(&shared));
}

/* The filter's calls give no EINTR, and those that sleep still do. */
static void storm(void)
{
	const struct sigaction action = { .sa_handler = do_nothing };
	const struct itimerval often = { { 0, 200 }, { 0, 200 } };
	struct sigaction seen;
	struct stat status;
	int ends[2];

	CHECK(!sigaction(SIGALRM, &action, NULL) &&
	      !sigaction(SIGALRM, NULL, &seen));
	CHECK(seen.sa_handler == do_nothing && !(seen.sa_flags & SA_RESTART));
	CHECK(!pipe(ends) && !setitimer(ITIMER_REAL, &often, NULL));
	for (int round = 0; round < 2000; round++)
		CHECK(!stat("/", &status));
	FAILS(read(ends[0], &status, 1), EINTR);
}

static void *wait_for_cq(void *unused)
{
	take_event(&shared);
	return unused;
}

static void *wait_for_cm(void *channel)
{
	struct rdma_cm_event *event;

	rdma_get_cm_event(channel, &event);
	return NULL;
}

static void cancel(void)
{
	void *(*const bodies[])(void *) = { wait_for_cq, wait_for_cm };
	struct rdma_event_channel *channel = rdma_create_event_channel();
	pthread_t thread;
	void *result;

	shared = open_loop(open_first_device());
	for (int index = 0; index < 2; index++) {
		pthread_create(&thread, NULL, bodies[index], channel);
		usleep(20000);
		pthread_cancel(thread);
		CHECK(!pthread_join(thread, &result));
		CHECK(result == PTHREAD_CANCELED);
	}
	raise_event(&shared);
	CHECK(!take_event(&shared));
}

static void *raise_and_take(void *context)
{
	const struct loop loop = open_loop(context);

	for (int round = 0; round < 100; round++) {
		raise_event(&loop);
		CHECK(!take_event(&loop));
	}
	return NULL;
}

static void threads(void)
{
	struct ibv_context *context = open_first_device();
	pthread_t all[4];

	for (int index = 0; index < 4; index++)
		pthread_create(&all[index], NULL, raise_and_take, context);
	for (int index = 0; index < 4; index++)
		pthread_join(all[index], NULL);
}

static void expect_success(pid_t child)
{
	int status;

	CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void read_event_from(int descriptor)
{
	uint64_t event;

	CHECK(read(descriptor, &event, sizeof(event)) == sizeof(event));
}

static void inherited(void)
{
	read_event_from(STDIN_FILENO);
}

static int pass_through_socket(int descriptor)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = "";
	char byte = 0;
	struct iovec piece = { &byte, 1 };
	struct msghdr message = {
		NULL, 0, &piece, 1, control, sizeof(control)
	};
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);
	int ends[2];

	*header = (struct cmsghdr){ CMSG_LEN(sizeof(int)), SOL_SOCKET,
				    SCM_RIGHTS };
	memcpy(CMSG_DATA(header), &descriptor, sizeof(int));
	CHECK(!socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
	CHECK(sendmsg(ends[0], &message, 0) == 1);
	CHECK(recvmsg(ends[1], &message, 0) == 1);
	memcpy(&descriptor, CMSG_DATA(header), sizeof(int));
	return descriptor;
}

static void copies(void)
{
	const struct loop loop = open_loop(open_first_device());
	const int events = fcntl(dup(loop.channel->fd), F_DUPFD, 100);
	pid_t child;

	CHECK(!close(loop.channel->fd));
	raise_event(&loop);
	read_event_from(events);
	raise_event(&loop);
	read_event_from(pass_through_socket(events));

	if (!(child = fork())) {
		read_event_from(events);
		exit(0);
	}
	raise_event(&loop);
	expect_success(child);

	if (!(child = vfork())) {
		dup2(events, STDIN_FILENO);
		close(events);
		execl("/proc/self/exe", "files", "inherited", NULL);
		_exit(1);
	}
	raise_event(&loop);
	expect_success(child);
	raise_event(&loop);
	read_event_from(events);
}

/* The library's own descriptors are neither in the way nor needed. */
static void numbers(void)
{
	const int lowest = dup(0);
	char byte;

	close(lowest);
	CHECK(open("/dev/infiniband/uverbs0", O_RDWR) == lowest);
	CHECK(fcntl(lowest, F_GETFD) == 0);
	closefrom(lowest);
	CHECK(open("/dev/zero", O_RDONLY) == lowest);
	CHECK(read(lowest, &byte, 1) == 1);
	shared = open_loop(open_first_device());
	raise_event(&shared);
}

static int bind_port(struct rdma_event_channel *channel)
{
	struct sockaddr_in address = { AF_INET, htons(7000) };
	struct rdma_cm_id *id;

	CHECK(!rdma_create_id(channel, &id, NULL, RDMA_PS_TCP));
	return rdma_bind_addr(id, (struct sockaddr *)&address);
}

/* The port is free as soon as close() has returned, or the owner is dead. */
static void release(void)
{
	for (int round = 0; round < 20; round++) {
		struct rdma_event_channel *owner = rdma_create_event_channel();
		struct rdma_event_channel *other = rdma_create_event_channel();
		pid_t child;

		CHECK(!bind_port(owner));
		FAILS(bind_port(other), EADDRNOTAVAIL);
		close(owner->fd);
		CHECK(!bind_port(other));
		if (!(child = fork()))
			pause();
		close(other->fd);
		FAILS(bind_port(rdma_create_event_channel()), EADDRNOTAVAIL);
		kill(child, SIGKILL);
		waitpid(child, NULL, 0);
	}
}

static void pointers(void)
{
	const struct loop loop = open_loop(open_first_device());
	const size_t page = 4096;
	char *pages = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *closed = pages + 2 * page;
	const int file = loop.context->cmd_fd;

	mprotect(pages + page, page, PROT_READ);
	mprotect(closed, page, PROT_NONE);
	FAILS(write(file, closed, 32), EFAULT);
	FAILS(ioctl(file, 0, closed), ENOTTY);
	FAILS(send(file, pages, 1, 0), ENOTSOCK);
	CHECK(mmap(NULL, page, PROT_READ, MAP_SHARED, file, 1L << 40) ==
		      MAP_FAILED &&
	      errno == EINVAL);
	CHECK(ibv_reg_mr(loop.pd, pages, page, ALL_ACCESS));
	CHECK(!ibv_reg_mr(loop.pd, pages, page + 1, ALL_ACCESS) &&
	      errno == EFAULT);
	CHECK(ibv_reg_mr(loop.pd, pages, 2 * page, 0));
	CHECK(!ibv_reg_mr(loop.pd, pages, 3 * page, 0) && errno == EFAULT);
	CHECK(!ibv_reg_mr(loop.pd, pages, 1UL << 43, 0));
}

/* A region crosses the 16 MiB at which the simulator's view of it breaks. */
static void transfer(void)
{
	const struct loop loop = open_loop(open_first_device());
	const size_t window = 16 << 20, bytes = 20001;
	char *room = mmap(NULL, 3 * window, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *to = room + 2 * window - (uintptr_t)room % window - bytes / 2;
	struct ibv_mr *source = ibv_reg_mr(loop.pd, room, bytes, 0);
	struct ibv_mr *target = ibv_reg_mr(loop.pd, to, bytes, ALL_ACCESS);
	struct ibv_sge list = { (uintptr_t)room, bytes, source->lkey };
	struct ibv_send_wr request = {
		.sg_list = &list,
		.num_sge = 1,
		.opcode = IBV_WR_RDMA_WRITE,
		.wr.rdma = { (uintptr_t)to, target->rkey },
	};

	for (size_t index = 0; index < bytes; index++)
		room[index] = (char)(index % 251 + 1);
	CHECK(complete(&loop, &request) == IBV_WC_SUCCESS);
	CHECK(!memcmp(room, to, bytes) && !to[-1] && !to[bytes]);
	request.wr.rdma.remote_addr++;
	CHECK(complete(&loop, &request) != IBV_WC_SUCCESS);
	CHECK(!to[bytes]);
}

static void paths(void)
{
	const char *type = "/sys/class/infiniband/roce0/node_type";
	struct dirent **entries;
	struct stat status;
	char text[64];
	glob_t found;
	FILE *file;

	CHECK(!stat("/dev/infiniband/../infiniband//uverbs0", &status));
	CHECK(S_ISCHR(status.st_mode) && status.st_rdev == makedev(231, 192));
	CHECK(!fstat(open("/dev/infiniband/rdma_cm", O_RDWR), &status));
	CHECK(S_ISCHR(status.st_mode) && major(status.st_rdev) == 10);
	FAILS(access("/dev/infiniband/uverbs1", F_OK), ENOENT);
	FAILS(open("/dev/infiniband/uverbs0/", O_RDWR), ENOTDIR);
	CHECK((file = fopen(type, "r")) && fgets(text, sizeof(text), file));
	CHECK(!strcmp(text, "1: CA\n"));
	CHECK(!strcmp(realpath(type, NULL), type));
	CHECK(scandir("/sys/class/infiniband", &entries, NULL, alphasort) == 3);
	CHECK(!strcmp(entries[2]->d_name, "roce0"));
	CHECK(!glob("/sys/class/infiniband/*/node_t*", 0, NULL, &found));
	CHECK(found.gl_pathc == 1 && !strcmp(found.gl_pathv[0], type));
	CHECK(!chdir("/sys/class") && !chdir("infiniband/roce0"));
	CHECK(!access("ports/1/state", R_OK));
}

static void pieces(void)
{
	const int netlink =
		socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK, NETLINK_RDMA);
	const int state =
		open("/sys/class/infiniband/roce0/ports/1/state", O_RDONLY);
	struct nlmsghdr header = {
		.nlmsg_len = sizeof(header),
		.nlmsg_type =
			RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_SYS_GET),
		.nlmsg_flags = NLM_F_REQUEST,
	};
	char rest[200] = "";
	const struct iovec request[] = { { &header, 4 },
					 { &header.nlmsg_type, 12 } };
	const struct iovec reply[] = { { &header, 4 }, { rest, sizeof(rest) } };

	CHECK(writev(netlink, request, 2) == sizeof(header));
	CHECK(readv(netlink, reply, 2) > 4 && header.nlmsg_len > 16);
	CHECK(readv(state, reply, 2) == 10 && !memcmp(rest, "CTIVE", 5));
	FAILS(shutdown(netlink, SHUT_RD), EOPNOTSUPP);
	FAILS(shutdown(state, SHUT_RD), ENOTSOCK);
}

static int option_of(int socket, int level, int option)
{
	int value[2] = { -1, -1 };
	socklen_t bytes = sizeof(value);

	CHECK(!getsockopt(socket, level, option, value, &bytes));
	CHECK(bytes == sizeof(int) && value[1] == -1);
	return value[0];
}

static int set_option(int socket, int level, int option, int value)
{
	return setsockopt(socket, level, option, &value, sizeof(value));
}

static void check_timeout(int netlink, int option)
{
	struct timeval time = { 0, 1000000 };
	socklen_t bytes = sizeof(time);

	FAILS(set_option(netlink, SOL_SOCKET, option, 1), EINVAL);
	FAILS(setsockopt(netlink, SOL_SOCKET, option, &time, bytes), EDOM);
	CHECK(!getsockopt(netlink, SOL_SOCKET, option, &time, &bytes));
	CHECK(!time.tv_sec && !time.tv_usec);
	/* It is rounded up to ticks of 4 ms. */
	time.tv_usec = 4001;
	CHECK(!setsockopt(netlink, SOL_SOCKET, option, &time, bytes));
	CHECK(!getsockopt(netlink, SOL_SOCKET, option, &time, &bytes));
	CHECK(!time.tv_sec && time.tv_usec == 8000);
}

static void options(void)
{
	const int netlink = socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA);
	const int switches[][2] = { { SOL_SOCKET, SO_REUSEADDR },
				    { SOL_SOCKET, SO_BROADCAST },
				    { SOL_SOCKET, SO_KEEPALIVE },
				    { SOL_SOCKET, SO_DONTROUTE },
				    { SOL_NETLINK, NETLINK_CAP_ACK },
				    { SOL_NETLINK, NETLINK_EXT_ACK } };
	socklen_t bytes = 1;
	char byte;

	CHECK(option_of(netlink, SOL_SOCKET, SO_TYPE) == SOCK_RAW);
	CHECK(option_of(netlink, SOL_SOCKET, SO_DOMAIN) == AF_NETLINK);
	CHECK(option_of(netlink, SOL_SOCKET, SO_PROTOCOL) == NETLINK_RDMA);
	CHECK(!option_of(netlink, SOL_SOCKET, SO_ERROR));
	CHECK(!set_option(netlink, SOL_SOCKET, SO_SNDBUF, 1));
	CHECK(option_of(netlink, SOL_SOCKET, SO_SNDBUF) == 4608);
	CHECK(!set_option(netlink, SOL_SOCKET, SO_RCVBUF, 5000));
	CHECK(option_of(netlink, SOL_SOCKET, SO_RCVBUF) == 10000);
	for (size_t i = 0; i < sizeof(switches) / sizeof(*switches); i++) {
		CHECK(!option_of(netlink, switches[i][0], switches[i][1]));
		CHECK(!set_option(netlink, switches[i][0], switches[i][1], 7));
		CHECK(option_of(netlink, switches[i][0], switches[i][1]) == 1);
	}
	FAILS(getsockopt(netlink, SOL_NETLINK, NETLINK_CAP_ACK, &byte, &bytes),
	      EINVAL);
	FAILS(set_option(netlink, SOL_NETLINK, 99, 1), ENOPROTOOPT);
	FAILS(set_option(netlink, SOL_NETLINK, NETLINK_ADD_MEMBERSHIP, 33),
	      EINVAL);
	CHECK(!set_option(netlink, SOL_NETLINK, NETLINK_ADD_MEMBERSHIP, 3));
	CHECK(option_of(netlink, SOL_NETLINK, NETLINK_LIST_MEMBERSHIPS) == 4);
	check_timeout(netlink, SO_SNDTIMEO);
	check_timeout(netlink, SO_RCVTIMEO);
	FAILS(recv(netlink, &byte, 1, 0), EAGAIN);
}

static void *outlive(void *main_thread)
{
	struct loop loop;

	CHECK(!pthread_join((pthread_t)main_thread, NULL));
	usleep(20000);
	loop = open_loop(shared.context);
	raise_event(&loop);
	CHECK(!take_event(&loop));
	exit(0);
}

static void survivor(void)
{
	pthread_t thread;

	shared.context = open_first_device();
	CHECK(!pthread_create(&thread, NULL, outlive, (void *)pthread_self()));
	pthread_exit(NULL);
}

/* Each of these fails, and so does the program. */
static void mistakes(void)
{
	const struct loop loop = open_loop(open_first_device());
	struct ibv_qp_init_attr init = { .send_cq = loop.cq,
					 .recv_cq = loop.cq,
					 .cap = { 1, 1, 1, 1, 1024 },
					 .qp_type = IBV_QPT_RC };
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = 1 };
	struct ibv_mr *region = ibv_reg_mr(loop.pd, &attr, 8, ALL_ACCESS);
	struct ibv_sge list = { (uintptr_t)&attr, 9, region->lkey };
	struct ibv_send_wr request = { .wr_id = 7,
				       .sg_list = &list,
				       .num_sge = 1,
				       .opcode = IBV_WR_RDMA_WRITE };

	CHECK(!ibv_create_qp(loop.pd, &init));
	init.cap.max_inline_data = 0;
	CHECK(ibv_modify_qp(ibv_create_qp(loop.pd, &init), &attr,
			    IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX));
	CHECK(!ibv_reg_mr(loop.pd, &attr, 8, IBV_ACCESS_REMOTE_WRITE));
	CHECK(complete(&loop, &request) != IBV_WC_SUCCESS);
	exit(3);
}

static void undumpable(void)
{
	prctl(PR_SET_DUMPABLE, 0);
	FAILS(socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA), EPERM);
	FAILS(connect(socket(AF_INET, SOCK_DGRAM, 0),
		      (void *)&(struct sockaddr_in){
			      AF_INET, 9, { htonl(INADDR_LOOPBACK) } },
		      sizeof(struct sockaddr_in)),
	      EPERM);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "readiness", readiness },
		{ "signals", signals },
		{ "storm", storm },
		{ "cancel", cancel },
		{ "threads", threads },
		{ "copies", copies },
		{ "inherited", inherited },
		{ "numbers", numbers },
		{ "release", release },
		{ "pointers", pointers },
		{ "transfer", transfer },
		{ "paths", paths },
		{ "pieces", pieces },
		{ "edges", edges },
		{ "survivor", survivor },
		{ "undumpable", undumpable },
		{ "mistakes", mistakes },
		{ "options", options },
		{ 0 },
	};

	return run_case(cases, argc, argv);
}
