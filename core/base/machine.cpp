// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "core/base/machine.hpp"

#include <algorithm>
#include <stdexcept>

#include "core/base/arena.hpp"

namespace verbsim {
namespace {

constexpr std::size_t gibibyte = std::size_t{1} << 30;
// Free under the address layouts of AddressSanitizer and ThreadSanitizer too.
constexpr std::uintptr_t first_address = 0x7e90'0000'0000;

}  // namespace

Machine::Machine(Sink& sink, bool with_checks)
    : arena(first_address, 2 * gibibyte),
      heap(first_address + 4 * gibibyte, 4 * gibibyte),
      shadow(first_address + 12 * gibibyte, gibibyte / 2),
      sink(sink) {
    if (detail::active_machine != nullptr) {
        throw std::logic_error("a process runs one machine at a time");
    }
    detail::active_machine = this;
    checks_are_on = with_checks;
    new (arena.take(sizeof(arena::detail::Root), alignof(arena::detail::Root))) arena::detail::Root{};
    snapshot();
}

Machine::~Machine() {
    detail::active_machine = nullptr;
}

void Machine::snapshot() {
    arena.save();
    heap.save();
    shadow.save();
    saved_data_.clear();
    for (const Image& image : images()) {
        saved_data_.emplace_back(image.data.begin(), image.data.end());
    }
}

void Machine::reset() {
    arena.restore();
    heap.restore();
    shadow.restore();
    for (std::size_t index = 0; index < saved_data_.size(); ++index) {
        std::copy(saved_data_[index].begin(), saved_data_[index].end(), images()[index].data.begin());
    }
}

}  // namespace verbsim
