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

    // Words that both sides end with are correct. Those that both start with need no table
    // either, but only once the trace reaches them: "a a" against "a" deletes the first "a".
    void align(Words reference, Words hypothesis, Path& path) {
        const auto [start, n, m] = trim(reference, hypothesis);
        for (int64_t i = start + n; i < reference.size; ++i) path.prepend(CORRECT);
        row_ = n, column_ = m;
        if (n && m) {
            corridor_.top.resize(m + 1), corridor_.bottom.resize(m + 1);
            if (sclite_)
                nist_.find({reference_.data(), n}, {hypothesis_.data(), m}, corridor_);
            else
                fewest_errors_.find({reference_.data(), n}, {hypothesis_.data(), m}, corridor_);
            gap_ = sclite_ ? 3 : n + m + 1, path_ = &path;
            start_.assign(n + 1, 0);
            rewind(*this, start_, 0, m);
        }
        int64_t i = start + row_, j = start + column_;
        while (i != j) {
            const bool match = i && j && reference[i - 1] == hypothesis[j - 1];
            const Tag tag = match ? CORRECT : i < j ? INSERTION : DELETION;
            path.prepend(tag);
            i -= tag != INSERTION, j -= tag != DELETION;
        }
        for (; i; --i) path.prepend(CORRECT);
    }

    // The fewest errors, without a path.
    int64_t distance(Words reference, Words hypothesis) {
        const auto [start, n, m] = trim(reference, hypothesis);
        return n + m - fewest_errors_.best_score({reference_.data(), n}, {hypothesis_.data(), m});
    }

    using Line = std::vector<int64_t>;

    int64_t plan(const Line& scores, int64_t first, int64_t last) {
        if (!row_ || cells(first, last) <= BUDGET) return 1;
        return parts_for(sizeof(int64_t) * scores.size());
    }

    void advance(Line& scores, int64_t first, int64_t last) { fill<false>(scores, first, last); }

    void trace(Line& scores, int64_t first, int64_t last) {
        if (!row_) return;
        int64_t end = cells(first, last), row = row_, column = last;
        if (int64_t(moves_.size()) < end) moves_.resize(end);
        fill<true>(scores, first, last);
        const uint8_t* moves = moves_.data();
        const int32_t *top = corridor_.top.data(), *bottom = corridor_.bottom.data();
        Path path = *path_;
        while (row && column > first) {
            const uint8_t tag = moves[end - 1 - (bottom[column] - row)];
            path.prepend(tag);
            end -= (tag != DELETION) * (bottom[column] - top[column] + 1);
            row -= tag != INSERTION, column -= tag != DELETION;
        }
        *path_ = path, row_ = row, column_ = column;
    }

private:
    struct Middle {
        int64_t start, reference, hypothesis;
    };

    // Finds the part in which the two sides differ, and renumbers it.
    Middle trim(Words reference, Words hypothesis) {
        int64_t n = reference.size, m = hypothesis.size, start = 0;
        pulse_.spend(1 + n + m);
        while (n && m && reference[n - 1] == hypothesis[m - 1]) --n, --m;
        while (n && m && reference[start] == hypothesis[start]) --n, --m, ++start;
        renumber({reference.ids + start, n}, {hypothesis.ids + start, m});
        return {start, n, m};
    }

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
        const int64_t match = 2 * gap_, mismatch = gap_ - 1;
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
        if (keys_.size() < slots_.size()) keys_.resize(slots_.size());
        auto slot_of = [&](Word word) -> Word& {
            uint32_t at = uint32_t(word) * 0x9E3779B1u >> (32 - bits);
            // "Taken by another word" as one test, which unlike its two halves is predictable.
            while (std::min<uint32_t>(slots_[at], keys_[at] ^ word))
                at = (at + 1) & (slots_.size() - 1);
            keys_[at] = word;
            return slots_[at];
        };
        reference_.resize(reference.size), hypothesis_.resize(hypothesis.size);
        for (Word j = 0; j < hypothesis.size; ++j) {
            Word& slot = slot_of(hypothesis[j]);
            hypothesis_[j] = slot += (slot == 0) * (j + 1);
        }
        for (int64_t i = 0; i < reference.size; ++i) reference_[i] = slot_of(reference[i]);
    }

    Pulse& pulse_;
    const bool sclite_;
    CorridorFinder<2> fewest_errors_;
    CorridorFinder<3> nist_;
    Corridor corridor_;
    std::vector<Word> keys_, slots_, reference_, hypothesis_;
    Line start_;
    std::vector<uint8_t> moves_;
    int64_t gap_ = 0;
    Path* path_ = nullptr;
    int64_t row_ = 0, column_ = 0;  // where the trace has got to
};

}  // namespace gsd
