#include "bochner/batch.hpp"

#include <fmt/format.h>

#include "bochner/error.hpp"
#include "core/floating_point.hpp"

namespace bochner {

std::vector<GroupResult> evaluate(const Series& series, const Batch& batch, Inputs at,
                                  const ComputeOptions& options) {
  const DefaultFloatingPoint floating_point;
  std::vector<GroupResult> results;
  results.reserve(batch.groups.size());
  for (const auto& [kernel, values] : batch.groups) {
    const std::size_t size = kernel.parameter_count();
    const std::size_t count = values.size() / size;
    Likelihood likelihood(series, kernel, options, count);
    GroupResult result{likelihood.evaluate(values), std::vector<Posterior>(at.empty() ? 0 : count),
                       likelihood.device()};
    for (std::size_t i = 0; i < count; ++i) {
      const Status status = result.evaluations.status[i];
      if (status != Status::ok && !batch.is_list) {
        throw InputError(fmt::format("cannot evaluate the parameters: {}", describe(status)));
      }
      if (status == Status::ok && !at.empty()) {
        result.posteriors[i] = likelihood.posterior(std::span(values).subspan(i * size, size), at);
      }
    }
    results.push_back(std::move(result));
  }
  return results;
}

}  // namespace bochner
