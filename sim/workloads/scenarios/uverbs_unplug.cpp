// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// A server and a client open one device, connect through rdma_cm, exchange data and tear down. At a step of its own
/// choosing, a second thread of each destroys or closes something under the first, or kills it; and at another the
/// device is pulled out. Until one of those has happened every call must succeed. After that, any may fail.
#include "sim/workloads/scenarios/uverbs_unplug.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "core/abi/rdma/rdma_cm.h"
#include "core/check/report.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/core.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/faults.hpp"
#include "core/kernel/net/fabric.hpp"
#include "core/kernel/task.hpp"
#include "sim/workloads/clients/connections.hpp"
#include "sim/workloads/clients/program_thread.hpp"
#include "sim/workloads/clients/verbs.hpp"

namespace verbsim::sim {
namespace {

constexpr u16 service_port = 7471;
/// About as many as a program makes calls.
constexpr unsigned program_steps = 44;
constexpr ib_gid multicast_group{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 239, 1, 2, 3}};

/// The moment for a mishap: a step of one program, or else that program's end.
struct Cue {
    unsigned step = engine::get().choose(program_steps);
    completion reached{};
};

struct Stage {
    verbsim_device device;
    completion listening{};
    completion connected{};
    Cue unplug;
    /// Set before the first mishap, and before a program starts to leave.
    std::atomic<bool> disturbed = false;
    std::atomic<bool> unplugged = false;
    engine::Nanoseconds start = engine::get().now();

    /// Whether a call has a reason to fail. `--race-timeouts` shows only in the time that has passed.
    [[nodiscard]] bool is_troubled() const {
        constexpr engine::Nanoseconds least_timeout_ns = 100'000'000;
        return disturbed || kernel::faults::struck() || kernel::fabric::has_had_faults() ||
               engine::get().now() - start > least_timeout_ns;
    }
};

class Program {
public:
    Program(Stage& stage, bool is_server, bool cues_unplug)
        : stage_(stage),
          is_server_(is_server),
          cues_unplug_(cues_unplug),
          process_(is_server ? 101 : 102, is_server ? "server" : "client") {}

    void run();

    ProgramThread main_thread;

private:
    /// Reports a bad outcome that has no reason.
    void expect_trouble(const char* call, const char* outcome) const;
    /// Takes the result of a call, and says whether the program goes on.
    bool ok(int result, const char* call);
    /// The same for a call that gives a handle or a descriptor.
    bool keep(std::atomic<int>& place, int result, const char* call);
    /// The same for a feature that a device may lack.
    bool tried(int result, const char* call) { return ok(result == -EOPNOTSUPP ? 0 : result, call); }

    bool set_up(Verbs& verbs);
    bool set_up_datagrams(Verbs& verbs);
    bool await(Connections& cm, CmEvent& event, rdma_cm_event_type wanted, rdma_cm_event_type or_else);
    bool advance_qp(Verbs& verbs, Connections& cm, std::initializer_list<ib_qp_state> states);
    bool accept_peer(Verbs& verbs, Connections& cm);
    bool connect_to_peer(Verbs& verbs, Connections& cm);
    bool exchange(Verbs& verbs);
    void tear_down(Verbs& verbs, Connections& cm);
    void expect_device_gone(Verbs& verbs);
    void meddle();

    [[nodiscard]] DeviceFile device_file() const { return {device_descriptor_, static_cast<u32>(driver_id_)}; }
    [[nodiscard]] std::array<u64, 2> greeting() const { return {mr_.buffer.addr, mr_.rkey}; }

    Stage& stage_;
    const bool is_server_;
    const bool cues_unplug_;
    const rdma_driver_id driver_id_ = static_cast<rdma_driver_id>(stage_.device.driver_id);
    uapi::SimulatedProcess process_;
    task_struct* leader_ = nullptr;
    ProgramThread meddler_;
    Cue meddling_;
    unsigned steps_ = 0;

