// The curves of gsm components: Legendre series in z = (x - centre) / scale.
#pragma once

#include <span>
#include <vector>

#include "kernel/gsm_components.hpp"
#include "kernel/periodic_components.hpp"

namespace bochner {

/// Appends the drift table of a gsm term at `x` to `rows`. The integrals are in units of `x_unit`.
void append_drift_rows(const Term& term, std::span<const double> x, double x_unit,
                       std::vector<double>& rows);

/// The parameters of the sm component that approximates a gsm component near one x.
struct LocalParameters {
  double weight;
  /// The instantaneous frequency, which may be negative.
  double frequency;
  double bandwidth;
  /// `bandwidth` divided by its geometric mean. It is defined even if that mean is 0.
  double bandwidth_ratio;
  /// In cycles.
  double phase;
};

/// In the user's units. `component` must be a gsm component.
LocalParameters get_local_parameters(const Parameters& parameters,
                                     const PeriodicComponent& component, double x);

/// Refits the curves of `parameters`, by least squares, for the centre and scale of the gsm terms
/// of `kernel`. The resulting mean frequencies are non-negative.
Parameters rescale_gsm_curves(const Parameters& parameters, const Kernel& kernel);

}  // namespace bochner
