// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <arpa/inet.h>

#include <array>
#include <cstring>

#include "core/abi/io.h"
#include "core/base/random.hpp"
#include "core/check/memory.hpp"
#include "core/engine/engine.hpp"
#include "core/kernel/errno.hpp"
#include "core/kernel/lib/text_writer.hpp"

namespace verbsim::kernel {
namespace {

using Bytes = std::span<const std::uint8_t>;

bool has(std::string_view flags, char flag) {
    return flags.find(flag) != std::string_view::npos;
}

/// The address, less what differs from one process to the next for a module or the task's own stack.
std::uint64_t stable_address(const void* pointer) {
    const auto address = reinterpret_cast<std::uintptr_t>(pointer);
    if (const int image = machine().image_of(address); image >= 0) {
        const auto start = reinterpret_cast<std::uintptr_t>(machine().image(image).mapping.data());
        return 0xffff'ffff'a000'0000U + (static_cast<std::uint64_t>(image) << 24U) + (address - start);
    }
    if (engine::in_task()) {
        const engine::Task& task = engine::current();
        const std::uintptr_t offset = address - reinterpret_cast<std::uintptr_t>(task.stack.data());
        if (offset < task.stack.size()) {
            return mix(task.id, offset);
        }
    }
    return address;
}

void write_hash(TextWriter& out, const void* pointer) {
    const auto address = reinterpret_cast<std::uintptr_t>(pointer);
    out.number(IS_ERR_OR_NULL(pointer) ? address : mix(0, stable_address(pointer)) >> 32U, 16, 16);
}

/// Null for a number without a name. The host knows those below ERESTARTSYS.
const char* error_name(int error) {
    constexpr std::array<const char*, 19> internal{
        "ERESTARTSYS",  "ERESTARTNOINTR", "ERESTARTNOHAND", "ENOIOCTLCMD",    "ERESTART_RESTARTBLOCK",
        "EPROBE_DEFER", "EOPENSTALE",     "ENOPARAM",       nullptr,          "EBADHANDLE",
        "ENOTSYNC",     "EBADCOOKIE",     "ENOTSUPP",       "ETOOSMALL",      "ESERVERFAULT",
        "EBADTYPE",     "EJUKEBOX",       "EIOCBQUEUED",    "ERECALLCONFLICT"};
    const auto index = static_cast<std::size_t>(error - ERESTARTSYS);
    return index < internal.size() ? internal[index] : strerrorname_np(error);
}

void write_error(TextWriter& out, int error) {
    out.put('-');
    if (const char* name = error_name(error)) {
        out.put(name);
    } else {
        out.number(static_cast<unsigned>(error));
    }
}

void write_hex(TextWriter& out, Bytes bytes, std::string_view separator, std::size_t group = 1, bool reversed = false,
               bool upper_case = false) {
    for (std::size_t index = 0; index < bytes.size(); ++index) {
        out.put(index != 0 && index % group == 0 ? separator : "");
        out.number(bytes[reversed ? bytes.size() - 1 - index : index], 16, 2, upper_case);
    }
}

void write_ipv4(TextWriter& out, Bytes bytes, bool zeroes, std::string_view flags) {
    const bool reversed = has(flags, 'h') || has(flags, 'l');
    for (std::size_t index = 0; index < 4; ++index) {
        out.put(index != 0 ? "." : "");
        out.number(bytes[reversed ? 3 - index : index], 10, zeroes ? 3 : 1);
    }
}

/// Unlike inet_ntop(), Linux ends an ISATAP address with a dotted quad, and an IPv4-compatible one without.
void write_short_ipv6(TextWriter& out, Bytes bytes) {
    const auto group = [&](std::size_t index) { return unsigned{bytes[2 * index]} << 8U | bytes[2 * index + 1]; };
    const auto zeroes_from = [&](std::size_t start) {
        std::size_t end = start;
        while (end < 8 && group(end) == 0) {
            ++end;
        }
        return end - start;
    };
    const bool mapped = zeroes_from(0) == 5 && group(5) == 0xffff;
    const bool isatap = (group(4) & ~0x200U) == 0 && group(5) == 0x5efe;
    const std::size_t groups = mapped || isatap ? 6 : 8;
    std::size_t gap = groups;
    std::size_t gap_length = 1;
    for (std::size_t index = 0; index < groups; ++index) {
        if (zeroes_from(index) > gap_length) {
            gap = index;
            gap_length = zeroes_from(index);
        }
    }
    for (std::size_t index = 0; index < groups; ++index) {
        if (index == gap) {
            out.put("::");
        } else if (index < gap || index >= gap + gap_length) {
            out.put(index != 0 && index != gap + gap_length ? ":" : "");
            out.number(group(index), 16);
        }
    }
    if (groups == 6) {
        out.put(':');
        write_ipv4(out, bytes.subspan(12), false, "");
    }
}

void write_ipv6(TextWriter& out, Bytes bytes, bool bare, std::string_view flags) {
    if (bare || !has(flags, 'c')) {
        write_hex(out, bytes, bare ? "" : ":", 2);
    } else {
        write_short_ipv6(out, bytes);
    }
}

void write_uuid(TextWriter& out, Bytes bytes, std::string_view flags) {
    const bool little_endian = has(flags, 'l') || has(flags, 'L');
    std::size_t start = 0;
    for (const std::size_t length : {4U, 2U, 2U, 2U, 6U}) {
        out.put(start != 0 ? "-" : "");
        write_hex(out, bytes.subspan(start, length), "", 1, little_endian && start < 8,
                  has(flags, 'B') || has(flags, 'L'));
        start += length;
    }
}

void write_bit_ranges(TextWriter& out, Bytes bytes, std::size_t bits) {
    const auto is_set = [&](std::size_t bit) { return bit < bits && (bytes[bit / 8] >> (bit % 8) & 1U) != 0; };
    std::string_view separator;
    for (std::size_t bit = 0; bit < bits; ++bit) {
        if (is_set(bit) && !is_set(bit - 1)) {
            out.put(std::exchange(separator, ","));
            out.number(bit);
        } else if (is_set(bit) && !is_set(bit + 1)) {
            out.put('-');
            out.number(bit);
        }
    }
}

void write_bit_mask(TextWriter& out, Bytes bytes, std::size_t bits) {
    for (std::size_t digit = (bits + 3) / 4; digit-- > 0;) {
        const unsigned mask = (1U << std::min<std::size_t>(4, bits - digit * 4)) - 1;
        out.number(bytes[digit / 2] >> (digit % 2 * 4) & mask, 16);
        out.put(digit != 0 && digit % 8 == 0 ? "," : "");
    }
}

void write_resource(TextWriter& out, const resource& range, bool decoded) {
    const bool ports = (range.flags & IORESOURCE_IO) != 0;
    const bool known = ports || (range.flags & IORESOURCE_MEM) != 0;
    const int digits = ports ? 4 : 8;
    const char* space = ports ? "[io  0x" : "[mem 0x";
    out.put(known ? space : "[??? 0x");
    out.number(range.start, 16, digits);
    if (range.end != range.start) {
        out.put("-0x");
        out.number(range.end, 16, digits);
    }
    if (decoded && known) {
        out.put((range.flags & IORESOURCE_MEM_64) != 0 ? " 64bit" : "");
        out.put((range.flags & IORESOURCE_PREFETCH) != 0 ? " pref" : "");
    } else {
        out.put(" flags 0x");
        out.number(range.flags, 16);
    }
    out.put(']');
}

/// The memory that an extension prints, checked as it is read.
struct Pointee {
    const void* pointer;
    Call call;

