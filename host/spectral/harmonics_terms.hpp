// Initialisation and mutation of harmonics terms.
#pragma once

#include <span>
#include <vector>

#include "core/random.hpp"
#include "spectral/search_space.hpp"

namespace bochner {

/// A random index below `count`, with a probability that decreases roughly as 1 / (index + 1).
std::size_t draw_rank(Random& random, std::size_t count);

/// Computes HarmonicsTerm::fundamentals from `space.peaks`.
std::vector<double> rank_fundamentals(const SearchSpace& space, const HarmonicsTerm& term);

/// Sets the frequency of `term`, and gives each harmonic the weight of the matching peak in
/// `peaks`, or a small weight if there is none. Returns the matched peaks.
std::vector<PeakCandidate> initialise_harmonics(const SearchSpace& space,
                                                const PeriodicComponent& term, double frequency,
                                                std::span<const PeakCandidate> peaks,
                                                std::span<double> parameters);

/// Changes the frequency of `term`, and keeps the weights of the harmonics common to both values.
void retune_harmonics(const SearchSpace& space, const PeriodicComponent& term, double frequency,
                      std::span<double> parameters);

/// Randomly moves `term` to a rational multiple of its frequency, to one of `term.fundamentals` or
/// to a subharmonic of one of `residual_peaks`, or redraws its bandwidth.
void mutate_harmonics(const SearchSpace& space, const HarmonicsTerm& term,
                      std::span<const PeakCandidate> residual_peaks, Random& random,
                      std::span<double> parameters);

/// On a grid, the alias of `frequency` below the Nyquist frequency; otherwise `frequency`.
double fold_frequency(const SearchSpace& space, double frequency);

}  // namespace bochner
