// Initialisation and mutation of gsm components. Those of sm components also apply to them: the
// priors keep a component with zero drift stationary until a mutation here gives it a drift.
#pragma once

#include <span>
#include <vector>

#include "core/random.hpp"
#include "spectral/search_space.hpp"

namespace bochner {

/// Fits and subtracts chirps along successive ridges of the spectrogram of y. Those with the
/// largest drift initialise the gsm components, and a few more initialise sm components.
void initialise_from_chirps(const SearchSpace& space, Random& random, std::span<double> parameters);

/// Fits one gsm component to a new ridge, refits it from its current curve, or perturbs its drifts.
/// `model_residuals` holds the residuals of the whole model, or is empty.
void mutate_gsm_component(const SearchSpace& space, std::span<const double> model_residuals,
                          Random& random, std::span<double> parameters);

}  // namespace bochner
