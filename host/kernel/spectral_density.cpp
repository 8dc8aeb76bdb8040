#include "kernel/spectral_density.hpp"

#include <cmath>
#include <numbers>

namespace bochner {
namespace {

/// The density of a peak of unit width and unit area.
double compute_unit_density(Envelope envelope, double offset) {
  using std::numbers::pi;
  constexpr double max_gaussian_square = 200;  // The density is below 1e-43 beyond this.
  const double square = offset * offset;
  if (envelope == Envelope::gaussian) {
    return square > max_gaussian_square ? 0 : std::exp(-square / 2) / std::sqrt(two_pi);
  }
  const double lorentzian = 1 / (1 + square);
  if (envelope == Envelope::matern12) {
    return lorentzian / pi;
  }
  return lorentzian * lorentzian *
         (envelope == Envelope::matern32 ? 2 / pi : lorentzian * 8 / (3 * pi));
}

}  // namespace

double Peak::compute_density(double frequency) const {
  const double scale = 1 / width;
  return variance * scale / 2 *
         (compute_unit_density(envelope, (frequency - centre) * scale) +
          compute_unit_density(envelope, (frequency + centre) * scale));
}

std::vector<Peak> compute_spectral_peaks(const Problem& problem,
                                         std::span<const double> parameters) {
  const ProblemView view = problem.get_view();
  std::vector<double> values(view.get_coefficient_count());
  expand_coefficients(SerialGroup(), view, parameters.data(), values.data());
  const Coefficients coefficients{values.data(), view.component_count};
  std::vector<Peak> peaks(view.component_count);
  for (int c = 0; c < view.component_count; ++c) {
    peaks[c] = {problem.envelopes[c], coefficients.variance(c), std::abs(coefficients.frequency(c)),
                coefficients.rate(c) / two_pi};
  }
  for (int d = 0; d < view.gsm_component_count; ++d) {
    const GsmComponent component = view.get_gsm_component(coefficients.data, d);
    peaks.push_back({Envelope::gaussian, component.variance(), std::abs(component.frequency()),
                     component.rate() / two_pi});
  }
  return peaks;
}

}  // namespace bochner
