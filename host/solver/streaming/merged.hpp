#pragma once

#include <span>
#include <vector>

#include "bochner/likelihood.hpp"
#include "kernel/problem.hpp"

namespace bochner::streaming {

/// The points of a problem and a set of targets, merged in ascending order of x. A target that
/// coincides with a point uses that point. Any other becomes a point with infinite error variance.
struct MergedProblem {
  /// Requires `problem` in host memory, and at least one target.
  MergedProblem(const ProblemView& problem, const Targets& targets);

  std::vector<double> x, y, error_variance, basis;
  std::vector<Envelope> envelopes;
  /// The point index of each target.
  std::vector<int> target_indices;
  int basis_size;
  int first_target;

  /// Like Problem::get_view, but sets only the members that the streaming solver reads.
  template <class GetPointer>
  [[nodiscard]] ProblemView get_view(GetPointer get_pointer) const {
    ProblemView merged{};
    merged.point_count = static_cast<int>(x.size());
    merged.x = get_pointer(x);
    merged.y = get_pointer(y);
    merged.error_variance = get_pointer(error_variance);
    merged.component_count = static_cast<int>(envelopes.size());
    merged.envelopes = get_pointer(envelopes);
    merged.basis_size = basis_size;
    merged.basis = get_pointer(basis);
    return merged;
  }

  /// The posterior at the targets. `moments` holds the means of all points, then their variances.
  [[nodiscard]] Posterior get_target_posterior(std::span<const double> moments) const;
};

}  // namespace bochner::streaming
