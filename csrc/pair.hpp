// Aligns two word sequences: the plain dynamic programme, run only inside their corridor.
//
// It maximises a score in which gaps are free (see corridor.hpp), so one column can be updated in
// place: a value left over from an earlier column is still the score of some path.
#pragma once

#include "corridor.hpp"

namespace gsd {

class PairAligner {
public:
    PairAligner(Pulse& pulse, bool sclite)
        : pulse_(pulse), sclite_(sclite), fewest_errors_(pulse), nist_(pulse) {}

    void align(Words reference, Words hypothesis, Path& path) {
        int64_t n = reference.size, m = hypothesis.size;
        pulse_.spend(1 + n + m);
        for (; n && m && reference[n - 1] == hypothesis[m - 1]; --n, --m) path.prepend(CORRECT);
        row_ = n;
        if (m) {
            renumber({reference.ids, n}, {hypothesis.ids, m});
            const Words spoken{reference_.data(), n}, heard{hypothesis_.data(), m};
            corridor_.top.resize(m + 1), corridor_.bottom.resize(m + 1);
            if (sclite_)
                nist_.find(spoken, heard, corridor_);
            else
                fewest_errors_.find(spoken, heard, corridor_);
            const int64_t gap = sclite_ ? 3 : n + m + 1;
            match_ = 2 * gap, mismatch_ = gap - 1;
            path_ = &path, column_ = m, goal_ = 0;
            start_.assign(n + 1, 0);
            rewind(*this, start_, 0, m);
        }
        for (; row_; --row_) path.prepend(DELETION);
    }

    // The fewest errors, without a path.
    int64_t distance(Words reference, Words hypothesis) {
        int64_t n = reference.size, m = hypothesis.size, same = 0;
        pulse_.spend(1 + n + m);
        while (n && m && reference[n - 1] == hypothesis[m - 1]) --n, --m;
        while (n && m && reference[same] == hypothesis[same]) --n, --m, ++same;
        renumber({reference.ids + same, n}, {hypothesis.ids + same, m});
        return n + m - fewest_errors_.best_score({reference_.data(), n}, {hypothesis_.data(), m});
    }

    using Line = std::vector<int64_t>;

    int64_t plan(Line& scores, int64_t first, int64_t last) {
        if (cells(first, last) <= BUDGET) return 1;
        int32_t top = corridor_.top[first];
        while (scores[top] + match_ * (column_ - first) < goal_) ++top;
        for (int64_t j = first + 1; j <= last; ++j) {
            corridor_.top[j] = std::max(corridor_.top[j], top);
            corridor_.bottom[j] = std::min<int64_t>(corridor_.bottom[j], row_);
        }
        return cells(first, last) <= BUDGET ? 1 : parts_for(sizeof(int64_t) * scores.size());
    }

    void advance(Line& scores, int64_t first, int64_t last) { fill<false>(scores, first, last); }

    void trace(Line& scores, int64_t first, int64_t last) {
        int64_t end = cells(first, last);
        if (int64_t(moves_.size()) < end) moves_.resize(end);
        fill<true>(scores, first, last);
        goal_ = scores[row_];
        while (column_ > first) {
            const uint8_t tag = row_ ? moves_[end - 1 - (corridor_.bottom[column_] - row_)]
                                     : uint8_t{INSERTION};
            path_->prepend(tag);
            goal_ -= match_ * (tag == CORRECT) + mismatch_ * (tag == SUBSTITUTION);
            row_ -= tag != INSERTION;
            if (tag != DELETION) end -= height(column_--);
        }
    }

private:
    int64_t height(int64_t j) const { return corridor_.bottom[j] - corridor_.top[j] + 1; }

    int64_t cells(int64_t first, int64_t last) const {
        int64_t total = 0;
        for (int64_t j = first + 1; j <= last; ++j) total += height(j);
        return total;
    }

    template <bool KEEP>
    void fill(Line& line, int64_t first, int64_t last) {
        int64_t* scores = line.data();
        const Word* spoken = reference_.data();
        const int64_t match = match_, mismatch = mismatch_;
        uint8_t* move = moves_.data();
        for (int64_t j = first + 1; j <= last; ++j) {
            const Word word = hypothesis_[j - 1];
            const int64_t top = std::max(corridor_.top[j], 1), bottom = corridor_.bottom[j];
            if (KEEP) move += top - corridor_.top[j];
            int64_t corner = scores[top - 1], above = corner;
            for (int64_t i = top; i <= bottom; ++i) {
                const bool wrong = spoken[i - 1] != word;
                const int64_t diagonal = corner + (wrong ? mismatch : match);
                corner = scores[i];
                above = scores[i] = std::max(above, std::max(diagonal, corner));
                if (KEEP) *move++ = above == diagonal ? wrong : DELETION + (above == corner);
            }
            pulse_.spend(height(j));
        }
    }

    // Numbers each word by its first place in the hypothesis, from 1, or 0 if it has none there.
    void renumber(Words reference, Words hypothesis) {
        int bits = 4;
        while ((int64_t{1} << bits) < std::min(16 * hypothesis.size, 2 * hypothesis.size + 4096))
            ++bits;
        slots_.assign(size_t{1} << bits, 0);
        auto slot_of = [&](Word word) -> Word& {
            uint32_t at = uint32_t(word) * 0x9E3779B1u >> (32 - bits);
            while (slots_[at] && hypothesis[slots_[at] - 1] != word) at = (at + 1) & (slots_.size() - 1);
            return slots_[at];
        };
        reference_.resize(reference.size), hypothesis_.resize(hypothesis.size);
        for (Word j = 0; j < hypothesis.size; ++j) {
            Word& slot = slot_of(hypothesis[j]);
            hypothesis_[j] = slot = slot ? slot : j + 1;
        }
        for (int64_t i = 0; i < reference.size; ++i) reference_[i] = slot_of(reference[i]);
    }

    Pulse& pulse_;
    const bool sclite_;
    CorridorFinder<2> fewest_errors_;
    CorridorFinder<3> nist_;
    Corridor corridor_;
    std::vector<Word> slots_, reference_, hypothesis_;
    Line start_;
    std::vector<uint8_t> moves_;
    int64_t match_ = 0, mismatch_ = 0;
    Path* path_ = nullptr;
    int64_t row_ = 0, column_ = 0, goal_ = 0;  // where the trace has got to, and its score there
};

}  // namespace gsd
