// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/workloads/clients/caller.hpp"

#include <algorithm>

namespace verbsim::sim {

Caller::Caller(uapi::SimulatedProcess& process) : process(process), page_(process.allocate(kernel::page_size)) {
    process.enter();
}

UserAddress Caller::place(std::span<const std::byte> bytes) {
    const UserAddress address = page_ + std::exchange(placed_, placed_ + bytes.size());
    process.write(address, bytes);
    return address;
}

UserAddress Caller::reserve(std::size_t bytes) {
    static constexpr std::array<std::byte, kernel::page_size / 2> zeroes{};
    const UserAddress address = page_ + zeroes.size() + std::exchange(reserved_, reserved_ + bytes);
    process.write(address, std::span(zeroes).first(std::min(bytes, zeroes.size())));
    return address;
}

void Caller::begin_call() {
    reserved_ = 0;
    about_to_call(page_, std::exchange(placed_, 0));
}

int Caller::write(int descriptor, UserAddress start) {
    const std::size_t bytes = page_ + placed_ - start;
    begin_call();
    return static_cast<int>(std::min(process.write(descriptor, start, bytes, nonblocking), 0L));
}

int Caller::read(int descriptor, UserAddress room, std::size_t bytes) {
    begin_call();
    return static_cast<int>(std::min(process.read(descriptor, room, bytes, nonblocking), 0L));
}

int Caller::ioctl(int descriptor, unsigned request, UserAddress argument) {
    begin_call();
    return static_cast<int>(process.ioctl(descriptor, request, argument));
}

}  // namespace verbsim::sim
