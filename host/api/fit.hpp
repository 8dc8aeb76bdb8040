// The public `fit` and `fit_many`, over any transport. A null one is a single process.
#pragma once

#include "bochner/fit.hpp"
#include "distributed/transport.hpp"

namespace bochner {

FitResult fit(const Series& series, const FitOptions& options, Transport* transport);
std::vector<Attempt> fit_many(std::span<const Series> series, const FitOptions& options,
                              std::span<const std::vector<double>> seasons, Transport* transport);

}  // namespace bochner
