#pragma once
#include <algorithm>
#include <vector>
#include "path.hpp"
namespace gsd {
class PairAligner {
public:
    explicit PairAligner(Pulse& pulse) : pulse_(pulse) {}
    void align(Words r, Words h, bool sclite, Path& path) {
        const int64_t n = r.size, m = h.size, gap = sclite ? 3 : n + m + 1;
        cost_.resize(m + 1);
        moves_.resize(n * m);
        for (int64_t j = 0; j <= m; ++j) cost_[j] = j * gap;
        for (int64_t i = 0; i < n; ++i) {
            int64_t corner = cost_[0];
            cost_[0] += gap;
            for (int64_t j = 0; j < m; ++j) {
                const bool wrong = r[i] != h[j];
                const int64_t d = corner + wrong * (gap + 1), in = cost_[j] + gap;
                corner = cost_[j + 1];
                const int64_t best = cost_[j + 1] = std::min({d, in, corner + gap});
                moves_[i * m + j] = best == d ? wrong : best == in ? 3 : 2;
            }
            pulse_.spend(m);
        }
        for (int64_t i = n, j = m; i || j;) {
            const uint8_t tag = !i ? 3 : !j ? 2 : moves_[(i - 1) * m + j - 1];
            path.prepend(tag);
            i -= tag != INSERTION;
            j -= tag != DELETION;
        }
    }
private:
    Pulse& pulse_;
    std::vector<int64_t> cost_;
    std::vector<uint8_t> moves_;
};
}
