// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/workloads/clients/uverbs_calls.hpp"

#include <cstring>

namespace verbsim::sim {

MethodCall& MethodCall::raw(const ib_uverbs_attr& attribute) {
    attributes_.at(count_++) = attribute;
    return *this;
}

MethodCall& MethodCall::handle(u16 id, s64 value) {
    return raw({id, 0, UVERBS_ATTR_F_MANDATORY, {}, {static_cast<u64>(value)}});
}

MethodCall& MethodCall::new_handle(u16 id) {
    created_ = count_;
    return handle(id, 0);
}

MethodCall& MethodCall::input(u16 id, std::span<const std::byte> bytes) {
    u64 data = 0;
    if (bytes.size() > sizeof(data)) {
        data = caller_.place(bytes);
    } else {
        std::memcpy(&data, bytes.data(), bytes.size());
    }
    return raw({id, static_cast<u16>(bytes.size()), UVERBS_ATTR_F_MANDATORY, {}, {data}});
}

MethodCall& MethodCall::output(u16 id, std::span<std::byte> room) {
    outputs_.at(count_) = room;
    return raw({id, static_cast<u16>(room.size()), UVERBS_ATTR_F_MANDATORY, {}, {caller_.reserve(room.size())}});
}

MethodCall& MethodCall::driver(const DriverData& data) {
    if (!data.request.empty()) {
        input(UVERBS_ATTR_UHW_IN, data.request);
    }
    return data.response.empty() ? *this : output(UVERBS_ATTR_UHW_OUT, data.response);
}

int MethodCall::run() {
    const auto given = std::as_bytes(std::span(attributes_).first(count_));
    const ib_uverbs_ioctl_hdr header{.length = static_cast<u16>(sizeof(header) + given.size()),
                                     .object_id = object_,
                                     .method_id = method_,
                                     .num_attrs = static_cast<u16>(count_),
                                     .driver_id = file_.driver_id};
    const UserAddress start = caller_.place(bytes_of(header));
    array_ = caller_.place(given);
    if (const int error = caller_.ioctl(file_.descriptor, RDMA_VERBS_IOCTL, start)) {
        return error;
    }
    for (std::size_t position = 0; position < count_; ++position) {
        caller_.process.read(attributes_[position].data, outputs_[position]);
    }
    return created_ < count_ ? static_cast<int>(attribute(created_).data) : 0;
}

ib_uverbs_attr MethodCall::attribute(std::size_t position) const {
    return caller_.process.peek<ib_uverbs_attr>(array_ + position * sizeof(ib_uverbs_attr));
}

int CommandCall::by_write(Caller& caller, DeviceFile file) const {
    const std::size_t answer_bytes = response.size() + driver.response.size();
    const u64 answer = answer_bytes != 0 ? caller.reserve(answer_bytes) : 0;
    const bool is_extended = (number & IB_USER_VERBS_CMD_FLAG_EXTENDED) != 0;
    const auto words = [&](std::size_t bytes) { return static_cast<u16>(bytes / (is_extended ? 8 : 4)); };
    ib_uverbs_cmd_hdr header{number, words(request.size()), words(response.size())};
    if (!is_extended) {
        header = {number, words(sizeof(header) + request.size() + driver.request.size()), words(answer_bytes)};
    }
    const UserAddress start = caller.place(bytes_of(header));
    if (is_extended) {
        caller.place(
            bytes_of(ib_uverbs_ex_cmd_hdr{answer, words(driver.request.size()), words(driver.response.size())}));
    }
    const UserAddress body = caller.place(request);
    if (!is_extended && !response.empty()) {
        caller.process.poke(body, answer);
    }
    caller.place(driver.request);
    const int error = caller.write(file.descriptor, start);
    caller.process.read(answer, response);
    caller.process.read(answer + response.size(), driver.response);
    return error;
}

int CommandCall::by_ioctl(Caller& caller, DeviceFile file) const {
    MethodCall call(caller, file, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE);
    call.constant(UVERBS_ATTR_WRITE_CMD, number).input(UVERBS_ATTR_CORE_IN, request).driver(driver);
    return (response.empty() ? call : call.output(UVERBS_ATTR_CORE_OUT, response)).run();
}

}  // namespace verbsim::sim
