// The series and problems of a back end, resident in device memory.
#pragma once

#include <memory>
#include <unordered_map>

#include "runtime/context.hpp"
#include "solver/evaluator.hpp"

namespace bochner::gpu {

/// Ragged arrays in one arena. A series is uploaded once, and its problems point to prefixes of it.
class SeriesBatch {
 public:
  explicit SeriesBatch(Context& context);

  /// Returns a view with device pointers, whose address identifies the problem until `clear`. A new
  /// problem is staged, and is readable after the next flush of the context's transfers.
  const ProblemView& add_problem(const ProblemHandle& problem);

  /// Stages an array that stays resident until `clear`.
  template <class T>
  const T* add_array(std::span<const T> values) {
    return transfers_.upload(values, arena_);
  }

  void clear();

 private:
  struct DeviceSeries {
    const double *x, *y, *error_variance;
    const int *grid_index, *grid_point, *grid_gaps;
  };

  const DeviceSeries& add_series(const std::shared_ptr<const StandardisedSeries>& series);

  Transfers& transfers_;
  Arena arena_;
  /// The keys own the host objects, so that their addresses are not reused.
  std::unordered_map<std::shared_ptr<const StandardisedSeries>, DeviceSeries> series_;
  std::unordered_map<ProblemHandle, ProblemView> problems_;
};

}  // namespace bochner::gpu
