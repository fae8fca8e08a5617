// The Python binding. It checks every size and offset, so that no argument can corrupt memory.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <cstring>

#include "batch.hpp"
#include "pair.hpp"

namespace py = pybind11;
using namespace gsd;

namespace {

template <class T>
using Array = py::array_t<T, py::array::c_style | py::detail::npy_api::NPY_ARRAY_ALIGNED_>;

constexpr int64_t MAX_TOKENS = 10'000'000;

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

std::function<void(int64_t)> reporter(const py::function& report) {
    return [&report](int64_t done) {
        py::gil_scoped_acquire gil;
        if (PyErr_CheckSignals()) throw py::error_already_set();
        report(done);
    };
}

py::tuple align(const Array<Word>& reference_ids, const Array<int64_t>& reference_offsets,
                const Array<Word>& hypothesis_ids, const Array<int64_t>& hypothesis_offsets,
                bool sclite, int64_t threads, const py::function& report) {
    const Documents references(reference_ids, reference_offsets);
    const Documents hypotheses(hypothesis_ids, hypothesis_offsets);
    const int64_t pairs = references.size();
    require(pairs == hypotheses.size(), "each reference needs one hypothesis");

    Array<uint8_t> tag_array(reference_ids.size() + hypothesis_ids.size());
    Array<int64_t> offset_array(pairs + 1), count_array({pairs, int64_t{4}});
    uint8_t* tags = tag_array.mutable_data();
    int64_t *offsets = offset_array.mutable_data(), *counts = count_array.mutable_data();
    auto end_of_room = [&](int64_t i) {
        return tags + references.offsets[i + 1] + hypotheses.offsets[i + 1];
    };
    {
        py::gil_scoped_release unlocked;
        auto task = [&](PairAligner& aligner, int64_t i) {
            Path path{end_of_room(i)};
            aligner.align(references[i], hypotheses[i], sclite, path);
            const int64_t steps = offsets[i + 1] = end_of_room(i) - path.first;
            int64_t* count = counts + 4 * i;
            count[CORRECT] = std::count(path.first, end_of_room(i), CORRECT);
            count[DELETION] = steps - hypotheses[i].size;
            count[INSERTION] = steps - references[i].size;
            count[SUBSTITUTION] = steps - count[CORRECT] - count[DELETION] - count[INSERTION];
        };
        run_batch<PairAligner>(pairs, threads, task, reporter(report));
        offsets[0] = 0;
        for (int64_t i = 0; i < pairs; ++i) {
            std::memmove(tags + offsets[i], end_of_room(i) - offsets[i + 1], offsets[i + 1]);
            offsets[i + 1] += offsets[i];
        }
    }
    tag_array.resize({offsets[pairs]});
    return py::make_tuple(tag_array, offset_array, count_array);
}

}  // namespace

PYBIND11_MODULE(_native, module) {
    module.attr("MAX_TOKENS") = MAX_TOKENS;
    module.def("align", align);
}
