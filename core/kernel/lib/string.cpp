// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The string functions that modules import. The host's do the work, once the checkers have seen the bytes.

#include <strings.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>

#include "core/base/export.hpp"
#include "core/check/memory.hpp"
#include "core/check/memory/uninitialised.hpp"
#include "core/kernel/memory/foreign.hpp"

namespace verbsim::kernel {
namespace {

using std::size_t;

void reads(const void* address, size_t bytes, Call call) {
    if (bytes != 0) {
        check::module_access(address, bytes, check::Access::read, call);
    }
}

/// False if the write would run on past the end of the heap, as one of a negative length does.
bool writes(void* address, size_t bytes, Call call) {
    if (bytes == 0) {
        return false;
    }
    check::module_access(address, bytes, check::Access::write, call);
    const Area& heap = machine().heap;
    const size_t offset = heap.offset_of(address);
    return offset >= heap.capacity() || bytes <= heap.capacity() - offset;
}

size_t length_of(const char* text, Call call, size_t limit = SIZE_MAX / 2) {
    const size_t length = strnlen(text, limit);
    reads(text, std::min(length + 1, limit), call);
    return length;
}

void* copy(void* to, const void* from, size_t bytes, Call call) {
    if (is_foreign(to) || is_foreign(from)) [[unlikely]] {
        move_physical(to, from, bytes, call);
        return to;
    }
    reads(from, bytes, call);
    if (!writes(to, bytes, call)) {
        return to;
    }
    check::copy_skipped(to, from, bytes);
    return std::memmove(to, from, bytes);
}

void* fill(void* to, int byte, size_t bytes, Call call) {
    return writes(to, bytes, call) ? std::memset(to, byte, bytes) : to;
}

void copy_terminated(char* to, const char* from, size_t length, Call call) {
    if (writes(to, length + 1, call)) {
        std::memmove(to, from, length);
        to[length] = '\0';
    }
}

/// Reads only as far as the first difference.
int compare(const char* left, const char* right, size_t limit, bool any_case, Call call) {
    const auto fold = [any_case](unsigned char character) { return any_case ? std::tolower(character) : character; };
    int difference = 0;
    size_t used = 0;
    while (used < limit) {
        difference = fold(static_cast<unsigned char>(left[used])) - fold(static_cast<unsigned char>(right[used]));
        if (left[used++] == '\0' || difference != 0) {
            break;
        }
    }
    reads(left, used, call);
    reads(right, used, call);
    return any_case ? difference : std::clamp(difference, -1, 1);
}

void* module_memcpy(void* to, const void* from, size_t bytes) {
    return copy(to, from, bytes, caller("memcpy"));
}

void* module_memmove(void* to, const void* from, size_t bytes) {
    return copy(to, from, bytes, caller("memmove"));
}

void* module_memset(void* to, int byte, size_t bytes) {
    return fill(to, byte, bytes, caller("memset"));
}

int module_memcmp(const void* left, const void* right, size_t bytes) {
    const Call call = caller("memcmp");
    reads(left, bytes, call);
    reads(right, bytes, call);
    return bytes == 0 ? 0 : std::memcmp(left, right, bytes);
}

const void* module_memchr(const char* start, int byte, size_t bytes) {
    const auto* found = static_cast<const char*>(std::memchr(start, byte, bytes));
    reads(start, found != nullptr ? static_cast<size_t>(found - start) + 1 : bytes, caller("memchr"));
    return found;
}

const void* module_memchr_inv(const char* start, int byte, size_t bytes) {
    reads(start, bytes, caller("memchr_inv"));
    const char* found =
        std::find_if(start, start + bytes, [byte](char other) { return other != static_cast<char>(byte); });
    return found != start + bytes ? found : nullptr;
}

size_t module_strlen(const char* text) {
    return length_of(text, caller("strlen"));
}

size_t module_strnlen(const char* text, size_t limit) {
    return length_of(text, caller("strnlen"), limit);
}

char* module_strcpy(char* to, const char* from) {
    const Call call = caller("strcpy");
    copy_terminated(to, from, length_of(from, call), call);
    return to;
}

char* module_strncpy(char* to, const char* from, size_t size) {
    const Call call = caller("strncpy");
    length_of(from, call, size);
    return writes(to, size, call) ? std::strncpy(to, from, size) : to;
}

long module_sized_strscpy(char* to, const char* from, size_t size) {
    const Call call = caller("strscpy");
    if (size == 0) {
        return -E2BIG;
    }
    const size_t length = length_of(from, call, size);
    copy_terminated(to, from, std::min(length, size - 1), call);
    return length < size ? static_cast<long>(length) : -E2BIG;
}

char* module_strcat(char* to, const char* from) {
    const Call call = caller("strcat");
    char* end = to + length_of(to, call);
    copy_terminated(end, from, length_of(from, call), call);
    return to;
}

size_t module_strlcat(char* to, const char* from, size_t size) {
    const Call call = caller("strlcat");
    const size_t used = length_of(to, call);
    const size_t length = length_of(from, call);
    if (used < size) {
        copy_terminated(to + used, from, std::min(length, size - used - 1), call);
    }
    return used + length;
}

int module_strcmp(const char* left, const char* right) {
    return compare(left, right, SIZE_MAX, false, caller("strcmp"));
}

int module_strncmp(const char* left, const char* right, size_t limit) {
    return compare(left, right, limit, false, caller("strncmp"));
}

int module_strcasecmp(const char* left, const char* right) {
    return compare(left, right, SIZE_MAX, true, caller("strcasecmp"));
}

int module_strncasecmp(const char* left, const char* right, size_t limit) {
    return compare(left, right, limit, true, caller("strncasecmp"));
}

const char* module_strchr(const char* text, int character) {
    const char* found = strchrnul(text, character);
    reads(text, static_cast<size_t>(found - text) + 1, caller("strchr"));
    return *found == static_cast<char>(character) ? found : nullptr;
}

const char* module_strrchr(const char* text, int character) {
    length_of(text, caller("strrchr"));
    return std::strrchr(text, character);
}

const char* module_strstr(const char* text, const char* part) {
    const Call call = caller("strstr");
    length_of(text, call);
    length_of(part, call);
    return std::strstr(text, part);
}

size_t module_strspn(const char* text, const char* accepted) {
    const size_t length = std::strspn(text, accepted);
    reads(text, length + 1, caller("strspn"));
    return length;
}

size_t module_strcspn(const char* text, const char* rejected) {
    const size_t length = std::strcspn(text, rejected);
    reads(text, length + 1, caller("strcspn"));
    return length;
}

}  // namespace

VERBSIM_EXPORT_AS(memcpy, module_memcpy);
VERBSIM_EXPORT_AS(memmove, module_memmove);
VERBSIM_EXPORT_AS(memset, module_memset);
VERBSIM_EXPORT_AS(memcmp, module_memcmp);
VERBSIM_EXPORT_AS(memchr, module_memchr);
VERBSIM_EXPORT_AS(memchr_inv, module_memchr_inv);
VERBSIM_EXPORT_AS(strlen, module_strlen);
VERBSIM_EXPORT_AS(strnlen, module_strnlen);
VERBSIM_EXPORT_AS(strcpy, module_strcpy);
VERBSIM_EXPORT_AS(strncpy, module_strncpy);
VERBSIM_EXPORT_AS(sized_strscpy, module_sized_strscpy);
VERBSIM_EXPORT_AS(strcat, module_strcat);
VERBSIM_EXPORT_AS(strlcat, module_strlcat);
VERBSIM_EXPORT_AS(strcmp, module_strcmp);
VERBSIM_EXPORT_AS(strncmp, module_strncmp);
VERBSIM_EXPORT_AS(strcasecmp, module_strcasecmp);
VERBSIM_EXPORT_AS(strncasecmp, module_strncasecmp);
VERBSIM_EXPORT_AS(strchr, module_strchr);
VERBSIM_EXPORT_AS(strrchr, module_strrchr);
VERBSIM_EXPORT_AS(strstr, module_strstr);
VERBSIM_EXPORT_AS(strspn, module_strspn);
VERBSIM_EXPORT_AS(strcspn, module_strcspn);

}  // namespace verbsim::kernel