    [[nodiscard]] Bytes bytes(std::size_t count) const {
        if (call.site != 0 && count != 0) {
            check::module_access(pointer, count, check::Access::read, call);
        }
        return {static_cast<const std::uint8_t*>(pointer), count};
    }

    template <class T>
    [[nodiscard]] T as() const {
        T value{};
        std::memcpy(&value, bytes(sizeof(T)).data(), sizeof(T));
        return value;
    }
};

void write_socket_address(TextWriter& out, Pointee pointee, bool bare, std::string_view flags) {
    const auto suffix = [&](char flag, char mark, unsigned value) {
        if (has(flags, flag)) {
            out.put(mark);
            out.number(value);
        }
    };
    const auto family = pointee.as<sa_family_t>();
    if (family == AF_INET) {
        const auto address = pointee.as<sockaddr_in>();
        write_ipv4(out, Pointee{&address.sin_addr, {}}.bytes(4), bare, flags);
        suffix('p', ':', ntohs(address.sin_port));
    } else if (family == AF_INET6) {
        const auto address = pointee.as<sockaddr_in6>();
        const bool brackets = flags.find_first_of("pfs") != std::string_view::npos;
        out.put(brackets ? "[" : "");
        write_ipv6(out, address.sin6_addr.s6_addr, bare, flags);
        out.put(brackets ? "]" : "");
        suffix('p', ':', ntohs(address.sin6_port));
        suffix('f', '/', ntohl(address.sin6_flowinfo) & 0x0fff'ffffU);
        suffix('s', '%', address.sin6_scope_id);
    } else {
        out.put("(einval)");
    }
}

void write_network_address(TextWriter& out, Pointee pointee, bool bare, std::string_view flags) {
    if (flags.starts_with('4')) {
        write_ipv4(out, pointee.bytes(4), bare, flags);
    } else if (flags.starts_with('6')) {
        write_ipv6(out, pointee.bytes(16), bare, flags);
    } else if (flags.starts_with('S')) {
        write_socket_address(out, pointee, bare, flags);
    } else {
        out.put(bare ? "(%pi?)" : "(%pI?)");
    }
}

std::string_view hex_separator(std::string_view flags) {
    if (has(flags, 'C')) {
        return ":";
    }
    if (has(flags, 'D')) {
        return "-";
    }
    return has(flags, 'N') ? "" : " ";
}

void write_pointee(TextWriter& out, Pointee pointee, char kind, std::string_view flags, int count) {
    const auto bits = static_cast<std::size_t>(std::max(count, 0));
    switch (kind) {
        case 'I':
        case 'i':
            return write_network_address(out, pointee, kind == 'i', flags);
        case 'M':
            return write_hex(out, pointee.bytes(6), has(flags, 'F') ? "-" : ":", 1, has(flags, 'R'));
        case 'm':
            return write_hex(out, pointee.bytes(6), "", 1, has(flags, 'R'));
        case 'h':
            return write_hex(out, pointee.bytes(count < 0 ? 1 : std::min<std::size_t>(bits, 64)), hex_separator(flags));
        case 'U':
            return write_uuid(out, pointee.bytes(16), flags);
        case 'R':
        case 'r':
            return write_resource(out, pointee.as<resource>(), kind == 'R');
        case 'b':
            return (has(flags, 'l') ? write_bit_ranges : write_bit_mask)(out, pointee.bytes((bits + 7) / 8), bits);
        default:
            out.put("0x");
            return out.number(pointee.as<std::uint64_t>(), 16, 16);
    }
}

}  // namespace

const char* describe_bad_pointer(const void* pointer) {
    if (pointer == nullptr) {
        return "(null)";
    }
    return reinterpret_cast<std::uintptr_t>(pointer) < 4096 || IS_ERR(pointer) ? "(efault)" : nullptr;
}

void write_pointer(TextWriter& out, const void* pointer, std::string_view extension, int count, Call call) {
    const char kind = extension.empty() ? ' ' : extension.front();
    if (kind == 'e' && IS_ERR(pointer)) {
        write_error(out, -PTR_ERR(pointer));
    } else if (has("sSB", kind)) {
        // As in a kernel without kallsyms: only the reports know symbols.
        out.put("0x");
        out.number(stable_address(pointer), 16);
    } else if (!has("IiMmhURrbaV", kind)) {
        write_hash(out, pointer);
    } else if (const char* stand_in = describe_bad_pointer(pointer)) {
        out.put(stand_in);
    } else {
        write_pointee(out, {pointer, call}, kind, extension.substr(1), count);
    }
}

}  // namespace verbsim::kernel
