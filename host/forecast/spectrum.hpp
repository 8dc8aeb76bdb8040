#pragma once

#include "bochner/model.hpp"

namespace bochner {

/// Model::spectrum, with frequency steps that are at least `oversampling` times smaller.
Spectrum compute_spectrum(const Model& model, double oversampling);

}  // namespace bochner
