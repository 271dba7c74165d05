// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <span>

#include "uapi/simulated_process.hpp"

/// Small counterparts of libibverbs and librdmacm, for simulated processes. Results are 0 or a handle, or else a
/// negative errno.
namespace verbsim::sim {

using uapi::UserAddress;

template <class T>
std::span<const std::byte> bytes_of(const T& value) {
    return {reinterpret_cast<const std::byte*>(&value), sizeof(value)};
}

template <class T>
std::span<std::byte> room_of(T& value) {
    return {reinterpret_cast<std::byte*>(&value), sizeof(value)};
}

/// One thread of a simulated process, and the page in which it lays out the arguments of each system call.
class Caller {
public:
    /// The current task becomes that thread.
    explicit Caller(uapi::SimulatedProcess& process);
    Caller(const Caller&) = delete;
    Caller& operator=(const Caller&) = delete;
    virtual ~Caller() = default;

    /// Copies bytes into the page, right behind those before them. They are for the next call.
    UserAddress place(std::span<const std::byte> bytes);
    /// Room for an answer, in the page's other half.
    UserAddress reserve(std::size_t bytes);

    /// Writes all that was placed from `start` on. Gives 0 for a write that is accepted.
    int write(int descriptor, UserAddress start);
    /// Gives 0 for a read that succeeds.
    int read(int descriptor, UserAddress room, std::size_t bytes);
    int ioctl(int descriptor, unsigned request, UserAddress argument);

    uapi::SimulatedProcess& process;
    /// O_NONBLOCK, for every file.
    bool nonblocking = false;

protected:
    /// The arguments are complete, and the call comes next. A fuzzer changes them here.
    virtual void about_to_call(UserAddress /*arguments*/, std::size_t /*bytes*/) {}

private:
    void begin_call();

    UserAddress page_;
    std::size_t placed_ = 0;
    std::size_t reserved_ = 0;
};

}  // namespace verbsim::sim
