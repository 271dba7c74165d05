// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

/// Which blocks of the heap are a module's leak, once it has been unloaded and the machine has come to rest.
///
/// All that a module allocates itself is. What a tree's vmlinux allocates in a module's call may instead be a cache
/// that Linux keeps, such as a route. So that is a leak only if nothing of Linux's points at it, as in kmemleak, or if
/// it is an entry that only its maker can remove.
namespace verbsim::check {

/// The blocks of `allocator` are such entries. `noun` starts a sentence: "A socket".
void name_entries(const void* allocator, const char* noun);

/// Whether each place in a tree's modules has as many live blocks as it had at the snapshot, and vmlinux holds nothing
/// new for them.
bool core_holds_what_it_booted_with();
/// Reports the ids, QPs and the like that a tree's modules still have for the user's. False if there are none.
bool report_objects_left_in_core();
/// Reports the leaks of the user's modules, and of a tree's if those are unloaded, once for each place.
void report_leaks(bool core_is_unloaded = false);

}  // namespace verbsim::check
