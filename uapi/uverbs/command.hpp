// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <limits>
#include <span>

#include "core/rdma/user_verbs.hpp"
#include "uapi/services.hpp"
#include "uapi/uverbs/user_file.hpp"

namespace verbsim::uapi::uverbs {

class Attributes;

inline void* user_pointer(UserAddress address) {
    return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

inline UserAddress user_address(const void* pointer) {
    return reinterpret_cast<UserAddress>(pointer);
}

/// Fills `room` bytes: with as much of the data as fits, then with zeroes.
int deliver_padded(UserAddress to, std::size_t room, const void* from, std::size_t bytes);

/// One write command or ioctl method, while it runs. `ucore` is a write command's own request and response.
class Command : public uverbs_attr_bundle {
public:
    explicit Command(UserFile& file) : uverbs_attr_bundle{.ufile = &file}, file(file) {}
    Command(const Command&) = delete;
    Command& operator=(const Command&) = delete;
    ~Command() = default;

    /// Tells of bytes that have been copied from the process already. They must outlive the command.
    void remember(UserAddress address, std::span<const std::byte> bytes) {
        known_address_ = address;
        known_bytes_ = bytes;
    }
    /// `uapi::fetch`, which spares the process a second visit for those bytes.
    int fetch(void* to, UserAddress from, std::size_t bytes) const;
    /// Whether the process has only zeroes there: what a newer library sends for features that it does not use.
    [[nodiscard]] bool is_cleared(UserAddress address, std::size_t bytes) const;

    /// What the process leaves out stays as it is. What it adds must be zeroes.
    template <class Request>
    int read_request(Request& request) const {
        return read_request(&request, sizeof(request));
    }
    template <class Response>
    int respond(const Response& response) const {
        return respond(&response, sizeof(response));
    }
    /// Tells the process that its response is valid, if it came by ioctl.
    [[nodiscard]] int mark_response() const;
    /// For the `response_length` of an extended response.
    [[nodiscard]] u32 room_for(std::size_t bytes) const { return static_cast<u32>(std::min(bytes, ucore.outlen)); }

    /// Gives the command the file's context, or fails as `UserFile::context` does.
    int find_context();

    /// Begins the one object that a command may make. It is kept if the command succeeds and has given it hardware.
    template <class Kind>
    int create(const ObjectType& type, Kind*& object) {
        Object* fresh = begin_creation(*this, type);
        if (IS_ERR(fresh)) {
            return PTR_ERR(fresh);
        }
        uobject = fresh;
        object = static_cast<Kind*>(fresh);
        return 0;
    }
    template <class Request, class Kind>
    int read_and_create(Request& request, const ObjectType& type, Kind*& object) {
        const int error = read_request(request);
        return error != 0 ? error : create(type, object);
    }
    template <class Kind>
    [[nodiscard]] Kind& created() const {
        return static_cast<Kind&>(*static_cast<Object*>(uobject));
    }
    /// Keeps or undoes that object, and passes on the handler's result.
    int finish(int result);

    UserFile& file;
    /// Null unless the command came by ioctl.
    Attributes* attributes = nullptr;

private:
    int read_request(void* request, std::size_t bytes) const;
    int respond(const void* response, std::size_t bytes) const;

    UserAddress known_address_ = 0;
    std::span<const std::byte> known_bytes_;
};

}  // namespace verbsim::uapi::uverbs
