// Traces a path back through a table that is too large to keep.
//
// The table is filled forwards and a few of its lines are saved. The parts between them are then
// filled again and traced, last first, each in the same way. Unlike Hirschberg's method, this
// breaks ties exactly as the whole table would.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace gsd {

// The memory that one thread gives to a table, and again to each level of saved lines. The fuzzer
// shrinks it, so that short pairs take the route of long ones.
#ifndef GSD_BUDGET
#define GSD_BUDGET (16 << 20)
#endif
constexpr int64_t BUDGET = GSD_BUDGET;

inline int64_t parts_for(int64_t line_bytes) {
    return std::clamp<int64_t>(BUDGET / (line_bytes + 1), 4, 64);
}

// `line` is the state of `table` at position `first`, and is used up. A table provides:
//   plan(line, first, last)     the number of parts to cut this range into; 1 if it can be traced
//   advance(line, first, last)  move the line from `first` to `last`
//   trace(line, first, last)    fill the range and follow the path back through it
template <class Table, class Line>
void rewind(Table& table, Line& line, int64_t first, int64_t last) {
    const int64_t parts = table.plan(line, first, last);
    if (parts == 1 || last - first <= 1) return table.trace(line, first, last);
    const int64_t step = (last - first + parts - 1) / parts;
    std::vector<Line> saved;
    for (; first + step < last; first += step) {
        saved.push_back(line);
        table.advance(line, first, first + step);
    }
    rewind(table, line, first, last);
    for (; !saved.empty(); saved.pop_back(), first -= step)
        rewind(table, saved.back(), first - step, first);
}

}  // namespace gsd
