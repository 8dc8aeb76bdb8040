#include "forecast/covariance.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <span>

#include "data/rows.hpp"
#include "kernel/problem.hpp"
#include "kernel/term_table.hpp"

namespace bochner {

double KernelComponent::evaluate_stationary(double lag) const {
  const double t = std::abs(lag);
  return t > profile.cutoff_distance
             ? 0
             : variance * profile.compute_value_factor(t) * std::exp(-profile.compute_decay(t)) *
                   std::cos(two_pi * compute_phase(frequency, t));
}

double KernelComponent::evaluate_gsm(const LocalParameters& a, const LocalParameters& b,
                                     double lag) const {
  const double product = a.bandwidth_ratio * b.bandwidth_ratio;
  const double overlap =
      2 * product / (a.bandwidth_ratio * a.bandwidth_ratio + b.bandwidth_ratio * b.bandwidth_ratio);
  return std::sqrt(a.weight) * std::sqrt(b.weight * overlap) *
         std::exp(-profile.compute_decay(lag) * product * overlap) *
         std::cos(two_pi * (a.phase - b.phase));
}

Covariance::Covariance(const Series& series, const Parameters& parameters, Inputs at)
    : x_(series.x) {
  x_.insert(x_.end(), at.x.begin(), at.x.end());
  const Problem problem(series, parameters.kernel);
  std::vector<double> values = problem.to_coefficients(parameters.values);
  const Coefficients coefficients{values.data(), static_cast<int>(problem.envelopes.size())};
  for (int c = 0; c < std::ssize(problem.envelopes); ++c) {
    components_.push_back({problem.envelopes[c], coefficients.variance(c), coefficients.rate(c),
                           std::abs(coefficients.frequency(c)),
                           make_profile(problem.envelopes[c], coefficients.rate(c))});
  }
  for (const PeriodicComponent& indices : find_periodic_components(parameters.kernel)) {
    if (indices.drifts) {
      add_gsm_component(parameters, indices);
    }
  }
  for (KernelComponent& component : components_) {
    component.fundamental = component.frequency;
  }
  const std::vector<double> target_basis = problem.make_targets(at).basis;
  for (std::size_t t = 0; t < problem.terms.size(); ++t) {
    const TermSlot& slot = problem.terms[t];
    const TermInfo& info = get_term_info(parameters.kernel.terms()[t].type);
    for (int h = 0; info.order == Order::harmonics && h < slot.order; ++h) {
      components_[slot.first_component + h].fundamental =
          components_[slot.first_component].frequency;
    }
    for (int k = slot.first_basis; k < slot.first_basis + info.get_basis_size(slot.order); ++k) {
      const auto at_data = std::span(problem.basis).subspan(k * series.x.size(), series.x.size());
      const auto at_targets = std::span(target_basis).subspan(k * at.size(), at.size());
      basis_.push_back({coefficients.weight(k),
                        info.order == Order::regressor,
                        {at_data.begin(), at_data.end()}});
      basis_.back().values.insert(basis_.back().values.end(), at_targets.begin(), at_targets.end());
    }
  }
}

void Covariance::add_gsm_component(const Parameters& parameters, const PeriodicComponent& indices) {
  const std::vector<double>& values = parameters.values;
  const double rate = two_pi * values[indices.bandwidth];
  components_.push_back({Envelope::gaussian, values[indices.weight], rate,
                         std::abs(values[indices.frequency]),
                         make_profile(Envelope::gaussian, rate)});
  KernelComponent& component = components_.back();
  component.get_local = [&parameters, indices](double x) {
    return get_local_parameters(parameters, indices, x);
  };
  std::ranges::transform(x_, std::back_inserter(component.local_parameters), component.get_local);
}

double Covariance::evaluate_component(const KernelComponent& component, std::size_t i,
                                      std::size_t j) const {
  const double lag = x_[i] - x_[j];
  return component.is_stationary() ? component.evaluate_stationary(lag)
                                   : component.evaluate_gsm(component.local_parameters[i],
                                                            component.local_parameters[j], lag);
}

double Covariance::evaluate_entry(std::size_t i, std::size_t j) const {
  double sum = 0;
  for (const BasisFunction& function : basis_) {
    sum += function.weight * function.values[i] * function.values[j];
  }
  const bool is_cached = i - j < lags_.size() && lags_[i - j].lag == x_[i] - x_[j];
  for (const KernelComponent& component : components_) {
    sum += is_cached && component.is_stationary() ? 0 : evaluate_component(component, i, j);
  }
  return sum + (is_cached ? lags_[i - j].stationary_covariance : 0);
}

void Covariance::tabulate_lags() {
  for (auto x = x_.rbegin(); x != x_.rend(); ++x) {
    LagEntry& entry = lags_.emplace_back(LagEntry{x_.back() - *x, 0});
    for (const KernelComponent& component : components_) {
      entry.stationary_covariance +=
          component.is_stationary() ? component.evaluate_stationary(entry.lag) : 0;
    }
  }
}

Covariance make_target_covariance(const Series& series, const Parameters& parameters, Inputs at) {
  Series first_row;
  append_row(first_row, series, 0);
  return {first_row, parameters, at};
}

}  // namespace bochner
