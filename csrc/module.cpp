// The Python binding. It checks every size and offset, so that no argument can corrupt memory.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <cstring>

#include "batch.hpp"
#include "graph.hpp"
#include "pair.hpp"

namespace py = pybind11;
using namespace gsd;

namespace {

template <class T>
using Array = py::array_t<T, py::array::c_style | py::detail::npy_api::NPY_ARRAY_ALIGNED_>;

constexpr int64_t MAX_TOKENS = 2'000'000;
constexpr int64_t TOKENS_PER_THREAD = 20'000;  // fewer are not worth starting one for

void require(bool condition, const char* message) {
    if (!condition) throw py::value_error(message);
}

// Documents as flat ids. The offsets are copied, as another thread may write to the caller's.
struct Documents {
    const Word* ids;
    std::vector<int64_t> offsets;

    Documents(const Array<Word>& flat, const Array<int64_t>& starts)
        : ids(flat.data()), offsets(starts.data(), starts.data() + starts.size()) {
        require(!offsets.empty() && offsets.front() == 0 && offsets.back() == flat.size() &&
                    std::is_sorted(offsets.begin(), offsets.end()),
                "offsets must rise from 0 to the number of ids");
        for (int64_t i = 0; i < size(); ++i)
            require((*this)[i].size <= MAX_TOKENS, "a document is too long");
    }

    int64_t size() const { return offsets.size() - 1; }
    Words operator[](int64_t i) const { return {ids + offsets[i], offsets[i + 1] - offsets[i]}; }
};

// Calls `start(pulse)(pair)` for every pair, with the GIL released.
template <class Start>
void for_each_pair(const Documents& references, const Documents& hypotheses, int64_t threads,
                   const py::function& report, Start start) {
    require(references.size() == hypotheses.size(), "each reference needs one hypothesis");
    const int64_t tokens = references.offsets.back() + hypotheses.offsets.back();
    threads = std::min(threads, 1 + tokens / TOKENS_PER_THREAD);
    py::gil_scoped_release unlocked;
    run_batch(references.size(), threads, start, [&](int64_t done) {
        py::gil_scoped_acquire gil;
        if (PyErr_CheckSignals()) throw py::error_already_set();
        report(done);
    });
}

// Runs `start(pulse)(pair, path)` on every pair, and packs the paths that it writes.
template <class Start>
py::tuple align_all(const Documents& references, const Documents& hypotheses, int64_t threads,
                    const py::function& report, Start start) {
    const int64_t pairs = references.size();
    Array<uint8_t> tag_array(references.offsets.back() + hypotheses.offsets.back());
    Array<int64_t> offset_array(pairs + 1), count_array({pairs, int64_t{4}});
    uint8_t* tags = tag_array.mutable_data();
    int64_t *offsets = offset_array.mutable_data(), *counts = count_array.mutable_data();
    auto end_of_room = [&](int64_t i) {
        return tags + references.offsets[i + 1] + hypotheses.offsets[i + 1];
    };
    for_each_pair(references, hypotheses, threads, report, [&](Pulse& pulse) {
        return [&, align_pair = start(pulse)](int64_t i) mutable {
            Path path{end_of_room(i)};
            align_pair(i, path);
            int32_t wrong[3] = {};
            const int64_t steps = offsets[i + 1] = end_of_room(i) - path.first;
            for (int64_t step = 0; step < steps; ++step)
                for (int k = 0; k < 3; ++k) wrong[k] += path.first[step] == SUBSTITUTION + k;
            counts[4 * i] = steps - wrong[0] - wrong[1] - wrong[2];
            std::copy(wrong, wrong + 3, counts + 4 * i + SUBSTITUTION);
        };
    });
    {
        py::gil_scoped_release unlocked;
        offsets[0] = 0;
        for (int64_t i = 0; i < pairs; ++i) {
            std::memmove(tags + offsets[i], end_of_room(i) - offsets[i + 1], offsets[i + 1]);
            offsets[i + 1] += offsets[i];
        }
    }
    tag_array.resize({offsets[pairs]});
    return py::make_tuple(tag_array, offset_array, count_array);
}

py::tuple align(const Array<Word>& reference_ids, const Array<int64_t>& reference_offsets,
                const Array<Word>& hypothesis_ids, const Array<int64_t>& hypothesis_offsets,
                bool sclite, int64_t threads, const py::function& report) {
    const Documents references(reference_ids, reference_offsets);
    const Documents hypotheses(hypothesis_ids, hypothesis_offsets);
    return align_all(references, hypotheses, threads, report, [&](Pulse& pulse) {
        return [&, aligner = PairAligner(pulse, sclite)](int64_t i, Path& path) mutable {
            aligner.align(references[i], hypotheses[i], path);
        };
    });
}

Array<int64_t> distances(const Array<Word>& reference_ids, const Array<int64_t>& reference_offsets,
                         const Array<Word>& hypothesis_ids,
                         const Array<int64_t>& hypothesis_offsets, int64_t threads,
                         const py::function& report) {
    const Documents references(reference_ids, reference_offsets);
    const Documents hypotheses(hypothesis_ids, hypothesis_offsets);
    Array<int64_t> result(references.size());
    int64_t* out = result.mutable_data();
    for_each_pair(references, hypotheses, threads, report, [&](Pulse& pulse) {
        return [&, aligner = PairAligner(pulse, false)](int64_t i) mutable {
            out[i] = aligner.distance(references[i], hypotheses[i]);
        };
    });
    return result;
}

// Documents whose symbols each have a kind.
struct Graphs : Documents {
    const int32_t* kinds;
    Array<bool> used_array;
    bool* used;

