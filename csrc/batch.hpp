// Runs a batch of pairs on several threads while the caller's thread stays responsive.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <vector>

#include "path.hpp"

namespace gsd {

// Each thread calls `start(pulse)` for a task with its own scratch space, then `task(pair)`.
// `report(pairs done)` is called on this thread every so often; if it throws, all work stops.
template <class Start>
void run_batch(int64_t pairs, int64_t threads, Start start, std::function<void(int64_t)> report) {
    using namespace std::chrono;
    constexpr milliseconds interval{100};
    struct Abandoned {};
    std::atomic<int64_t> next{0}, done{0};
    std::atomic<bool> abandoned{false};
    threads = std::clamp<int64_t>(threads, 1, std::max<int64_t>(pairs, 1));
    const int64_t share = std::clamp<int64_t>(pairs / threads / 64, 1, 256);

    auto work = [&](std::function<void()> check) {
        Pulse pulse([&] {
            if (abandoned) throw Abandoned{};
            check();
        });
        try {
            auto task = start(pulse);
            for (int64_t first; (first = next.fetch_add(share)) < pairs;) {
                const int64_t last = std::min(first + share, pairs);
                for (int64_t pair = first; pair < last; ++pair) task(pair);
                done += last - first;
            }
        } catch (const Abandoned&) {
        } catch (...) {
            abandoned = true;
            throw;
        }
    };

    std::vector<std::future<void>> others;
    try {
        for (int64_t i = 1; i < threads; ++i)
            others.push_back(std::async(std::launch::async, work, [] {}));
        work([&, reported = steady_clock::now()]() mutable {
            if (steady_clock::now() - reported < interval) return;
            report(done);
            reported = steady_clock::now();
        });
        for (auto& other : others) {
            while (other.wait_for(interval) == std::future_status::timeout) report(done);
            other.get();
        }
    } catch (...) {
        abandoned = true;
        throw;
    }
}

}  // namespace gsd
