#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernel/bounds.hpp"
#include "kernel/periodic_components.hpp"
#include "spectral/frequency_range.hpp"
#include "spectral/periodogram.hpp"

namespace bochner {

/// The parameter indices of one sm or gsm component.
struct ComponentIndices {
  std::size_t weight, frequency, bandwidth;
  /// Its index in the result of compute_spectral_peaks.
  int component;
  DriftIndices drifts = {};
};

/// The parameter indices of a harmonics term, and its candidate frequencies.
struct HarmonicsTerm : PeriodicComponent {
  /// The index of its first harmonic in the result of compute_spectral_peaks.
  int component;
  /// Frequencies in descending order of the total gain of the peaks at their multiples.
  std::vector<double> fundamentals = {};
};

/// A spectral peak proposed as a component.
struct PeakCandidate {
  double weight, frequency, bandwidth;
  /// The estimated decrease of the nll if it is added.
  double gain;

  /// Makes `component` a stationary component with these values.
  void write_to(const ComponentIndices& component, std::span<double> parameters) const {
    parameters[component.weight] = weight;
    parameters[component.frequency] = frequency;
    parameters[component.bandwidth] = bandwidth;
    component.drifts.clear(parameters);
  }
};

/// What a SearchSpace computes from y. Each level includes the previous ones.
enum class SpectralAnalysis : std::uint8_t {
  none,
  periodogram,
  peaks,
  /// With many components, also bounds the frequencies of the first few to the protected peaks.
  tied_peaks,
};

/// The data about a problem that initial points and mutations use. Both produce standardised
/// parameters, which the optimiser clamps to their bounds.
struct SearchSpace {
  /// Also sets `target.coordinates`. `target` must outlive this object.
  SearchSpace(Problem& target, const FrequencyRange& range, const FitOptions& options,
              SpectralAnalysis analysis = SpectralAnalysis::tied_peaks);

  const Problem& problem;
  SeriesScales scales;
  /// The sm and gsm components and the harmonics terms, in the kernel's order.
  std::vector<PeriodicComponent> periodic_components;
  std::vector<ComponentIndices> components;
  std::vector<HarmonicsTerm> harmonics_terms;
  /// For each parameter, the index of its component in the result of compute_spectral_peaks. It is
  /// -1 for drifts and for parameters of no component.
  std::vector<int> component_of;
  /// Null for Search::random, or if `periodic_components` is empty.
  std::shared_ptr<const Periodogram> periodogram;
  /// The peaks of the periodogram of y, in descending order of gain.
  std::vector<PeakCandidate> peaks;
  /// The highest significant peaks. Each starts with a narrow component that mutations neither
  /// move nor widen. With too few components, the likelihood favours one wide component over a
  /// high peak and its neighbours, which misreports the dominant period.
  std::vector<PeakCandidate> protected_peaks;

  [[nodiscard]] std::shared_ptr<const Periodogram> make_periodogram() const;

  /// `noise_variance`, or a tiny fraction of the variance of y if that is larger.
  [[nodiscard]] double clamp_noise(double noise_variance) const;
  /// 1 / (noise_variance + error variance) for each point.
  [[nodiscard]] std::vector<double> compute_weights(double noise_variance) const;
  /// The weights at the noise variance that is assumed before any fit.
  [[nodiscard]] std::vector<double> compute_default_weights() const;
  /// Whether the frequency range extends so far above the sampling rate that peaks may be aliases.
  [[nodiscard]] bool may_have_aliases() const;
  /// Whether the frequency at index `parameter` is free, with bounds that extend to within one
  /// cycle per span of `frequency`.
  [[nodiscard]] bool is_frequency_feasible(std::size_t parameter, double frequency) const;
  /// Whether the bounds of `component` allow a non-zero weight at `frequency`.
  [[nodiscard]] bool can_move(const ComponentIndices& component, double frequency) const;
};

}  // namespace bochner
