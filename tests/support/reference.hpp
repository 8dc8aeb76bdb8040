// A naive Gaussian process in long double, written directly from the formulas. It shares no code
// with the library.
#pragma once

#include <span>
#include <vector>

#include "bochner/likelihood.hpp"

namespace bochner::test {

double compute_reference_nll(const Series& series, const Parameters& parameters);

/// Uses the trace formula, with central differences of the covariances.
std::vector<double> compute_reference_gradient(const Series& series, const Parameters& parameters);

Posterior compute_reference_posterior(const Series& series, const Parameters& parameters,
                                      Inputs at);

/// For each parameter, a step that changes the likelihood appreciably. Derivatives are compared in
/// these units.
std::vector<double> get_parameter_scales(const Series& series, const Parameters& parameters);

}  // namespace bochner::test
