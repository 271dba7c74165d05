// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The requests that wait for the daemon's answer.
//
// In Linux a request starts with two references and only one is ever dropped, so it stays on the list for good, with
// a pointer into the stack of whoever asked. Under `iwpm-request-leak` it has one, and owns its buffer.
#include <fmt/core.h>

#include "core/abi/printk.h"
#include "core/abi/slab.h"
#include "core/base/finding.hpp"
#include "core/base/text.hpp"
#include "core/check/memory.hpp"
#include "core/check/report.hpp"
#include "core/kernel/task.hpp"
#include "core/rdma/iwpm/internal.hpp"

namespace verbsim::rdma::iwpm {
namespace {

constexpr int timeout_seconds = 10;
constexpr const char* leak_advice = "This is a defect of Linux's port mapper. `--fix iwpm-request-leak` repairs it.";

struct Pending {
    /// Guards the list, which has the newest first.
    kernel::NamedSpinlock lock{"iwpm_nlmsg_req_lock"};
    Request* first = nullptr;
};

[[gnu::noinline]] void iwpm_free_nlmsg_request(kref* references) {
    auto* request = reinterpret_cast<Request*>(references);
    Pending& pending = arena::part<Pending>();
    {
        const kernel::SpinlockIrqsaveGuard locked(pending.lock);
        Request** link = &pending.first;
        while (*link != nullptr && *link != request) {
            link = &(*link)->next;
        }
        if (*link != nullptr) {
            *link = request->next;
        }
    }
    kfree(request);
}

[[gnu::cold]] void report_unset_buffer(const Request& request, Call call) {
    const Origin origin = engine::origin_of(call);
    check::report({.kind = Kind::crash,
                   .summary = "NULL pointer dereference: the daemon's answer arrives before the asker has set the "
                              "request's req_buffer.",
                   .origin = origin,
                   .evidence = {{"The answer is handled", origin}, {"The request was made", request.asked_at}},
                   .advice = "This is a defect of Linux's port mapper. `--fix iwpm-early-reply` repairs it."});
}

[[gnu::cold]] void report_dead_buffer(const Request& request, Call call) {
    const Origin origin = engine::origin_of(call);
    check::report({.kind = Kind::use_after_free,
                   .summary = "The daemon answers a request that has timed out or been answered already. Its "
                              "req_buffer points into the stack frame of a call that has returned.",
                   .origin = origin,
                   .evidence = {{"The answer is handled", origin}, {"The request was made", request.asked_at}},
                   .advice = leak_advice});
}

}  // namespace

[[gnu::noinline]] Request& iwpm_get_nlmsg_request(u32 sequence) {
    auto* request = static_cast<Request*>(kzalloc(sizeof(Request), GFP_KERNEL));
    request->references.refcount.refs.counter = fixed(Fix::iwpm_request_leak) ? 1 : 2;
    request->sequence = sequence;
    request->asked_at = engine::origin_of(caller());
    sema_init(&request->answered, 0);
    Pending& pending = arena::part<Pending>();
    const kernel::SpinlockIrqsaveGuard locked(pending.lock);
    request->next = std::exchange(pending.first, request);
    return *request;
}

[[gnu::noinline]] Request* iwpm_find_nlmsg_request(u32 sequence) {
    Pending& pending = arena::part<Pending>();
    const kernel::SpinlockIrqsaveGuard locked(pending.lock);
    for (Request* request = pending.first; request != nullptr; request = request->next) {
        if (request->sequence == sequence) {
            return kref_get_unless_zero(&request->references) != 0 ? request : nullptr;
        }
    }
    return nullptr;
}

[[gnu::noinline]] void lend_buffer(Request& request, const IwpmNames& names, const IwpmAddresses& addresses) {
    engine::switch_point(engine::Action::write, &request.buffer, caller(plain_write_name));
    const Guard guard(request.guard);
    request.buffer = Request::Buffer::live;
    request.names = names;
    request.addresses = addresses;
}

[[gnu::noinline]] bool reach_buffer(Request& request) {
    const Call call = caller(plain_read_name);
    engine::switch_point(engine::Action::write, &request.buffer, call);
    check::use(&request, call);
    const Request::Buffer buffer = [&] {
        const Guard guard(request.guard);
        return request.buffer;
    }();
    // With its fix, a buffer is unset only for an answer that has guessed the number of an unsent request.
    if (buffer == Request::Buffer::unset && !fixed(Fix::iwpm_early_reply)) {
        report_unset_buffer(request, call);
        engine::get().halt();
    }
    if (buffer == Request::Buffer::dead && !fixed(Fix::iwpm_request_leak)) {
        report_dead_buffer(request, call);
        return false;
    }
    return true;
}

void finish_request(Request& request, u16 error) {
    if (error != 0) {
        const Guard guard(request.guard);
        request.error = error;
    }
    // Linux's order is safe only because of the reference that it leaks.
    if (fixed(Fix::iwpm_request_leak)) {
        up(&request.answered);
        kref_put(&request.references, iwpm_free_nlmsg_request);
    } else {
        kref_put(&request.references, iwpm_free_nlmsg_request);
        up(&request.answered);
    }
}

[[gnu::noinline]] int iwpm_wait_complete_req(Request& request, IwpmAddresses* addresses) {
    int result = -EINVAL;
    const bool answered = down_timeout(&request.answered, long{timeout_seconds} * kernel::ticks_per_second) == 0;
    if (!answered) {
        printk("\0016iwpm_wait_complete_req: Timeout %d sec for netlink request (seq = %u)\n", timeout_seconds,
               request.sequence);
    }
    engine::switch_point(engine::Action::write, &request.buffer, caller(plain_read_name));
    {
        const Guard guard(request.guard);
        request.buffer = Request::Buffer::dead;
        if (answered) {
            result = request.error;
        }
        if (addresses != nullptr) {
            *addresses = request.addresses;
        }
    }
    kref_put(&request.references, iwpm_free_nlmsg_request);
    return result;
}

void abandon_request(Request& request) {
    if (fixed(Fix::iwpm_request_leak)) {
        kref_put(&request.references, iwpm_free_nlmsg_request);
    } else {
        iwpm_free_nlmsg_request(&request.references);
    }
}

void forget_requests(Call call) {
    Pending* pending = arena::part_if_started<Pending>();
    if (pending == nullptr || pending->first == nullptr) {
        return;
    }
    std::size_t count = 0;
    Origin oldest;
    while (Request* request = pending->first) {
        pending->first = request->next;
        oldest = request->asked_at;
        ++count;
        kfree(request);
    }
    const Origin origin = engine::origin_of(call);
    check::report({.kind = Kind::leak,
                   .summary = fmt::format("iw_cm is unloaded with {} still on iwpm_nlmsg_req_list: each starts with "
                                          "two references, and only one is ever dropped.",
                                          counted(count, "finished request")),
                   .origin = origin,
                   .evidence = {{"The first was made", oldest}},
                   .advice = leak_advice});
}

}  // namespace verbsim::rdma::iwpm
