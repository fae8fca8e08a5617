// Aligns two word graphs: optional words, fragments and alternations.
//
// A gap costs `gap`, a substitution one more, a skipped optional word 2 and a skipped "@" 0.001.
// With a gap of 3 in single precision this is sclite, some of whose ties are settled by rounding.
// With a gap larger than all the small costs together, in double precision, it gives fewest errors.
#pragma once

#include <limits>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>

#include "path.hpp"
#include "rewind.hpp"

namespace gsd {

// What each symbol of a document is. FRAGMENT is added to PLAIN or OPTIONAL.
enum Kind : int32_t { PLAIN, OPTIONAL, FRAGMENT, NOTHING = 4, OPEN, OR, CLOSE };

// A document as the caller gives it. `used` is set for the words on the chosen path.
struct Symbols {
    Words words;
    const int32_t* kinds;
    bool* used;

    bool is_plain() const {
        return std::all_of(kinds, kinds + words.size, [](int32_t kind) { return kind == PLAIN; });
    }
};

// A node is a symbol that follows node `before`, or the join of `before` and `other`.
struct Node {
    int32_t before, other, kind, symbol;
    Word word;
    int32_t last_use = 0;

    bool is_join() const { return other >= 0; }
};

// Nodes in order, from a start node to the one at which every path ends.
inline std::vector<Node> graph_of(const Symbols& symbols, int64_t vocabulary) {
    struct Alternation {
        int32_t start, end;
    };
    std::vector<Node> nodes{{0, -1, NOTHING, 0, 0}};
    std::vector<Alternation> open;
    int32_t tip = 0;
    auto add = [&](Node node) {
        tip = nodes[node.before].last_use = nodes.size();
        if (node.is_join()) nodes[node.other].last_use = tip;
        nodes.push_back(node);
    };
    for (int32_t i = 0; i < symbols.words.size; ++i) {
        const int32_t kind = symbols.kinds[i];
        const Word word = symbols.words[i];
        if (kind >= PLAIN && kind <= NOTHING && word >= 0 && word < vocabulary) {
            add({tip, -1, kind, i, word});
        } else if (kind == OPEN) {
            open.push_back({tip, -1});
        } else if ((kind == OR || kind == CLOSE) && !open.empty() && tip != open.back().start) {
            if (open.back().end >= 0) add({open.back().end, tip, NOTHING, i, 0});
            open.back().end = tip;
            if (kind == OR)
                tip = open.back().start;
            else
                open.pop_back();
        } else {
            throw std::invalid_argument("a word graph is malformed");
        }
    }
    if (!open.empty()) throw std::invalid_argument("a word graph is malformed");
    return nodes;
}

inline bool is_fragment(const std::string& word) {
    return word.size() > 1 && (word.front() == '-' || word.back() == '-');
}

// Whether `fragment`, such as "-ing" or "ref-", is that part of `word`.
inline bool is_part(const std::string& fragment, const std::string& word) {
    const size_t size = fragment.size() - 1;
    if (!is_fragment(fragment)) return fragment == word;
    if (word.size() < size) return false;
    if (fragment[0] == '-') return !word.compare(word.size() - size, size, fragment, 1, size);
    return !word.compare(0, size, fragment, 0, size);
}

template <class Cost>
class GraphAligner {
public:
    GraphAligner(const Symbols& reference, const Symbols& hypothesis, Cost gap,
                 const std::vector<std::string>& spellings, Pulse& pulse, Path& path)
        : spoken_(graph_of(reference, spellings.size())),
          heard_(graph_of(hypothesis, spellings.size())),
          reference_(reference), hypothesis_(hypothesis), spellings_(spellings),
          skip_{gap, 2, gap, 2, Cost(0.001)}, pulse_(pulse), path_(path),
          row_(spoken_.size() - 1), column_(heard_.size() - 1) {}

    void align() {
        Line line;
        rewind(*this, line, 0, spoken_.size());
    }

    // The rows that later ones depend on, by reference node.
    using Line = std::map<int32_t, std::shared_ptr<const Cost[]>>;

    int64_t plan(const Line& line, int64_t first, int64_t last) const {
        const int64_t bytes = sizeof(Cost) * (column_ + 1);
        if (row_ < first || (last - first) * bytes <= BUDGET) return 1;
        return parts_for(bytes * line.size());
    }

