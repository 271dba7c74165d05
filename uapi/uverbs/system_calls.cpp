// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/// The two ways into a command: `write`, and the one `ioctl`.
#include <algorithm>

#include "core/check/report.hpp"
#include "core/kernel/reasons.hpp"
#include "uapi/uverbs/interface.hpp"

namespace verbsim::uapi::uverbs {
namespace {

constexpr std::size_t header_bytes = sizeof(ib_uverbs_cmd_hdr);

/// An empty part has no address.
ib_udata make_udata(UserAddress input, std::size_t input_bytes, UserAddress output, std::size_t output_bytes) {
    return {user_pointer(input_bytes != 0 ? input : 0), user_pointer(output_bytes != 0 ? output : 0), input_bytes,
            output_bytes};
}

int frame_plain(Command& command, const WriteCommand& kind, const ib_uverbs_cmd_hdr& header, UserAddress buffer,
                std::size_t bytes) {
    constexpr std::size_t word = 4;
    if (header.in_words * word != bytes) {
        return -EINVAL;
    }
    std::size_t input_bytes = bytes - header_bytes;
    const std::size_t output_bytes = header.out_words * word;
    // Some releases of rdma-core give this command half its length, though all of it is in their buffer.
    if (header.command == IB_USER_VERBS_CMD_DESTROY_CQ && input_bytes == sizeof(u64) && kind.request_bytes != 0) {
        input_bytes = kind.request_bytes;
    } else if (input_bytes < kind.request_bytes || output_bytes < kind.response_bytes) {
        return -ENOSPC;
    }
    const UserAddress request = buffer + header_bytes;
    u64 response = 0;
    if (kind.response_bytes != 0 && command.fetch(&response, request, sizeof(response)) != 0) {
        return -EFAULT;
    }
    const std::size_t core_input = kind.has_udata ? kind.request_bytes : input_bytes;
    const std::size_t core_output = kind.has_udata && kind.response_bytes != 0 ? kind.response_bytes : output_bytes;
    command.ucore = make_udata(request, core_input, response, core_output);
    command.driver_udata =
        make_udata(request + core_input, input_bytes - core_input, response + core_output, output_bytes - core_output);
    return 0;
}

int frame_extended(Command& command, const ib_uverbs_cmd_hdr& header, UserAddress buffer, std::size_t bytes) {
    constexpr std::size_t word = 8;
    constexpr UserAddress user_space_end = (UserAddress{1} << 47U) - 4096;
    ib_uverbs_ex_cmd_hdr more{};
    if (bytes < header_bytes + sizeof(more)) {
        return -EINVAL;
    }
    if (const int error = command.fetch(&more, buffer + header_bytes, sizeof(more))) {
        return error;
    }
    const std::size_t output_bytes = (header.out_words + more.provider_out_words) * word;
    if (header_bytes + sizeof(more) + (header.in_words + more.provider_in_words) * word != bytes ||
        more.cmd_hdr_reserved != 0 || (more.response != 0) != (output_bytes != 0)) {
        return -EINVAL;
    }
    if (more.response > user_space_end - output_bytes) {
        return -EFAULT;
    }
    const UserAddress request = buffer + header_bytes + sizeof(more);
    command.ucore = make_udata(request, header.in_words * word, more.response, header.out_words * word);
    command.driver_udata = make_udata(request + command.ucore.inlen, more.provider_in_words * word,
                                      more.response + command.ucore.outlen, more.provider_out_words * word);
    return 0;
}

const Method* find_method(const Device& device, const ib_uverbs_ioctl_hdr& header) {
    const Interface* interface = find_interface(device, header.object_id);
    if (interface == nullptr) {
        return nullptr;
    }
    const auto found = std::find_if(interface->methods.begin(), interface->methods.end(),
                                    [&](const Method& method) { return method.id == header.method_id; });
    return found != interface->methods.end() ? &*found : nullptr;
}

[[gnu::noinline]] int ib_uverbs_run_method(Command& command, const Method& method,
                                           std::span<const ib_uverbs_attr> given) {
    Attributes& attributes = *command.attributes;
    if (const int error = attributes.parse(given, method.attributes)) {
        return error;
    }
    command.driver_udata = attributes.as_udata(UVERBS_ATTR_UHW_IN, UVERBS_ATTR_UHW_OUT);
    if (const int error = attributes.destroy_doomed()) {
        return error;
    }
    const int error = method.handler != nullptr ? method.handler(command) : 0;
    if (error == -EPROTONOSUPPORT) {
        check::report(Kind::warning,
                      "WARN_ON_ONCE fired: a driver's op fails with -EPROTONOSUPPORT, which tells libibverbs that the "
                      "kernel lacks the method. Use -EOPNOTSUPP.",
                      caller());
        return -EINVAL;
    }
    return error == 0 && attributes.has(UVERBS_ATTR_UHW_OUT) ? attributes.mark_written(UVERBS_ATTR_UHW_OUT) : error;
}

}  // namespace

long UserFile::write(UserAddress buffer, std::size_t bytes, bool /*nonblocking*/) {
    if (credentials_ != kernel::current_credentials()) {
        return kernel::refuse(-EACCES, "the file was opened by another process, or before a fork or an exec");
    }
    if (bytes < header_bytes) {
        return -EINVAL;
    }
    // One visit to the process fetches the whole of a doorbell, and of most other commands.
    std::array<std::byte, 256> start;
    const std::size_t wanted = std::min(bytes, start.size());
    Command command(*this);
    command.remember(buffer, {start.data(), wanted - copy_from_user(start.data(), user_pointer(buffer), wanted)});

    ib_uverbs_cmd_hdr header{};
    if (const int error = command.fetch(&header, buffer, header_bytes)) {
        return error;
    }
    const WriteCommand* kind = find_command(device, header.command);
    if (IS_ERR(kind)) {
        return PTR_ERR(kind);
    }
    if (const int error = kind->is_extended ? frame_extended(command, header, buffer, bytes)
                                            : frame_plain(command, *kind, header, buffer, bytes)) {
        return error;
    }
    const kernel::SrcuGuard section(device.disassociate_srcu);
    const int error = command.finish(kind->handler(command));
    return error != 0 ? error : static_cast<long>(bytes);
}

long UserFile::ioctl(unsigned request, UserAddress argument) {
    constexpr std::size_t most_attributes = (4096 - sizeof(ib_uverbs_ioctl_hdr)) / sizeof(ib_uverbs_attr);
    if (request != RDMA_VERBS_IOCTL) {
        return -ENOTTY;
    }
    ib_uverbs_ioctl_hdr header{};
    if (const int error = fetch(&header, argument, sizeof(header))) {
        return error;
    }
    if (header.num_attrs > most_attributes ||
        header.length != sizeof(header) + header.num_attrs * sizeof(ib_uverbs_attr)) {
        return -EINVAL;
    }
    if (header.reserved1 != 0 || header.reserved2 != 0) {
        return -EPROTONOSUPPORT;
    }
    if (header.driver_id != static_cast<u32>(device.driver_id)) {
        return -EINVAL;
    }
    const Method* method = find_method(device, header);
    if (method == nullptr) {
        return -EPROTONOSUPPORT;
    }

    const kernel::SrcuGuard section(device.disassociate_srcu);
    std::array<ib_uverbs_attr, most_attributes> room;
    const std::span given(room.data(), header.num_attrs);
    const UserAddress array = argument + sizeof(header);
    if (const int error = fetch(given.data(), array, given.size_bytes())) {
        return error;
    }
    Command command(*this);
    command.remember(array, std::as_bytes(given));
    Attributes attributes(command, array);
    command.attributes = &attributes;
    return command.finish(ib_uverbs_run_method(command, *method, given));
}

}  // namespace verbsim::uapi::uverbs