    /// What the second thread can reach.
    std::atomic<int> device_descriptor_ = -1, cm_descriptor_ = -1, async_file_ = -1, channel_ = -1;
    std::atomic<int> pd_ = -1, mr_handle_ = -1, mw_handle_ = -1, cq_handle_ = -1, qp_handle_ = -1, cm_id_ = -1;
    std::atomic<int> datagram_qp_ = -1;
    std::atomic<bool> has_meddled_ = false;

    UserMr mr_;
    UserMw mw_;
    UserCq cq_;
    UserQp qp_;
    std::array<u64, 2> peer_{};
};

[[gnu::noinline]] void Program::expect_trouble(const char* call, const char* outcome) const {
    // Without its provider, a driver may refuse our requests.
    if (!stage_.is_troubled() && has_own_provider(driver_id_)) {
        check::report(Kind::warning,
                      fmt::format("In the {}, {}() gives \"{}\", though nothing has been closed or unplugged yet.",
                                  process_.comm.data(), call, outcome),
                      caller("WARN"));
    }
}

bool Program::ok(int result, const char* call) {
    if (result < 0) {
        const char* name = strerrorname_np(-result);
        expect_trouble(call, name != nullptr ? name : "an errno that is the kernel's own");
    }
    if (steps_ == meddling_.step) {
        complete(&meddling_.reached);
    }
    if (cues_unplug_ && steps_ == stage_.unplug.step) {
        complete(&stage_.unplug.reached);
    }
    ++steps_;
    return result >= 0 && signal_pending(get_current()) == 0;
}

bool Program::keep(std::atomic<int>& place, int result, const char* call) {
    place = result;
    return ok(result, call);
}

bool Program::set_up(Verbs& verbs) {
    const auto made = [](int error, int handle) { return error != 0 ? error : handle; };
    if (!ok(verbs.make_context(), "ibv_open_device") ||
        !keep(async_file_, verbs.open_async_file(), "ibv_open_device") ||
        !keep(pd_, verbs.alloc_pd(), "ibv_alloc_pd") ||
        !keep(channel_, verbs.create_channel(), "ibv_create_comp_channel")) {
        return false;
    }
    int error = verbs.reg_mr(pd_, mr_);
    if (!keep(mr_handle_, made(error, mr_.handle), "ibv_reg_mr") || !tried(verbs.alloc_mw(pd_, mw_), "ibv_alloc_mw")) {
        return false;
    }
    mw_handle_ = mw_.handle;
    error = verbs.create_cq(channel_, 1, cq_);
    if (!keep(cq_handle_, made(error, cq_.handle), "ibv_create_cq")) {
        return false;
    }
    error = verbs.create_qp(IB_QPT_RC, pd_, cq_.handle, -1, 2, qp_);
    if (error == -EOPNOTSUPP) {
        stage_.disturbed = true;
    }
    return keep(qp_handle_, made(error, qp_.handle), "ibv_create_qp");
}

/// They stay idle, and are there to be cleaned up: a QP that is in a group and uses an SRQ, and an address handle.
bool Program::set_up_datagrams(Verbs& verbs) {
    const int srq = verbs.create_srq(pd_, 3);
    UserQp qp;
    if (!tried(srq, "ibv_create_srq") ||
        !tried(verbs.create_qp(IB_QPT_UD, pd_, cq_.handle, srq, 4, qp), "ibv_create_qp")) {
        return false;
    }
    if (qp.handle < 0 || stage_.device.is_roce == 0) {
        return true;
    }
    datagram_qp_ = qp.handle;
    ib_uverbs_ah_attr group{.grh = {.sgid_index = 1, .hop_limit = 1}, .is_global = 1, .port_num = 1};
    std::copy_n(multicast_group.raw, sizeof(group.grh.dgid), group.grh.dgid);
    return tried(verbs.change_group(qp.handle, multicast_group, true), "ibv_attach_mcast") &&
           tried(verbs.create_ah(pd_, group), "ibv_create_ah");
}

bool Program::await(Connections& cm, CmEvent& event, rdma_cm_event_type wanted, rdma_cm_event_type or_else) {
    if (!ok(cm.next_event(event), "rdma_get_cm_event")) {
        return false;
    }
    const bool as_wanted = event.type == wanted || event.type == or_else;
    if (!as_wanted) {
        expect_trouble("rdma_get_cm_event", rdma_event_msg(static_cast<rdma_cm_event_type>(event.type)));
    }
    return as_wanted;
}

bool Program::advance_qp(Verbs& verbs, Connections& cm, std::initializer_list<ib_qp_state> states) {
    return std::all_of(states.begin(), states.end(), [&](ib_qp_state state) {
        ib_uverbs_qp_attr attr{};
        return ok(cm.qp_attributes(cm_id_, state, attr), "rdma_init_qp_attr") &&
               ok(verbs.modify_qp(qp_.handle, attr), "ibv_modify_qp");
    });
}

bool Program::accept_peer(Verbs& verbs, Connections& cm) {
    if (!ok(cm.bind(cm_id_, stage_.device.address, service_port), "rdma_bind_addr") ||
        !ok(cm.listen(cm_id_), "rdma_listen")) {
        return false;
    }
    complete(&stage_.listening);
    CmEvent event{};
    if (!await(cm, event, RDMA_CM_EVENT_CONNECT_REQUEST, RDMA_CM_EVENT_CONNECT_REQUEST)) {
        return false;
    }
    cm_id_ = event.id;
    peer_ = event.greeting;
    return advance_qp(verbs, cm, {IB_QPS_INIT, IB_QPS_RTR, IB_QPS_RTS}) &&
           tried(verbs.post_receive(qp_, mr_.buffer), "ibv_post_recv") &&
           ok(cm.accept(cm_id_, qp_.number, greeting()), "rdma_accept") &&
           await(cm, event, RDMA_CM_EVENT_ESTABLISHED, RDMA_CM_EVENT_ESTABLISHED) &&
           // siw's client fails to connect if data comes on the heels of the MPA reply.
           (stage_.device.is_roce != 0 || wait_for_completion_killable(&stage_.connected) == 0);
}

bool Program::connect_to_peer(Verbs& verbs, Connections& cm) {
    wait_for_completion(&stage_.listening);
    CmEvent event{};
    if (!ok(cm.resolve_address(cm_id_, stage_.device.address, service_port), "rdma_resolve_addr") ||
        !await(cm, event, RDMA_CM_EVENT_ADDR_RESOLVED, RDMA_CM_EVENT_ADDR_RESOLVED) ||
        !ok(cm.resolve_route(cm_id_), "rdma_resolve_route") ||
        !await(cm, event, RDMA_CM_EVENT_ROUTE_RESOLVED, RDMA_CM_EVENT_ROUTE_RESOLVED) ||
        !advance_qp(verbs, cm, {IB_QPS_INIT}) || !tried(verbs.post_receive(qp_, mr_.buffer), "ibv_post_recv") ||
        !ok(cm.connect(cm_id_, qp_.number, greeting()), "rdma_connect") ||
        !await(cm, event, RDMA_CM_EVENT_CONNECT_RESPONSE, RDMA_CM_EVENT_ESTABLISHED)) {
        return false;
    }
    complete(&stage_.connected);
    peer_ = event.greeting;
    return event.type == RDMA_CM_EVENT_ESTABLISHED ||
           (advance_qp(verbs, cm, {IB_QPS_INIT, IB_QPS_RTR, IB_QPS_RTS}) && ok(cm.establish(cm_id_), "rdma_establish"));
}

bool Program::exchange(Verbs& verbs) {
    const ib_sge half{mr_.buffer.addr, mr_.buffer.length / 2, mr_.buffer.lkey};
    const auto peer_key = static_cast<u32>(peer_[1]);
    const int armed = verbs.arm(cq_);
    const int sent = verbs.post_send(qp_, {IB_WR_SEND, half});
    if (!tried(armed, "ibv_req_notify_cq") || !tried(sent, "ibv_post_send") ||
        !tried(verbs.post_send(qp_, {IB_WR_RDMA_WRITE, half, peer_[0], peer_key}), "ibv_post_send") ||
        !tried(verbs.post_send(qp_, {IB_WR_RDMA_READ, half, peer_[0], peer_key}), "ibv_post_send")) {
        return false;
    }
    if (mw_.handle >= 0 && driver_id_ == RDMA_DRIVER_RXE &&
        !(ok(verbs.post_send(qp_, {IB_WR_BIND_MW, half, 0, mw_.rkey}), "ibv_post_send") &&
          ok(verbs.post_send(qp_, {IB_WR_LOCAL_INV, {}, 0, mw_.rkey ^ 1U}), "ibv_post_send"))) {
        return false;
    }
    ib_uverbs_async_event_desc event{};
    return armed != 0 || sent != 0 || ok(verbs.read_event(channel_, event), "ibv_get_cq_event");
}

/// It stops at the first refusal, and leaves the rest to the kernel.
void Program::tear_down(Verbs& verbs, Connections& cm) {
    stage_.disturbed = true;
    const auto destroy = [&](u16 object, int handle) { return handle < 0 || ok(verbs.destroy(object, handle), ""); };
    if (ok(cm.disconnect(cm_id_), "") && destroy(UVERBS_OBJECT_QP, qp_.handle) && ok(cm.destroy_id(cm_id_), "") &&
        destroy(UVERBS_OBJECT_MW, mw_.handle) && destroy(UVERBS_OBJECT_MR, mr_.handle) &&
        destroy(UVERBS_OBJECT_CQ, cq_.handle)) {
        destroy(UVERBS_OBJECT_PD, pd_);
    }
}

/// What a process sees once its device has been taken from it.
[[gnu::noinline]] void Program::expect_device_gone(Verbs& verbs) {
    if (!stage_.unplugged || has_meddled_ || kernel::faults::struck() || async_file_ < 0) {
        return;
    }
    verbs.caller.nonblocking = true;
    ib_uverbs_async_event_desc event{};
    while (verbs.read_event(async_file_, event) == 0 && event.event_type != IB_EVENT_DEVICE_FATAL) {
    }
    const int made = verbs.alloc_pd();
    if (stage_.device.disassociates == 0 || event.event_type != IB_EVENT_DEVICE_FATAL || made != -EIO) {
        check::report(Kind::warning,
                      "The device has gone from under an open file, which does not get IB_EVENT_DEVICE_FATAL and -EIO.",
                      caller("WARN"));
    }
}

void Program::meddle() {
    Caller thread(process_);
    wait_for_completion(&meddling_.reached);
    Verbs verbs(thread, device_file());
    Connections cm(thread, cm_descriptor_);
    constexpr unsigned mishaps = 14;
    // A third of the programs are left in peace, so that more of them get far.
    const unsigned mishap = engine::get().choose(mishaps + mishaps / 2);
    if (mishap >= mishaps) {
        return;
    }
    stage_.disturbed = has_meddled_ = true;
    const std::array<std::atomic<int>*, 4> descriptors{&device_descriptor_, &cm_descriptor_, &async_file_, &channel_};
    const std::array<std::pair<u16, std::atomic<int>*>, 4> objects{{{UVERBS_OBJECT_QP, &qp_handle_},
                                                                    {UVERBS_OBJECT_CQ, &cq_handle_},
                                                                    {UVERBS_OBJECT_MR, &mr_handle_},
                                                                    {UVERBS_OBJECT_MW, &mw_handle_}}};
    ib_uverbs_async_event_desc event{};
    if (mishap < 4) {
        process_.close(*descriptors.at(mishap));
    } else if (mishap < 8) {
        verbs.destroy(objects.at(mishap - 4).first, *objects.at(mishap - 4).second);
    } else if (mishap == 8) {
        cm.destroy_id(cm_id_);
    } else if (mishap == 9) {
        verbs.move_qp(qp_handle_, IB_QPS_ERR);
    } else if (mishap == 10) {
        verbs.rereg_mr({mr_handle_}, pd_, IB_MR_REREG_ACCESS, IB_ACCESS_LOCAL_WRITE);
    } else if (mishap == 11) {
        verbs.change_group(datagram_qp_, multicast_group, false);
        verbs.destroy(UVERBS_OBJECT_QP, datagram_qp_);
    } else if (mishap == 12) {
        verbs.read_event(async_file_, event);
    } else {
        send_sig(SIGKILL, leader_, 1);
    }
}

void Program::run() {
    Caller thread(process_);
    leader_ = get_current();
    meddler_.start<&Program::meddle>(*this, is_server_ ? "server-thread" : "client-thread");
    if (keep(device_descriptor_, process_.adopt(kernel::open_node(stage_.device.node, O_RDWR)), "open") &&
        keep(cm_descriptor_, process_.adopt(kernel::open_node("/dev/infiniband/rdma_cm", O_RDWR)), "open")) {
        Verbs verbs(thread, device_file());
        Connections cm(thread, cm_descriptor_);
        if (set_up(verbs) && (engine::get().choose(3) != 0 || set_up_datagrams(verbs)) && stage_.device.address != 0 &&
            keep(cm_id_, cm.create_id(), "rdma_create_id") &&
            (is_server_ ? accept_peer(verbs, cm) : connect_to_peer(verbs, cm)) && exchange(verbs) &&
            engine::get().choose(2) == 0) {
            tear_down(verbs, cm);
        }
    }
    stage_.disturbed = true;
    complete(&stage_.listening);
    complete(&stage_.connected);
    complete(&meddling_.reached);
    if (cues_unplug_) {
        complete(&stage_.unplug.reached);
    }
    meddler_.kill();
    meddler_.join();
    Verbs verbs(thread, device_file());
    expect_device_gone(verbs);
    process_.exit();
}

struct Unplugger {
    void run() {
        wait_for_completion(&stage.unplug.reached);
        stage.disturbed = true;
        // Of another task's stack, the checker knows only the variables of C.
        const arena::Vector<char> name(std::begin(stage.device.name), std::end(stage.device.name));
        stage.unplugged = kernel::core().remove_device(name.data()) == 0;
    }