    void advance(Line& line, int64_t first, int64_t last) {
        for (int32_t i = first; i < last; ++i) {
            fill(line, i);
            for (const int32_t earlier : {spoken_[i].before, spoken_[i].other})
                if (i && earlier >= 0 && spoken_[earlier].last_use == i) line.erase(earlier);
        }
    }

    void trace(Line& line, int64_t first, int64_t) {
        for (int64_t i = first; i <= row_; ++i) fill(line, i);
        while (row_ >= first && (row_ || column_)) step_back(line);
        line.clear();
    }

private:
    static constexpr Cost NEVER = std::numeric_limits<Cost>::infinity();

    Cost pairing(const Node& a, const Node& b) const {
        if ((a.kind | b.kind) < FRAGMENT) return a.word == b.word ? 0 : skip_[PLAIN] + 1;
        if (a.kind == NOTHING || b.kind == NOTHING) return NEVER;
        const std::string &x = spellings_[a.word], &y = spellings_[b.word];
        return (is_fragment(x) ? is_part(x, y) : is_part(y, x)) ? 0 : skip_[PLAIN] + 1;
    }

    // Columns past the trace are never needed again, so they are left out.
    void fill(Line& line, int32_t i) {
        const Node a = spoken_[i];
        const int32_t last = column_;
        pulse_.spend(last + 1);
        std::shared_ptr<Cost[]> made(new Cost[last + 1]);
        Cost* row = made.get();
        const Cost* above = i ? line.at(a.before).get() : nullptr;
        if (a.is_join()) {
            const Cost* other = line.at(a.other).get();
            for (int32_t j = 0; j <= last; ++j) row[j] = std::min(above[j], other[j]);
        } else {
            Cost cost = row[0] = i ? above[0] + skip_[a.kind] : 0;
            for (int32_t j = 1; j <= last; ++j) {
                const Node& b = heard_[j];
                if (b.before != j - 1) cost = row[b.before];
                if (b.is_join()) {
                    cost = std::min(cost, row[b.other]);
                } else {
                    const Cost paired = i ? above[b.before] + pairing(a, b) : NEVER;
                    const Cost deleted = i ? above[j] + skip_[a.kind] : NEVER;
                    cost = std::min(cost + skip_[b.kind], std::min(paired, deleted));
                }
                row[j] = cost;
            }
        }
        line[i] = std::move(made);
    }

    // Ties go to the earlier branch; then to a pairing, an insertion and a deletion, in that order.
    void step_back(const Line& line) {
        const Node &a = spoken_[row_], &b = heard_[column_];
        const Cost *row = line.at(row_).get(), *above = line.at(a.before).get();
        const Cost cost = row[column_];
        if (a.is_join()) {
            row_ = above[column_] == cost ? a.before : a.other;
        } else if (b.is_join()) {
            column_ = row[b.before] == cost ? b.before : b.other;
        } else if (row_ && column_ && above[b.before] + pairing(a, b) == cost) {
            path_.prepend(pairing(a, b) ? SUBSTITUTION : CORRECT);
            reference_.used[a.symbol] = hypothesis_.used[b.symbol] = true;
            row_ = a.before, column_ = b.before;
        } else if (column_ && row[b.before] + skip_[b.kind] == cost) {
            pass_over(b, hypothesis_, b.kind & OPTIONAL ? FREE_INSERTION : INSERTION);
            column_ = b.before;
        } else {
            pass_over(a, reference_, a.kind & OPTIONAL ? FREE_DELETION : DELETION);
            row_ = a.before;
        }
    }

    void pass_over(const Node& node, const Symbols& symbols, Tag tag) {
        if (node.kind == NOTHING) return;
        path_.prepend(tag);
        symbols.used[node.symbol] = true;
    }

    const std::vector<Node> spoken_, heard_;
    const Symbols reference_, hypothesis_;
    const std::vector<std::string>& spellings_;
    const Cost skip_[NOTHING + 1];  // by kind
    Pulse& pulse_;
    Path& path_;
    int32_t row_, column_;  // where the trace has got to
};

}  // namespace gsd