    Graphs(const Array<Word>& flat, const Array<int64_t>& starts, const Array<int32_t>& kind_array)
        : Documents(flat, starts), kinds(kind_array.data()), used_array(flat.size()),
          used(used_array.mutable_data()) {
        require(kind_array.size() == flat.size(), "each id needs one kind");
    }

    Symbols symbols(int64_t i) const { return {(*this)[i], kinds + offsets[i], used + offsets[i]}; }
};

py::tuple align_graphs(const Array<Word>& reference_ids, const Array<int64_t>& reference_offsets,
                       const Array<int32_t>& reference_kinds, const Array<Word>& hypothesis_ids,
                       const Array<int64_t>& hypothesis_offsets,
                       const Array<int32_t>& hypothesis_kinds,
                       const std::vector<std::string>& spellings, bool sclite, int64_t threads,
                       const py::function& report) {
    const Graphs references(reference_ids, reference_offsets, reference_kinds);
    const Graphs hypotheses(hypothesis_ids, hypothesis_offsets, hypothesis_kinds);
    py::tuple paths = align_all(references, hypotheses, threads, report, [&](Pulse& pulse) {
        return [&, aligner = PairAligner(pulse, sclite)](int64_t i, Path& path) mutable {
            const Symbols spoken = references.symbols(i), heard = hypotheses.symbols(i);
            const bool plain = spoken.is_plain() && heard.is_plain();
            std::fill_n(spoken.used, spoken.words.size, plain);
            std::fill_n(heard.used, heard.words.size, plain);
            const double gap = 3. * (spoken.words.size + heard.words.size);
            if (plain)
                aligner.align(spoken.words, heard.words, path);
            else if (sclite)
                GraphAligner<float>(spoken, heard, 3, spellings, pulse, path).align();
            else
                GraphAligner<double>(spoken, heard, gap, spellings, pulse, path).align();
        };
    });
    return py::make_tuple(paths, references.used_array, hypotheses.used_array);
}

}  // namespace

PYBIND11_MODULE(_native, module) {
    module.attr("MAX_TOKENS") = MAX_TOKENS;
    module.def("align", align);
    module.def("distances", distances);
    module.def("align_graphs", align_graphs);
}
