// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "uapi/uverbs/command.hpp"

#include <algorithm>
#include <cstring>

#include "uapi/uverbs/attributes.hpp"

namespace verbsim::uapi::uverbs {

int deliver_padded(UserAddress to, std::size_t room, const void* from, std::size_t bytes) {
    if (const int error = deliver(to, from, std::min(room, bytes))) {
        return error;
    }
    return room <= bytes || clear_user(user_pointer(to + bytes), room - bytes) == 0 ? 0 : -EFAULT;
}

int Command::fetch(void* to, UserAddress from, std::size_t bytes) const {
    const std::size_t offset = from - known_address_;
    if (offset >= known_bytes_.size() || bytes > known_bytes_.size() - offset) {
        return uapi::fetch(to, from, bytes);
    }
    std::memcpy(to, &known_bytes_[offset], bytes);
    return 0;
}

bool Command::is_cleared(UserAddress address, std::size_t bytes) const {
    if (bytes > std::numeric_limits<u16>::max()) {
        return false;
    }
    for (std::size_t done = 0; done < bytes;) {
        std::array<u8, 512> piece{};
        const std::size_t count = std::min(piece.size(), bytes - done);
        if (fetch(piece.data(), address + done, count) != 0 || piece != decltype(piece){}) {
            return false;
        }
        done += count;
    }
    return true;
}

int Command::read_request(void* request, std::size_t bytes) const {
    const UserAddress start = user_address(ucore.inbuf);
    if (const int error = fetch(request, start, std::min(bytes, ucore.inlen))) {
        return error;
    }
    return ucore.inlen <= bytes || is_cleared(start + bytes, ucore.inlen - bytes) ? 0 : -EOPNOTSUPP;
}

int Command::respond(const void* response, std::size_t bytes) const {
    const int error = deliver_padded(user_address(ucore.outbuf), ucore.outlen, response, bytes);
    return error != 0 ? error : mark_response();
}

int Command::mark_response() const {
    return attributes != nullptr && attributes->has(UVERBS_ATTR_CORE_OUT)
               ? attributes->mark_written(UVERBS_ATTR_CORE_OUT)
               : 0;
}

int Command::find_context() {
    ib_ucontext* found = file.context();
    if (!IS_ERR(found)) {
        context = found;
    }
    return PTR_ERR_OR_ZERO(found);
}

int Command::finish(int result) {
    if (auto* object = static_cast<Object*>(std::exchange(uobject, nullptr))) {
        end_creation(*this, *object, result == 0 && object->object != nullptr);
    }
    return result;
}

}  // namespace verbsim::uapi::uverbs