    Stage& stage;
};

void play(const verbsim_device& device) {
    Stage stage{device};
    const bool server_cues = engine::get().choose(2) == 0;
    Program server(stage, true, server_cues);
    Program client(stage, false, !server_cues);
    Unplugger unplugger{stage};
    ProgramThread unplug;
    unplug.start<&Unplugger::run>(unplugger, "unplug");
    server.main_thread.start<&Program::run>(server, "server");
    client.main_thread.start<&Program::run>(client, "client");

    // A program may wait for ever for a peer that has gone.
    for (Program* program : {&server, &client}) {
        if (wait_for_completion_timeout(&program->main_thread.ended, 2 * kernel::ticks_per_second) == 0) {
            stage.disturbed = true;
            program->main_thread.kill();
        }
    }
    server.main_thread.join();
    client.main_thread.join();
    unplug.join();
}

}  // namespace

int run_uverbs_unplug() {
    kernel::core().load_module("rdma_ucm");
    auto devices = kernel::list_devices();
    std::erase_if(devices, [](const verbsim_device& device) { return device.node[0] == '\0'; });
    if (!devices.empty()) {
        play(devices[engine::get().choose(static_cast<unsigned>(devices.size()))]);
    }
    kernel::core().unload_module("rdma_ucm");
    return devices.empty() ? -ENODEV : 0;
}

}  // namespace verbsim::sim
