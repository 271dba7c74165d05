// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/search/workers.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "core/base/text.hpp"
#include "core/engine/traps.hpp"
#include "sim/support/interrupt.hpp"

namespace verbsim::sim {
namespace {

using Words = std::vector<std::uint64_t>;

/// Visits a result's fields in one order, to write or to read them.
template <class Channel>
void transfer(Channel& channel, SearchResult& result) {
    const auto list = [&](auto& values, auto each) {
        std::size_t size = values.size();
        channel(size);
        values.resize(size);
        for (auto& value : values) {
            each(value);
        }
    };
    const auto word = [&](auto& value) { channel(value); };
    word(result.schedules);
    word(result.stopped);
    const auto text = [&](std::string& sentence) { list(sentence, word); };
    list(result.gaps.failures, text);
    list(result.gaps.without_device, text);
    word(result.gaps.knows_devices);
    word(result.gaps.met_limit);
    list(result.quiet_sites, word);
    list(result.racing_sites, word);
    list(result.hits, [&](Hit& hit) {
        word(hit.key);
        word(hit.kind);
        word(hit.suppressed);
        word(hit.schedule.seed);
        list(hit.schedule.racing_sites, word);
        list(hit.schedule.decisions.numbers, word);
        list(hit.schedule.decisions.deviations, [&](engine::Deviation& deviation) {
            word(deviation.kind);
            word(deviation.occasion);
            word(deviation.value);
        });
        list(hit.schedule.decisions.turns, [&](engine::Decisions::Turn& turn) {
            word(turn.task);
            word(turn.steps);
        });
    });
}

/// Its length, then its fields.
Words encode(SearchResult& result) {
    Words words{0};
    auto writer = [&](const auto& value) { words.push_back(static_cast<std::uint64_t>(value)); };
    transfer(writer, result);
    words.front() = words.size() - 1;
    return words;
}

bool send(int pipe, const Words& words) {
    for (auto bytes = std::as_bytes(std::span(words)); !bytes.empty();) {
        const ssize_t written = write(pipe, bytes.data(), bytes.size());
        if (written < 0 && errno != EINTR) {
            return false;
        }
        bytes = bytes.subspan(written < 0 ? 0 : static_cast<std::size_t>(written));
    }
    return true;
}

void require_clean_exit(pid_t pid) {
    siginfo_t end{};
    waitid(P_PID, static_cast<id_t>(pid), &end, WEXITED | WNOWAIT);
    if (end.si_code != CLD_EXITED || end.si_status != 0) {
        throw InputError("a job of the search died ({}), so the search is incomplete",
                         end.si_code == CLD_EXITED ? "it failed" : strsignal(end.si_status));
    }
}

/// A count from zero that child processes share.
class SharedCount {
public:
    SharedCount()
        : page_(mmap(nullptr, sizeof(std::uint64_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)) {
        if (page_ == MAP_FAILED) {
            throw InputError("cannot start the jobs: {}", std::strerror(errno));
        }
    }
    SharedCount(const SharedCount&) = delete;
    SharedCount& operator=(const SharedCount&) = delete;
    ~SharedCount() { munmap(page_, sizeof(std::uint64_t)); }

    std::uint64_t take() { return std::atomic_ref(*static_cast<std::uint64_t*>(page_))++; }

private:
    void* page_;
};

}  // namespace

Workers::Workers(unsigned count, const std::function<std::optional<SearchResult>(std::uint64_t)>& run) {
    const pid_t parent = getpid();
    SharedCount batches;
    for (unsigned index = 0; index < count; ++index) {
        std::array<int, 2> ends{};
        const pid_t pid = pipe(ends.data()) == 0 ? fork() : -1;
        if (pid < 0) {
            throw InputError("cannot start job {} of {}: {}", index + 1, count, std::strerror(errno));
        }
        if (pid != 0) {
            close(ends[1]);
            workers_.push_back({pid, ends[0]});
            continue;
        }
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        std::signal(SIGINT, SIG_IGN);
        engine::Traps::restart_watchdog();
        while (getppid() == parent && !interrupted()) {
            const std::uint64_t batch = batches.take();
            std::optional<SearchResult> result = send(ends[1], {batch}) ? run(batch) : std::nullopt;
            if (!result || !send(ends[1], encode(*result)) || result->stopped) {
                break;
            }
        }
        _exit(0);
    }
}

Workers::~Workers() {
    for (const Worker& worker : workers_) {
        kill(worker.pid, SIGKILL);
    }
    for (const Worker& worker : workers_) {
        close(worker.pipe);
        waitpid(worker.pid, nullptr, 0);
    }
}

bool Workers::receive(const Worker& worker, void* data, std::size_t bytes) {
    constexpr int poll_timeout_ms = 100;
    for (auto* next = static_cast<char*>(data); bytes != 0;) {
        if (interrupted() && !std::exchange(told_to_stop_, true)) {
            for (const Worker& each : workers_) {
                kill(each.pid, SIGTERM);
            }
        }
        pollfd readable{worker.pipe, POLLIN, 0};
        if (poll(&readable, 1, poll_timeout_ms) <= 0) {
            continue;
        }
        const ssize_t count = read(worker.pipe, next, bytes);
        if (count == 0 || (count < 0 && errno != EINTR)) {
            require_clean_exit(worker.pid);
            return false;
        }
        next += std::max<ssize_t>(count, 0);
        bytes -= static_cast<std::size_t>(std::max<ssize_t>(count, 0));
    }
    return true;
}

std::optional<SearchResult> Workers::next() {
    Worker* first = nullptr;
    for (Worker& worker : workers_) {
        if (std::uint64_t batch = 0; !worker.batch && receive(worker, &batch, sizeof(batch))) {
            worker.batch = batch;
        }
        if (worker.batch && (first == nullptr || worker.batch < first->batch)) {
            first = &worker;
        }
    }
    std::uint64_t size = 0;
    if (first == nullptr || !receive(*first, &size, sizeof(size))) {
        return std::nullopt;
    }
    Words words(size);
    if (!receive(*first, words.data(), size * sizeof(size))) {
        return std::nullopt;
    }
    first->batch.reset();
    SearchResult result;
    auto reader = [position = words.begin()]<class Value>(Value& value) mutable {
        value = static_cast<Value>(*position++);
    };
    transfer(reader, result);
    return result;
}

}  // namespace verbsim::sim
